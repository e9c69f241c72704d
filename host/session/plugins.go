package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// What plugins can ask of a run. Calls that only read run side by side, and so do their hooks.

func (r *run) Notice(text string)    { r.journal.append(noticeNode(text)) }
func (r *run) Spend(usage *pb.Usage) { r.journal.append(spentNode(usage)) }
func (r *run) Revise(revision *pb.Revision) {
	r.log(&pb.Node{Kind: &pb.Node_Revision{Revision: revision}})
}

func (r *run) Relay(notice *pb.PluginNotice) {
	r.journal.append(&pb.Node{Kind: &pb.Node_PluginNotice{PluginNotice: notice}})
}

func (r *run) State(plugin string) map[string]string {
	r.logging.Lock()
	defer r.logging.Unlock()
	return maps.Clone(r.context.State(plugin))
}

func (r *run) URLs() []string {
	r.logging.Lock()
	defer r.logging.Unlock()
	return r.context.URLs()
}

// slash runs a plugin's command, and reports whether it has left a message for the model.
func (r *run) slash(ctx context.Context, in Input) (asked bool) {
	call := in.Nodes[0].GetSlash()
	r.mishap, r.command = nil, &in
	text, err := r.own.Hooks.Slash(ctx, call)
	r.log(r.context.EndOfTurns()...)
	if err == nil && strings.TrimSpace(text) != "" {
		err = r.say(ctx, call.GetPlugin(), text)
		asked = err == nil
	}
	if r.command = nil; err == nil || ctx.Err() != nil {
		r.mishap = nil
	} else {
		r.mishap = cmp.Or(r.mishap, err) // A turn's own failure says more than the plugin's account of it.
	}
	return asked
}

// say logs a command's message for the model. Like a template's, it may quote the user, so hooks see it.
func (r *run) say(ctx context.Context, plugin, text string) error {
	message := pb.UserMessage(text)
	message.Plugin = plugin
	if err := cmp.Or(r.own.Hooks.Input(ctx, message), r.context.Admit(r.budget, r.context.Prompt(), message)); err != nil {
		return err
	}
	if err := r.tellCommand(ctx); err != nil {
		return err
	}
	r.log(messageNode(message))
	return nil
}

// tellCommand gives the model the command under way and what it mentions, once.
// It goes whole, since a part of the user's words could mean the opposite.
func (r *run) tellCommand(ctx context.Context) error {
	if r.command == nil {
		return nil
	}
	nodes := r.command.Nodes
	typed := nodes[0].GetSlash().Typed()
	if err := r.context.Admit(r.budget, r.context.Prompt(), pb.UserMessage(typed)); err != nil {
		return err
	}
	r.command = nil
	r.log(&pb.Node{Kind: &pb.Node_Said{Said: typed}})
	for _, mention := range nodes[1:] {
		r.log(mention)
		r.agent.CallForUser(ctx, mention.GetUserCall())
	}
	return nil
}

// Turn has the agent work for a plugin, and returns its last reply. The run's goroutine is waiting for that plugin.
func (r *run) Turn(ctx context.Context, turn *pb.Turn) (reply string, err error) {
	defer func() { r.mishap = err }()
	mode := r.own.Start.GetMode()
	if turn.GetReadOnly() {
		mode = pb.Mode_MODE_READ_ONLY
	}
	if err := r.equip(ctx, cmp.Or(turn.GetModel(), r.own.Start.GetModel()), mode); err != nil {
		return "", err
	}
	if err := r.tellCommand(ctx); err != nil {
		return "", err
	}
	r.Steer(ctx)
	turn.Model, r.lastReply = r.kit.Start.GetModel(), ""
	r.log(&pb.Node{Kind: &pb.Node_Turn{Turn: turn}})
	// An interruption ends a step of the turn, and not the plugin's work.
	outer := r.swapHurry(nil)
	defer func() { r.swapHurry(outer) }()
	for {
		stretch := r.nextStretch(ctx)
		if err := r.think(stretch); !errors.Is(err, errHurried) || ctx.Err() != nil {
			return r.lastReply, err
		}
		r.Steer(ctx)
	}
}

// lastWords is how long hooks have to hear of a run that the user stopped.
const lastWords = 2 * time.Second

// windDown tells the hooks how the run is about to end, and returns how it then does. They may take turns first.
func (r *run) windDown(err error) error {
	r.mu.Lock()
	last := r.isLast(err)
	r.mu.Unlock()
	if !last || !r.own.Hooks.Has(sdk.OnRunEnd) {
		return err
	}
	ctx := r.ctx
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(r.sessions.ctx, lastWords)
		defer cancel()
	}
	r.own.Hooks.RunEnd(ctx, ending(cmp.Or(err, r.mishap)))
	r.log(r.context.EndOfTurns()...)
	return cmp.Or(err, context.Cause(r.ctx))
}

// tellOfMove runs the hooks on a change of branch, from within the edit that made it.
func (s *Sessions) tellOfMove(ctx context.Context, e *Editor) error {
	if !e.moved || !s.equipment.Listens(e.Session, sdk.OnBranch) {
		return nil
	}
	head, err := e.journal.committedHead()
	if err != nil || head == e.Session.GetHead() {
		return err
	}
	r := e.claim
	if err := r.prepare(ctx, e.Session, head, Choices{}, true); err != nil {
		return err
	}
	defer r.kit.Release()
	r.journal = e.journal
	r.own.Hooks.Branch(ctx, &pb.BranchChange{From: e.Session.GetHead(), To: head})
	return nil
}
