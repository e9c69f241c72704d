package policy

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Request is all that decides a plugin's permissions.
type Request struct {
	Asked sdk.Permissions
	// Dir is the plugin's folder.
	Dir     string
	Machine Machine
	// Project is nil for a provider, which then has no use for the rest.
	Project *Project
	// Grants have real paths as their targets, and a variable's is NAME=VALUE.
	Grants   []*pb.Grant
	ReadOnly bool
	Limits   Limits
	// Declared are the manifest's own hosts, variables and paths, in the form of Grants. They hold with no project too.
	Declared []*pb.Grant
	// Copies maps each of the project's Configs to the copy that commands may write.
	Copies map[string]string
	// Skills are the user's folders of skills, and Output is where the host saves the session's long output.
	// They are real paths that exist, and can be read even where they lie among Skep's data.
	Skills []string
	Output string
	// Checkpoints are the folders for the copies of the project's files.
	Checkpoints []string
	// Checkout is the top of the user's own, if the project is a worktree that Skep made of that.
	Checkout string
}

// The reasons that other packages tell apart.
const (
	WhatProject     = "project"
	WhatRepository  = "repository"
	WhatPrivate     = "private files"
	WhatCredentials = "credentials"
	WhatProtected   = "protected"
	WhatSkep        = "Skep's data"
	WhatWorktree    = "the rest of the checkout"
	WhatSkills      = "your skills"
	WhatOutput      = "this session's long output"
	WhatCheckpoints = "this project's checkpoints"
	WhatGitConfig   = "a copy of git's config, from which safe changes are taken"
	WhatOwn         = "its own folder"
	WhatSystem      = "system"
	WhatToolchains  = "toolchains"
	WhatPrograms    = "programs and libraries"
	WhatIgnores     = "the repository, for what git tracks and ignores"
)

// Resolve returns the plugin's permissions.
func Resolve(r Request) Permissions {
	p := Permissions{Dir: r.Dir, Interpreter: r.Machine.Interpreter, Limits: r.Limits}
	if r.Asked.Commands {
		p.addCommands(r)
	} else if len(r.Machine.Libraries) > 0 {
		p.addPrograms(r)
	}
	granted := map[string]Access{}
	if r.Project != nil && r.Asked.Project != "" {
		granted = p.addProject(r)
	}
	maps.Copy(granted, p.addDeclared(r))
	p.guard(r, granted)
	p.hide(WhatSkep, r.Machine.Private...)
	if r.Asked.Checkpoints {
		p.add(WhatCheckpoints, Write, r.Checkpoints...)
	}
	for _, stand := range slices.Sorted(maps.Values(p.Shadows)) {
		p.add(WhatGitConfig, Write, filepath.Dir(stand))
	}
	p.add(WhatOwn, Read, r.Dir)
	return p
}

func (p *Permissions) addCommands(r Request) {
	m := r.Machine
	p.AnyProgram, p.Home, p.Caches = true, m.Home, m.Caches
	p.HomeFiles = map[string]string{}
	maps.Copy(p.HomeFiles, m.HomeFiles)
	// What is harmless in git's system config comes with the user's own settings.
	p.Env = append(slices.Clone(m.Env), "GIT_CONFIG_NOSYSTEM=1", fmt.Sprint(sdk.OutputLimitEnv, "=", r.Limits.OutputMB))
	p.add(WhatSystem, Read, m.System...)
	p.add(WhatToolchains, Read, m.Toolchains...)
}

func (p *Permissions) addPrograms(r Request) {
	var folders []string
	for _, name := range r.Asked.Programs {
		p.Programs = append(p.Programs, r.Machine.Programs[name])
		folders = append(folders, filepath.Dir(r.Machine.Programs[name]))
	}
	p.Env = []string{"PATH=" + strings.Join(folders, string(filepath.ListSeparator))}
	p.add(WhatPrograms, Read, slices.Concat(p.Programs, r.Machine.Libraries)...)
}

// addProject returns the access that was granted to each path.
func (p *Permissions) addProject(r Request) map[string]Access {
	project, write := r.Project, Write
	if r.ReadOnly || r.Asked.Project != sdk.Write {
		write = Read
	}
	p.Dir = project.Root
	if project.Worktree != "" {
		p.add(WhatWorktree, Read, project.Worktree)
	}
	p.add(WhatProject, write, project.Root)
	if p.AnyProgram {
		p.add(WhatRepository, write, project.Repository...)
		p.add("your own git hooks", Read, project.Hooks...)
		maps.Copy(p.HomeFiles, project.HomeFiles)
	}
	granted := p.addGrantsAround(r.Checkout, r.Grants, write)
	if !p.AnyProgram {
		p.show(r.Machine, WhatIgnores, project.Repository...)
		p.addIgnore(project.HomeFiles[HomeIgnore])
	}
	p.show(r.Machine, WhatSkills, r.Skills...)
	if r.Output != "" {
		p.show(r.Machine, WhatOutput, r.Output)
	}
	return granted
}

func (p *Permissions) addDeclared(r Request) map[string]Access {
	for _, g := range r.Declared {
		if g.GetPermission().GetKind() == pb.PermissionKind_PERMISSION_KIND_ENV && !p.AnyProgram {
			p.Env = append(p.Env, g.GetPermission().GetTarget())
		}
	}
	if r.ReadOnly {
		return p.addGrants(r.Declared, Read)
	}
	return p.addGrants(r.Declared, Write)
}

// guard covers what is private or protected. That yields only to a grant of the very path or of its .git, never to one of a folder above.
func (p *Permissions) guard(r Request, granted map[string]Access) {
	project := cmp.Or(r.Project, new(Project))
	opened := func(path string) bool { return granted[path] != "" }
	onlyRead := slices.DeleteFunc(slices.Clone(project.Private), func(path string) bool { return granted[path] != Read })
	p.add(WhatProtected, Read, slices.DeleteFunc(slices.Concat(project.Protected, onlyRead), func(path string) bool {
		return p.Access(path) != Write || granted[path] == Write || granted[GitFolder(path)] == Write
	})...)
	p.hide(WhatPrivate, slices.DeleteFunc(slices.Clone(project.Private), opened)...)
	p.hide(WhatCredentials, slices.DeleteFunc(slices.Clone(r.Machine.Credentials), opened)...)
	for _, config := range project.Configs {
		if p.AnyProgram && r.Copies[config] != "" && p.Rule(config).What == WhatProtected {
			if p.Shadows == nil {
				p.Shadows = map[string]string{}
			}
			p.Shadows[config] = r.Copies[config]
		}
	}
}

const (
	// HomeIgnore is where a project's HomeFiles have the user's global ignore file.
	HomeIgnore = ".config/git/ignore"
	// maxIgnore is within what Linux takes in one variable.
	maxIgnore = 120 << 10
)

func (p *Permissions) addIgnore(text string) {
	if text, _, _ = strings.Cut(text, "\x00"); len(text) > maxIgnore {
		text = text[:strings.LastIndexByte(text[:maxIgnore], '\n')+1]
	}
	if text != "" {
		p.Env = append(p.Env, sdk.GitIgnoreEnv+"="+text)
	}
}

// addGrants returns the access that was granted to each path.
func (p *Permissions) addGrants(grants []*pb.Grant, write Access) map[string]Access {
	granted := map[string]Access{}
	grant := func(g *pb.Grant, access Access) {
		path := g.GetPermission().GetTarget()
		if granted[path] != Write {
			granted[path] = access
		}
		// What is open already needs no rule. One could take writing away, or keep the path from being removed.
		if now := p.Access(path); now != access && (now != Write || access != Read) {
			p.Files = append(p.Files, Files{What: "granted", Access: access, Paths: []string{path}, By: g.GetBy()})
		}
	}
	// Outer paths come first, so that each grant is weighed against those that hold it.
	for _, g := range slices.SortedStableFunc(slices.Values(grants), func(a, b *pb.Grant) int {
		return strings.Compare(a.GetPermission().GetTarget(), b.GetPermission().GetTarget())
	}) {
		switch kind, target := g.GetPermission().GetKind(), g.GetPermission().GetTarget(); {
		case kind == pb.PermissionKind_PERMISSION_KIND_READ:
			grant(g, Read)
		case kind == pb.PermissionKind_PERMISSION_KIND_WRITE:
			grant(g, write)
		case !p.AnyProgram:
		case kind == pb.PermissionKind_PERMISSION_KIND_SOCKET:
			grant(g, Socket)
		case kind == pb.PermissionKind_PERMISSION_KIND_DEVICE:
			grant(g, Device)
		case kind == pb.PermissionKind_PERMISSION_KIND_ENV:
			p.Env = append(p.Env, target)
		case kind == pb.PermissionKind_PERMISSION_KIND_NET:
			if port, ok := LoopbackPort(target); !ok {
				p.Hosts = true
			} else if !slices.Contains(p.Ports, port) {
				p.Ports = append(p.Ports, port)
			}
		}
	}
	return granted
}

func (p *Permissions) add(what string, access Access, paths ...string) {
	if len(paths) > 0 {
		p.Files = append(p.Files, Files{What: what, Access: access, Paths: paths})
	}
}

// show lets the process read those of the paths that it couldn't otherwise, unless they are credentials.
func (p *Permissions) show(m Machine, what string, paths ...string) {
	p.add(what, Read, slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		holds := func(root string) bool { return Within(path, root) }
		return slices.ContainsFunc(m.Credentials, holds) || p.Access(path) != Hidden && !slices.ContainsFunc(m.Private, holds)
	})...)
}

// hide covers those of the paths that could be seen.
func (p *Permissions) hide(what string, paths ...string) {
	p.add(what, Hidden, slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return p.Access(path) == Hidden })...)
}

// GitFolder returns the innermost .git that path lies in, or "" if there is none.
func GitFolder(path string) string {
	if i := strings.LastIndex(path, "/.git/"); i >= 0 {
		return path[:i+len("/.git")]
	}
	return ""
}
