package pb

import (
	"cmp"
	"path/filepath"
	"strings"
)

// Folder returns where the session's tools work: its worktree's folder, or else its project's.
func (s *Session) Folder() string { return cmp.Or(s.GetWorktree().GetFolder(), s.GetProject()) }

// Checkout returns the top of the project's own checkout.
func (t *Worktree) Checkout() string {
	return filepath.Clean(strings.TrimSuffix(t.GetProject(), strings.TrimPrefix(t.GetFolder(), t.GetTop())))
}
