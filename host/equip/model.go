package equip

import (
	"cmp"
	"context"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/memory"
	"github.com/skep-agent/skep/host/models"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk/pb"
)

// A model is one that a session has chosen.
type model struct {
	*Equipment
	session *pb.Session
	ref     string
	// problem is why it can't be used. The fields after it are then unset.
	problem *pb.Error
	setup   *models.Model
	spec    *pb.Model
	idle    time.Duration
	// slot is set if its server takes one request at a time.
	slot *slot
}

func (e *Equipment) model(ctx context.Context, s *pb.Session, ref string, terms *guard.Terms) *model {
	_, chosen, err := e.Choose(ctx, s.GetProject(), ref)
	if problem := pb.AsError(err); problem != nil {
		if problem.GetKind() == pb.ErrorKind_ERROR_KIND_UNKNOWN_MODEL && ref != "" && ref == s.GetModel() {
			problem.Message += " The session last ran with it, so name another."
		}
		return &model{ref: s.GetModel(), problem: problem}
	}
	m := &model{Equipment: e, session: s, ref: chosen.Ref(), setup: chosen, spec: chosen.Model, idle: cmp.Or(terms.Idle, usualSilence(chosen))}
	if chosen.OneSlot() {
		shared, _ := e.slots.LoadOrStore(chosen.URL.Host, new(slot))
		m.slot = shared.(*slot)
	}
	return m
}

// usualSilence allows for hidden reasoning, and for a local server that reads a long prompt on a CPU.
func usualSilence(m *models.Model) time.Duration {
	if m.Local() {
		return 30 * time.Minute
	}
	return 10 * time.Minute
}

// price sets the usage's cost, unless the server has.
func (m *model) price(usage *pb.Usage) {
	if usage != nil && usage.Cost == nil && m.spec.GetPrices() != nil {
		usage.Cost = new(m.spec.GetPrices().Of(usage))
	}
}

// A line is one conversation with a model. It is priced, it can't hang, and its failures say what to do next.
type line struct {
	*model
	asked   *pb.Model
	silence silence
	// connect starts the provider, once.
	connect func() (*plugin.Conversation, error)
	release func()
}

func (m *model) line(ctx context.Context, id string, level pb.ThinkingLevel, emit func(*pb.Event)) *line {
	l := &line{model: m, silence: silence{m.idle, emit}, release: func() {}}
	l.connect = sync.OnceValues(func() (*plugin.Conversation, error) {
		if m.problem != nil {
			return nil, m.problem
		}
		provider, err := m.provider(ctx, m.session.GetProject(), m.setup)
		if err != nil {
			return nil, err
		}
		l.asked, l.release = m.setup.At(level), func() {
			provider.Release()
			m.auditProvider(m.session, m.setup)
		}
		return &plugin.Conversation{Instance: provider, ID: id, Blob: m.Store.Blob}, nil
	})
	return l
}

func (l *line) generate(ctx context.Context, request *memory.Request, add func(*pb.Delta) error) (*pb.Finish, error) {
	conversation, err := l.connect()
	if err != nil {
		return nil, err
	}
	watched, heard, stop := l.silence.watch(ctx)
	defer stop()
	finish, err := conversation.Generate(watched, fitted(l.asked, request.Tokens), request.Prompt, request.Messages, func(delta *pb.Delta) error {
		heard()
		return add(delta)
	})
	if err != nil && ctx.Err() == nil {
		err = l.setup.Advise(pb.AsError(err))
	}
	l.price(finish.GetUsage())
	return finish, err
}

// minReply is the least output that is worth asking for.
const minReply = 256

// fitted returns the model with its output cap cut to the room that the window has left. Some servers refuse more.
func fitted(m *pb.Model, tokens int) *pb.Model {
	room := uint32(max(int(m.GetContextWindow())-tokens-tokens/20, minReply))
	if m.GetContextWindow() == 0 || m.GetMaxTokens() <= room {
		return m
	}
	m = proto.CloneOf(m)
	m.MaxTokens = room
	return m
}
