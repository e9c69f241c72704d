// Package policy works out what a plugin may reach, from its manifest and the
// facts of this machine. The sandbox and the permission map both use its result.
package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk"
)

// Access is what a process can do with a path and all below it.
type Access string

// The kinds of access.
const (
	Read   Access = "read"
	Write  Access = "write"
	Hidden Access = "hidden"
)

// Files are paths that a process has for one reason.
type Files struct {
	What   string
	Access Access
	Paths  []string
}

// Permissions are all that one process may reach. It has no network and no
// secret, whatever they say: a provider's endpoint is the gateway's business.
type Permissions struct {
	// Dir is the working directory.
	Dir string
	Env []string
	// Files has the deepest path decide, and of equal paths the later.
	Files []Files
	// Home, if set, is the path at which the process has a private home folder.
	// It then also has a private /tmp, and a /proc and /dev of its own.
	Home string
	// Programs are those that it can run, unless it has AnyProgram.
	Programs   []string
	AnyProgram bool
}

// A Machine is what policy needs to know of this computer. Its paths all exist.
type Machine struct {
	Home string
	// Libraries are what a program needs to be loaded.
	Libraries []string
	// System and Toolchains are what commands need.
	System, Toolchains []string
	// Env is the part of the user's environment that commands inherit.
	Env []string
	// Programs has the path of each program that the plugin asks for.
	Programs map[string]string
	// Private are folders that no plugin sees, wherever they lie: Skep's own.
	Private []string
}

// A Project is a folder that the user has opened.
type Project struct {
	Root string
	// Protected are paths in it whose content runs outside the sandbox.
	Protected []string
}

// Resolve returns the permissions of the plugin in dir. A provider has no project.
func Resolve(asked sdk.Permissions, dir string, machine Machine, project *Project) Permissions {
	p := Permissions{Dir: dir, AnyProgram: asked.Commands}
	if asked.Commands {
		p.Home, p.Env = machine.Home, slices.Clone(machine.Env)
		p.add("system", Read, machine.System...)
		p.add("toolchains", Read, machine.Toolchains...)
	} else if len(asked.Programs) > 0 {
		var folders []string
		for _, name := range asked.Programs {
			p.Programs = append(p.Programs, machine.Programs[name])
			folders = append(folders, filepath.Dir(machine.Programs[name]))
		}
		p.Env = []string{"PATH=" + strings.Join(folders, string(filepath.ListSeparator))}
		p.add("programs and libraries", Read, slices.Concat(p.Programs, machine.Libraries)...)
	}
	if project != nil && asked.Project != "" {
		p.Dir = project.Root
		p.add("project", Access(asked.Project), project.Root)
		if asked.Project == sdk.Write {
			p.add("protected", Read, project.Protected...)
		}
	}
	p.add("Skep's data", Hidden, slices.DeleteFunc(slices.Clone(machine.Private), func(path string) bool {
		return p.Access(path) == Hidden // It needs no hiding.
	})...)
	p.add("its own folder", Read, dir)
	return p
}

func (p *Permissions) add(what string, access Access, paths ...string) {
	if len(paths) > 0 {
		p.Files = append(p.Files, Files{what, access, paths})
	}
}

// Access returns what the process can do with path.
func (p Permissions) Access(path string) Access {
	access, depth := Hidden, 0
	for _, files := range p.Files {
		for _, root := range files.Paths {
			if len(root) >= depth && Within(path, root) {
				access, depth = files.Access, len(root)
			}
		}
	}
	return access
}

// Within reports whether path is root or lies below it. Both are clean and absolute.
func Within(path, root string) bool {
	rest, ok := strings.CutPrefix(path, root)
	return ok && (rest == "" || rest[0] == filepath.Separator || root == string(filepath.Separator))
}
