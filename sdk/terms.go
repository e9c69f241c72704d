package sdk

import (
	"fmt"
	"time"

	"github.com/skep-agent/skep/sdk/pb"
)

const (
	// HookTime is how long a hook has for its outcome, not counting its waits for the host.
	HookTime = 10 * time.Second
	// StrategyTime is the same for a strategy's proposal.
	StrategyTime = 30 * time.Second
	// StopTime is how long a stopped tool has to tidy up. Git, say, has its locks to remove.
	StopTime = 2 * time.Second
)

// Terms are those on which the host takes a kind of host call.
type Terms struct {
	// Permission is the one that it needs, if any.
	Permission string
	Permitted  bool
	// What names such calls, and Most is how many one invocation may make. Each limit is
	// several times what honest work needs, and stops a plugin that would spend or ask without end.
	What string
	Most int
}

// Terms returns those of a host call by a plugin with these permissions.
func (p Permissions) Terms(call *pb.HostCall) Terms {
	switch call.GetKind().(type) {
	case *pb.HostCall_Model:
		return Terms{"model", p.Model, "questions to the model", 64}
	case *pb.HostCall_Turn:
		return Terms{"turns", p.Turns, "turns", 100}
	case *pb.HostCall_Models:
		return Terms{"turns", p.Turns, "lists of models", 100}
	case *pb.HostCall_Settings:
		return Terms{"", true, "readings of its settings", 100}
	case *pb.HostCall_Form:
		return Terms{"questions", p.Questions, "questions to the user", 50}
	case *pb.HostCall_Notice:
		return Terms{"notices", p.Notices, "notices", 100}
	default:
		return Terms{"notices", p.Notices, "changes of status", 10_000}
	}
}

// CheckName returns why a plugin can't have a name, if it can't.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("name %q must match %s", name, validName)
	}
	return nil
}
