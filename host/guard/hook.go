package guard

import (
	"context"

	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// Hook runs a hook or a slash command of a plugin that is in [Session.Use], under the permissions of the moment.
func (s *Session) Hook(ctx context.Context, p *plugin.Plugin, hook *pb.Hook, answer plugin.Answer) (*pb.HookOutcome, error) {
	s.mu.Lock()
	t := s.tools[p.Name]
	s.mu.Unlock()
	h, err := s.hold(ctx, t)
	if err != nil {
		return nil, err
	}
	// What it writes is watched as a call's is.
	if p.Permissions.Project == sdk.Write || p.Permissions.Write != nil {
		if err := s.links.Break(ctx); err != nil {
			return nil, err
		}
		s.countHooks(1)
		defer s.settle()
		defer s.countHooks(-1)
	}
	redact := h.redactor()
	outcome, err := t.instance.Hook(ctx, hook, redacted(answer, redact))
	if err == nil {
		redactOutcome(outcome, redact)
	}
	return outcome, err
}

func (s *Session) countHooks(more int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks += more
	s.stir()
}
