package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk/pb"
)

// maxWaiting bounds the denials that wait for the model, however many a job causes.
const maxWaiting = 8

// request asks the user about each denial that a grant would mend, and returns those
// granted, in words. The rest are audited, and wait for the model's next result.
func (s *Session) request(ctx context.Context, call *pb.ToolCall, denials []*pb.Denial) (granted []string) {
	for _, denial := range denials {
		if denial.GetPermission() != nil && s.ask(ctx, call, denial) {
			granted = append(granted, grant.Words(denial.GetPermission()))
			continue
		}
		s.mu.Lock()
		isNew := len(s.denials) < maxWaiting && !slices.ContainsFunc(s.denials, func(d *pb.Denial) bool { return proto.Equal(d, denial) })
		if isNew {
			s.denials = append(s.denials, denial)
		}
		s.mu.Unlock()
		if isNew {
			s.audit(s.id, pb.AuditAction_AUDIT_ACTION_DENIED, denial.GetPermission(), denial.GetText())
		}
	}
	return granted
}

var grantChoices = []pb.Choice{pb.Choice_CHOICE_ONCE, pb.Choice_CHOICE_SESSION, pb.Choice_CHOICE_PROJECT, pb.Choice_CHOICE_NO}

// ask reports whether the user grants what was denied. A no holds for the rest of the run.
func (s *Session) ask(ctx context.Context, call *pb.ToolCall, denial *pb.Denial) bool {
	if call == nil {
		return false // A job between calls has no one to wait for.
	}
	permission, words := denial.GetPermission(), grant.Words(denial.GetPermission())
	s.asking.Lock()
	defer s.asking.Unlock()
	had, forCommand := s.has(permission), grant.Command(call) != ""
	s.mu.Lock()
	terms, refused := s.terms, s.refused[words]
	if forCommand {
		delete(s.putOff, words)
	} else if !had && !refused {
		s.putOff[words] = true
	}
	s.mu.Unlock()
	if had {
		return true // It was granted while this call ran, or was put off.
	}
	if refused || terms.Mode == pb.Mode_MODE_READ_ONLY && permission.GetKind() == grant.Write {
		return false
	}

	g := &pb.Grant{Permission: permission}
	switch terms.Ask(ctx, &pb.Question{
		CallId: call.GetId(), Text: denial.GetText() + "\nIf you allow it: " + s.place.Meaning(permission),
		Permissions: []*pb.Permission{permission}, Choices: grantChoices,
	}) {
	case pb.Choice_CHOICE_ONCE:
		g.By = "an answer, for one call"
		s.audit(s.id, pb.AuditAction_AUDIT_ACTION_GRANTED, permission, g.GetBy())
		s.mu.Lock()
		defer s.mu.Unlock()
		s.once = append(s.once, g)
		return true
	case pb.Choice_CHOICE_SESSION:
		g.By, g.Session = "an answer, for one session", s.id
	case pb.Choice_CHOICE_PROJECT:
		g.By = "an answer"
	default:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.refused[words] = true
		delete(s.putOff, words)
		return false
	}
	if err := s.Grant(ctx, s.place.Project, g); err != nil {
		s.tell(fmt.Sprintf("The grant of %s could not be saved: %v.", words, err))
		return false
	}
	return true
}

// has reports whether exactly this permission is granted.
func (s *Session) has(permission *pb.Permission) bool {
	grants, _ := s.inForce() // What can't be read isn't granted.
	return slices.ContainsFunc(grants, func(g *pb.Grant) bool { return proto.Equal(g.GetPermission(), permission) })
}

// mayWrite reports whether a grant opens a protected path.
func (s *Session) mayWrite(path string) bool {
	return s.has(&pb.Permission{Kind: grant.Write, Target: path}) || s.has(&pb.Permission{Kind: grant.Write, Target: policy.GitFolder(path)})
}

// grantedOnce returns the grants that last for the call that is about to start.
func (s *Session) grantedOnce() []*pb.Grant {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.once)
}

// takeBack ends those of the grants for one call that are spent.
func (s *Session) takeBack(spent func(*pb.Grant) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.once = slices.DeleteFunc(s.once, spent)
}

// Permitted implements the gateway's Rules.
func (s *Session) Permitted(address string) bool {
	grants, _ := s.Grants() // What can't be read isn't granted.
	return slices.ContainsFunc(grants, func(g *pb.Grant) bool {
		return g.GetPermission().GetKind() == grant.Net && policy.Covers(g.GetPermission().GetTarget(), address)
	})
}

// Permit implements the gateway's Rules. The connection waits for the answer, so the command needn't be run again.
func (s *Session) Permit(_ context.Context, address, why string) error {
	if !s.Permitted(address) {
		denial := &pb.Denial{Permission: &pb.Permission{Kind: grant.Net, Target: policy.Narrowest(address)}, Text: "A command asked to connect to " + address + "."}
		if why != "" {
			denial.Text = fmt.Sprintf("%s, %s.", why, address)
		}
		if !s.requestForCommand(denial) {
			return errors.New(denial.GetText() + " That needs `skep allow " + grant.Words(denial.GetPermission()) + "`.")
		}
	}
	s.mu.Lock()
	first := !s.audited[address]
	s.audited[address] = true
	s.mu.Unlock()
	if first {
		s.audit(s.id, pb.AuditAction_AUDIT_ACTION_CONNECTED, &pb.Permission{Kind: grant.Net, Target: address}, "a command")
	}
	return nil
}

// requestForCommand is request on behalf of the call that is running, if one is.
func (s *Session) requestForCommand(denial *pb.Denial) bool {
	s.mu.Lock()
	c := cmp.Or(s.command, &command{ctx: s.ctx})
	c.questions.Add(1)
	s.mu.Unlock()
	defer c.questions.Done()
	granted := s.request(c.ctx, c.call, []*pb.Denial{denial})
	s.mu.Lock()
	late := s.command != c
	s.mu.Unlock()
	if granted != nil && late {
		s.invite(granted)
	}
	return granted != nil
}
