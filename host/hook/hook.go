// Package hook runs plugins' hooks and slash commands for one run, and checks what they propose.
//
// A hook that stands before a model or a tool fails closed: if it refuses, crashes
// or takes too long, what it guards doesn't go ahead. Any other's failure is a notice.
package hook

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Run is the session as hooks see it. Its methods may be called from several goroutines.
type Run interface {
	State(plugin string) map[string]string
	Revise(*pb.Revision)
	Notice(text string)
}

// A Plugin is one with hooks or slash commands.
type Plugin struct {
	*sdk.Manifest
	// Run takes one hook to its outcome. With turns, the plugin may ask for those.
	Run func(ctx context.Context, hook *pb.Hook, turns bool) (*pb.HookOutcome, error)

	// shown is the newest node that its context hook has passed.
	shown uint32
}

// A Set is a run's hooks, in the order that they run. The zero value has none.
type Set struct {
	Plugins []*Plugin
	Run     Run
}

// Listens reports whether the manifest has a hook on the event. For a call or a result, tool is its name.
func Listens(m *sdk.Manifest, event sdk.Event, tool string) bool {
	return slices.ContainsFunc(m.Hooks, func(h sdk.HookSpec) bool {
		return h.On == event && h.Covers(tool)
	})
}

// Has reports whether any plugin has a hook on the event.
func (s Set) Has(event sdk.Event) bool {
	return slices.ContainsFunc(s.Plugins, func(p *Plugin) bool { return Listens(p.Manifest, event, "") })
}

func (s Set) on(event sdk.Event, tool string) iter.Seq[*Plugin] {
	return func(yield func(*Plugin) bool) {
		for _, p := range s.Plugins {
			if Listens(p.Manifest, event, tool) && !yield(p) {
				return
			}
		}
	}
}

const (
	// maxText is the most that a hook may add, beyond what it was shown.
	maxText = 256 << 10
	// maxReason is how many tokens of a refusal are kept.
	maxReason = 1000
)

// ask runs one hook, and stores what it remembers. Room is how long its text may be.
// The error starts "The NAME plugin", followed by refused if that is what it did.
func (s Set) ask(ctx context.Context, p *Plugin, hook *pb.Hook, room int, refused string) (*pb.HookOutcome, error) {
	hook.State = s.Run.State(p.Name)
	turns := hook.GetSlash() != nil || hook.GetRunEnd().GetState() == pb.RunState_RUN_STATE_DONE
	outcome, err := p.Run(ctx, hook, turns)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err == nil {
		err = CheckState(p.Manifest, hook.GetState(), outcome.GetState())
	}
	if err == nil && len(outcome.GetText()) > room+maxText {
		err = pb.BadRequestf("The %s plugin added more than %d KiB of text.", p.Name, maxText>>10)
	}
	if err != nil {
		// As a crash it would be tried again, like a provider's.
		return nil, pb.Setupf("%s", pb.AsError(err).GetMessage()).WithFix("If it goes on, switch it off in Settings, or with `skep plugin disable %s`.", p.Name)
	}
	if outcome.GetState() != nil {
		s.Run.Revise(&pb.Revision{Plugin: p.Name, State: outcome.GetState()})
	}
	if outcome.GetRefusal() != "" {
		reason := cmp.Or(strings.TrimSpace(outcome.GetRefusal()), "It gave no reason.")
		reason = strings.ReplaceAll(reason, "\n", "\n  │ ") // No line of it may pass for Skep's.
		return nil, pb.Errorf(pb.ErrorKind_ERROR_KIND_UNSPECIFIED, "The %s plugin %s: %s", p.Name, refused, pb.Shorten(reason, maxReason, " […] "))
	}
	return outcome, nil
}

// tell runs hooks that guard nothing, and returns their texts.
func (s Set) tell(ctx context.Context, event sdk.Event, hook *pb.Hook) (texts []string) {
	for p := range s.on(event, "") {
		outcome, err := s.ask(ctx, p, hook, 0, "failed")
		if ctx.Err() != nil {
			break
		} else if err != nil {
			s.Run.Notice(pb.AsError(err).Advice())
		} else if text := strings.TrimSpace(outcome.GetText()); text != "" {
			texts = append(texts, fmt.Sprintf("\n[From the %s plugin:]\n%s\n", p.Name, text))
		}
	}
	return texts
}

// maxState is how much one plugin may remember on a branch. Each of its calls, and each cut, carries it all.
const maxState = 4 << 20

// CheckState refuses changes that the plugin may not make to its state.
func CheckState(m *sdk.Manifest, state, changes map[string]string) error {
	if len(changes) == 0 {
		return nil
	}
	if !m.Permissions.State {
		return pb.Setupf(`The %s plugin tried to remember something, and its manifest doesn't have the "state" permission.`, m.Name)
	}
	size := 0
	for key, value := range state {
		if _, changed := changes[key]; !changed {
			size += len(key) + len(value)
		}
	}
	for key, value := range changes {
		size += len(key) + len(value)
	}
	if size > maxState {
		return pb.Setupf("The %s plugin tried to remember more than %d MiB.", m.Name, maxState>>20)
	}
	return nil
}
