package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/output"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/host/sandbox/boot"
	"github.com/skep-agent/skep/sdk/pb"
)

// Tools runs one of a plugin's tools. An error means that it gave no result.
type Tools func(context.Context, Call) (*pb.ToolResult, error)

// A Call is one use of a plugin's tool.
type Call struct {
	agent.Call
	ReadOnly bool
	// State is what the plugin remembers.
	State map[string]string
	// URLs are those that the user typed, which it may get with no grant.
	URLs []string
	// Answer carries out its host calls.
	Answer plugin.Answer
}

// A command is a call that may change something, while it runs.
type command struct {
	ctx  context.Context
	call *pb.ToolCall
	// questions are those about its connections. It can end before they are answered.
	questions sync.WaitGroup
}

func (s *Session) call(ctx context.Context, t *tools, call Call) (*pb.ToolResult, error) {
	if call.User.GetPrivate() {
		defer s.holdNews()()
	}
	if refusal := s.admit(ctx, t, call); refusal != nil {
		return s.annotate(refusal), nil
	}
	for again := true; ; again = false {
		spent := s.grantedOnce()
		h, result, err := s.attempt(ctx, t, call)
		if t.plugin.Bundled && (t.plugin.Permissions.Commands || !again) {
			s.takeBack(func(g *pb.Grant) bool { return slices.Contains(spent, g) })
		}
		if errors.Is(err, plugin.ErrReplaced) && call.ReadOnly && again {
			continue // A read beside this one was granted something.
		}
		if err != nil {
			failure := pb.AsError(err)
			return nil, &pb.Error{Kind: failure.GetKind(), Message: failure.GetMessage(), Fix: s.annotate(pb.ToolError(failure.GetFix())).GetText()}
		}
		if t.unconfined || !t.plugin.Bundled { // No grant would mend its failure.
			return s.annotate(result), nil
		}
		if text := grant.NeedsUser(call.ToolCall, result); text != "" && h.AnyProgram {
			return s.annotate(s.offerToRun(ctx, call.ToolCall, text, result, call.Output)), nil
		}
		witness := &grant.Witness{Place: s.place, Permissions: h.Permissions, Checkout: s.checkout(), Listening: boot.ListeningPorts}
		granted := s.request(ctx, call.ToolCall, witness.Denials(call.ToolCall, result, !call.ReadOnly))
		switch {
		case granted == nil:
		case !h.AnyProgram && again:
			continue // A file tool that failed has done nothing, so it can simply be run again.
		default:
			s.invite(granted)
		}
		return s.annotate(result), nil
	}
}

// approve returns a refusal if the mode doesn't let the call start. Held says that its sandbox keeps to a read-only run by itself.
func (s *Session) approve(ctx context.Context, call Call, held bool) *pb.ToolResult {
	s.mu.Lock()
	terms := s.terms
	s.mu.Unlock()
	switch {
	case call.ReadOnly:
	case terms.Mode == pb.Mode_MODE_READ_ONLY && !held:
		return pb.ToolError("Not run: this run is read-only. Say what you would change instead.")
	case terms.Mode == pb.Mode_MODE_ASK && call.User == nil:
		question := &pb.Question{CallId: call.GetId(), Text: "Run this call?", Choices: []pb.Choice{pb.Choice_CHOICE_ONCE, pb.Choice_CHOICE_NO}}
		if terms.Ask(ctx, question) != pb.Choice_CHOICE_ONCE {
			return pb.ToolError("Not run: each change needs the user's approval in this run, and this one didn't get it.")
		}
	}
	return nil
}

// admit returns a refusal if the mode or the runner doesn't let the call start.
func (s *Session) admit(ctx context.Context, t *tools, call Call) *pb.ToolResult {
	if refusal := s.approve(ctx, call, t.plugin.Permissions.Commands && !t.unconfined); refusal != nil {
		return refusal
	}
	// A runner that can't hide a private file starts no tool until the user has let it be read.
	if native, err := s.Native(); err != nil || t.unconfined || !lacks(native, sandbox.PrivateFiles) {
		return nil
	}
	h, err := s.hold(ctx, t)
	if err != nil {
		return nil // The call meets the same error.
	}
	if !t.plugin.Bundled {
		return nil // It gets no grant, so its launch is refused.
	}
	var denials []*pb.Denial
	for _, path := range h.Paths(policy.WhatPrivate) {
		denials = append(denials, &pb.Denial{
			Permission: &pb.Permission{Kind: grant.Read, Target: path},
			Text:       fmt.Sprintf("%s is private, and this machine's sandbox can't hide it from any tool.", path),
		})
	}
	if len(s.request(ctx, call.ToolCall, denials)) < len(denials) {
		return pb.ToolError("Not run.")
	}
	return nil
}

// attempt runs the call once, under the permissions that it returns.
func (s *Session) attempt(ctx context.Context, t *tools, call Call) (*holding, *pb.ToolResult, error) {
	h, err := s.hold(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	if !call.ReadOnly && !t.unconfined {
		if err := s.links.Break(ctx); err != nil {
			return nil, nil, err
		}
		c := &command{ctx: ctx, call: call.ToolCall}
		s.enter(c)
		defer s.leave(c)
	}
	if t.plugin.Permissions.GrantedHosts {
		defer s.mayAsk(ctx, t.plugin.Name, call)()
	}
	redact := h.redactor()
	text := s.textOf(call, h.terms)
	result, err := t.instance.Call(ctx, &pb.CallRequest{Call: call.ToolCall, State: call.State, Private: call.User.GetPrivate()}, func(resp *pb.CallResponse) {
		if piece := resp.GetText(); piece != "" {
			text.Add(redact(piece))
		} else {
			call.Output(redact(resp.GetOutput()))
		}
	}, redacted(call.Answer, redact))
	shown, whole := text.Finish(redact(result.GetText()))
	if result != nil {
		result.Text, result.Whole = shown, whole
	}
	if t.unconfined {
		return h, result, err
	}
	if h.AnyProgram {
		s.noteStrays(t, h.Permissions)
	}
	if bare := s.bareSince(h); len(bare) > 0 {
		censor := withoutLinesOf(bare)
		if result != nil {
			result.Text = censor.Replace(result.GetText())
		}
		if whole != "" {
			output.Censor(whole, censor)
		}
	}
	return h, result, err
}

// textOf returns what gathers the text of a call's result.
func (s *Session) textOf(call Call, terms *Terms) *output.Text {
	text := &output.Text{Folder: s.output(), Limit: int64(cmp.Or(terms.Limits.OutputMB, outputMB)) << 20}
	if private := call.User.GetPrivate(); private || call.Screened {
		text.Folder, text.Unnamed = text.Folder.Private(), !private
	}
	return text
}

// invite has the model told that a command that failed can now work.
func (s *Session) invite(granted []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.news = append(s.news, fmt.Sprintf("The user has now allowed %s. Run it again.", strings.Join(granted, " and ")))
}

// holdNews keeps the model's news out of a result that it won't see.
func (s *Session) holdNews() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.news
	s.news = nil
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.news = append(held, s.news...)
	}
}

// annotate adds to a result what the model has yet to be told.
func (s *Session) annotate(result *pb.ToolResult) *pb.ToolResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	lines := s.news
	for _, denial := range s.denials {
		line := denial.GetText()
		if permission := denial.GetPermission(); permission != nil {
			line += fmt.Sprintf(" Only the user can open it, with `skep allow %s`.", grant.Words(permission))
		}
		lines = append(lines, line)
	}
	if lines != nil {
		result.Text = strings.TrimLeft(strings.TrimRight(result.GetText(), "\n")+"\n\n[Sandbox: "+strings.Join(lines, "]\n[Sandbox: ")+"]", "\n")
	}
	result.Denials, s.news, s.denials = s.denials, nil, nil
	return result
}
