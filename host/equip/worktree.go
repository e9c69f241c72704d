package equip

import (
	"fmt"
	"slices"

	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/sdk/pb"
)

// Worktrees returns what makes and merges them.
func (e *Equipment) Worktrees() (guard.Worktrees, error) {
	plugins, err := e.Library.Bundled()
	p := Workspace(plugins)
	if err == nil && p == nil {
		err = pb.Setupf("The workspace plugin is missing.").WithFix("Build Skep again with `make build`.")
	}
	return guard.Worktrees{Guard: e.Guard, Plugin: p}, err
}

// SetUp has a command of the user's run before all else that the input does. A message stays first, and so is logged at once.
func SetUp(in *session.Input, command string) {
	at := 0
	if in.Nodes[0].GetMessage() != nil {
		at = 1
	}
	in.Nodes = slices.Insert(in.Nodes, at, userCall("bash", map[string]any{"command": command}, false))
}

// aboutWorktree is for the system prompt.
func aboutWorktree(tree *pb.Worktree) string {
	if tree == nil {
		return ""
	}
	return fmt.Sprintf("\nThis is a git worktree of your own, on the branch %s. Stay in it: the user merges your work, committed or not, into their checkout.\n", tree.GetBranch())
}
