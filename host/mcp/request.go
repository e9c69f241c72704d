package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk/pb"
)

// How long a server has to start, and how long it may then be silent in a request, unless its entry says.
const (
	startSeconds   = 60
	timeoutSeconds = 600
)

// A caller is whoever waits for a request. With the zero value, no one is there to ask or to tell.
type caller struct {
	callID string
	ask    func(context.Context, *pb.Question) pb.Choice
	// refused has the permissions, in words, that the user has said no to in this run.
	refused *sync.Map
	answer  plugin.Answer
	output  func(string)
}

// A visit is a request while it lasts. The link's mutex guards its last four fields.
type visit struct {
	caller
	ctx context.Context

	heard time.Time
	// paused counts the questions that it waits for.
	paused int
	// granted and denials are the outcomes of what the server has asked for meanwhile.
	granted []string
	denials []*pb.Denial
}

// maxStarts bounds the starts of one request. Each further one follows a new grant.
const maxStarts = 4

// request has the server carry out one of the plugin's operations, and starts it if need be.
// An error means that the server gave no answer.
func (s *Server) request(ctx context.Context, c caller, operation string, req *pb.McpRequest) (*pb.ToolResult, error) {
	if err := s.still(ctx); err != nil {
		return nil, err
	}
	l, err := s.link()
	if err != nil {
		return nil, err
	}
	l.hold(ctx)
	v := &visit{caller: c, ctx: ctx}
	defer l.enter(v)()

	for start := 1; ; start++ {
		_, err = l.invoke(v, pb.MCPConnect, nil, cmp.Or(s.StartSeconds, startSeconds), "startSeconds")
		if err == nil || ctx.Err() != nil || len(l.mend(v, l.lastWords())) == 0 || start == maxStarts {
			break
		}
		l.halt()
	}
	err = s.withFolderHint(err)
	if failure := pb.AsError(err); failure.GetKind() == pb.ErrorKind_ERROR_KIND_SILENT {
		err = &pb.Error{Kind: failure.GetKind(), Message: failure.GetMessage() + said(l.lastWords()), Fix: failure.GetFix()}
	}
	result := new(pb.ToolResult)
	if err == nil && operation != pb.MCPConnect {
		result, err = l.invoke(v, operation, req, cmp.Or(s.TimeoutSeconds, timeoutSeconds), "timeoutSeconds")
		if crash := pb.AsError(err); crash.GetKind() == pb.ErrorKind_ERROR_KIND_CRASH {
			if granted := l.mend(v, l.lastWords()); granted != nil {
				err = &pb.Error{Kind: crash.GetKind(), Message: crash.GetMessage(), Fix: invitation(granted)}
			}
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil || result.GetIsError() {
		// A switch or a changed entry has stopped the server, which is no failure of its own. It may have had time to say that it was cancelled.
		if why := pb.AsError(s.still(ctx)); why != nil {
			return nil, pb.Setupf("%s It gave no answer, though the request may have been carried out.", why.GetMessage()).WithFix("%s", why.GetFix())
		}
	}
	if result.GetIsError() {
		if granted := l.mend(v, result.GetText()); granted != nil {
			result.Text += "\n\n[Sandbox: " + invitation(granted) + "]"
		}
	}
	return l.conclude(v, operation, result, err)
}

func invitation(granted []string) string {
	return fmt.Sprintf("The user has now allowed %s. Call it again.", strings.Join(granted, " and "))
}

func (l *link) enter(v *visit) (leave func()) {
	instance := l.all.Guard.Supervisor.Use(l.spec)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.instance, l.visits = instance, append(l.visits, v)
	return func() {
		instance.Release()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.visits = slices.DeleteFunc(l.visits, func(other *visit) bool { return other == v })
	}
}

// conclude records how a request went, and adds what stayed refused.
func (l *link) conclude(v *visit, operation string, result *pb.ToolResult, err error) (*pb.ToolResult, error) {
	l.mu.Lock()
	denials := slices.Clone(v.denials)
	l.mu.Unlock()
	var advice []string
	for _, denial := range denials {
		advice = append(advice, l.advice(denial))
	}
	failure := pb.AsError(err)
	if failure != nil {
		failure = &pb.Error{Kind: failure.GetKind(), Message: l.redact(failure.GetMessage()), Fix: cmp.Or(strings.Join(advice, " "), failure.GetFix())}
	}
	if !errors.Is(err, plugin.ErrReplaced) {
		if err := l.note(func(r *pb.McpRecord) {
			if r.Failure = failure; denials != nil || operation == pb.MCPList {
				r.Denials = denials
			}
		}); err != nil {
			l.all.Guard.Log.Warn("can't keep an MCP server's record", "server", l.Name, "error", err)
		}
	}
	if failure != nil {
		return nil, failure
	}
	text := l.redact(result.GetText())
	if advice != nil {
		text += "\n[Sandbox: " + strings.Join(advice, "]\n[Sandbox: ") + "]"
	}
	return &pb.ToolResult{Text: text, IsError: result.GetIsError(), Images: result.GetImages()}, nil
}

// invoke makes one call of the plugin. It ends that if the server is silent for too long, which the entry's key decides.
func (l *link) invoke(v *visit, operation string, req *pb.McpRequest, seconds float64, key string) (*pb.ToolResult, error) {
	ctx, cancel := context.WithCancelCause(v.ctx)
	defer cancel(nil)
	patience := time.Duration(seconds * float64(time.Second))
	l.hear(v, 0)
	go func() {
		for left := patience; left > 0; left = patience - l.silence(v) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(left):
			}
		}
		cancel(pb.Errorf(pb.ErrorKind_ERROR_KIND_SILENT, "The MCP server %s gave no answer within %v.", l.Name, patience).
			WithFix("If it needs longer, raise %q in its entry.", key))
	}()
	arguments, err := protojson.Marshal(cmp.Or(req, new(pb.McpRequest)))
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	instance := l.instance
	l.mu.Unlock()
	result, err := instance.Call(ctx, &pb.CallRequest{Call: &pb.ToolCall{Name: operation, Arguments: string(arguments)}}, func(resp *pb.CallResponse) {
		if l.hear(v, 0); v.output != nil {
			v.output(l.redact(resp.GetOutput()))
		}
	}, func(ctx context.Context, call *pb.HostCall) (*pb.HostReply, error) {
		if v.answer == nil {
			return new(pb.HostReply), nil
		}
		l.hear(v, 1)
		defer l.hear(v, -1)
		return v.answer(ctx, call)
	})
	if text, failed := result.GetState()[pb.MCPFailure]; failed {
		failure := new(pb.Error)
		_ = protojson.Unmarshal([]byte(text), failure) // It has failed either way.
		return nil, l.explain(failure)
	}
	return result, err
}

// explain names the server in a failure, and says how its process ended if it has.
func (l *link) explain(failure *pb.Error) *pb.Error {
	if failure.GetKind() == pb.ErrorKind_ERROR_KIND_AUTH || failure.GetKind() == pb.ErrorKind_ERROR_KIND_SETUP {
		return failure
	}
	l.setConnected(false)
	l.mu.Lock()
	p := l.process
	l.mu.Unlock()
	if end := p.end(); end != "" {
		return pb.Errorf(pb.ErrorKind_ERROR_KIND_CRASH, "The MCP server %s %s", l.Name, end).WithFix("It starts again when it is next used.")
	}
	return pb.Errorf(failure.GetKind(), "The MCP server %s failed: %s", l.Name, failure.GetMessage()).WithFix("%s", failure.GetFix())
}

// hear notes a sign of life, and any change in the number of questions that the visit waits for.
func (l *link) hear(v *visit, questions int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	v.heard, v.paused = time.Now(), v.paused+questions
}

// silence is how long the visit has waited for the server, and not for the user.
func (l *link) silence(v *visit) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.ContainsFunc(l.visits, func(other *visit) bool { return other.paused > 0 }) {
		v.heard = time.Now()
	}
	return time.Since(v.heard)
}

// Check starts the server if need be, and has it list what it offers.
func (s *Server) Check(ctx context.Context) error {
	result, err := s.request(ctx, caller{}, pb.MCPList, nil)
	if result.GetIsError() {
		return pb.Setupf("The MCP server %s can't list its tools: %.500s", s.Name, result.GetText())
	}
	return err
}
