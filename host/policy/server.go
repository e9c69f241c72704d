package policy

import (
	"slices"

	"github.com/skep-agent/skep/sdk/pb"
)

// A Server is all that decides the permissions of an MCP server's process.
type Server struct {
	Machine Machine
	Project *Project
	// Named are the real paths that its entry names, and Tree those of the package that holds its program.
	Named, Tree []string
	// Dir is where it starts, and Own its private folder.
	Dir, Own string
	// Grants are as in [Request].
	Grants []*pb.Grant
	Limits Limits
}

// A server's own reasons for files.
const (
	WhatNamed   = "named in its entry"
	WhatPackage = "its package"
)

// ResolveServer returns the server's permissions. It has the project only if its entry or a grant names that.
func ResolveServer(s Server) Permissions {
	p := Permissions{Dir: s.Dir, Limits: s.Limits}
	p.addCommands(Request{Machine: s.Machine})
	p.Env = slices.Clone(s.Machine.Env)
	p.show(s.Machine, WhatPackage, s.Tree...)
	p.show(s.Machine, WhatNamed, s.Named...)
	granted := p.addGrants(s.Grants, Write)
	opened := func(path string) bool { return granted[path] != "" }

	// Nothing watches a server between its calls, so all of git's folder is guarded.
	protected := slices.DeleteFunc(slices.Clone(s.Project.Protected), func(path string) bool { return granted[GitFolder(path)] == Write })
	for _, path := range protected {
		if git := GitFolder(path); git != "" && !slices.Contains(protected, git) {
			protected = append(protected, git)
		}
	}
	p.add(WhatProtected, Read, slices.DeleteFunc(protected, func(path string) bool { return p.Access(path) != Write || granted[path] == Write })...)
	p.hide(WhatPrivate, slices.DeleteFunc(slices.Clone(s.Project.Private), opened)...)
	p.hide(WhatCredentials, slices.DeleteFunc(slices.Clone(s.Machine.Credentials), opened)...)
	p.hide(WhatSkep, s.Machine.Private...)
	p.add(WhatOwn, Write, s.Own)
	return p
}
