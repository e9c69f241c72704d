package policy

import (
	"slices"

	"github.com/skep-agent/skep/sdk/pb"
)

// WhatCheckout is the project's own checkout, as a session in a worktree has it.
const WhatCheckout = "your own checkout"

// InCheckout reports whether path is in the checkout at top, but not in the repository that it shares with its worktrees.
func InCheckout(path, top string) bool {
	return top != "" && Within(path, top) && !Within(path, top+"/.git")
}

// A WorktreeCall is what one call of the plugin that makes and merges worktrees needs.
type WorktreeCall struct {
	// Read and Write are checkouts and repositories.
	Read, Write []string
	Scratch     string
}

// ResolveWorktreeCall returns the permissions for such a call. No grant widens them.
// The request's Project has the protected and private files of both sides.
func ResolveWorktreeCall(r Request, call WorktreeCall) Permissions {
	p := Permissions{Dir: r.Project.Root}
	p.addPrograms(r)
	p.add(WhatProject, Read, slices.DeleteFunc(slices.Clone(call.Read), func(path string) bool {
		return slices.ContainsFunc(call.Write, func(root string) bool { return Within(path, root) })
	})...)
	p.add(WhatProject, Write, call.Write...)
	p.add(WhatProtected, Read, slices.DeleteFunc(slices.Clone(r.Project.Protected), func(path string) bool { return p.Access(path) != Write })...)
	p.hide(WhatPrivate, r.Project.Private...)
	p.hide(WhatSkep, r.Machine.Private...)
	p.add("a scratch folder", Write, call.Scratch)
	p.add("random bytes", Device, "/dev/urandom") // Git names its temporary files with them.
	p.add(WhatOwn, Read, r.Dir)
	return p
}

// addGrantsAround is addGrants, but a grant of a folder above the checkout, if there is one, leaves that hidden.
func (p *Permissions) addGrantsAround(checkout string, grants []*pb.Grant, write Access) map[string]Access {
	if checkout == "" {
		return p.addGrants(grants, write)
	}
	var above, others []*pb.Grant
	for _, g := range grants {
		if target := g.GetPermission().GetTarget(); target != checkout && Within(checkout, target) {
			above = append(above, g)
		} else {
			others = append(others, g)
		}
	}
	p.addGrants(above, write)
	p.hide(WhatCheckout, checkout)
	return p.addGrants(others, write)
}
