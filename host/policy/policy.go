// Package policy works out what a plugin may reach, from its manifest, the user's grants
// and the facts of this machine. The sandbox and the permission map both use its result.
package policy

import (
	"cmp"
	"path/filepath"
	"strings"
)

// Access is what a process can do with a path and all below it.
type Access string

// The kinds of access.
const (
	Read   Access = "read"
	Write  Access = "write"
	Hidden Access = "hidden"
	// Socket is connecting to a Unix socket, and Device the use of a device.
	Socket Access = "socket"
	Device Access = "device"
)

// Files are paths that a process has for one reason.
type Files struct {
	What   string
	Access Access
	Paths  []string
	// By says how the user granted them. It is empty for the defaults.
	By string
}

// Permissions are all that one process may reach. A provider's endpoint is the gateway's business.
type Permissions struct {
	// Dir is the working directory.
	Dir string
	Env []string
	// Files has the deepest path decide, and of equal paths the later.
	Files []Files
	// Programs are those that it can run, unless it has AnyProgram.
	Programs []string
	// Interpreter, if set, runs the plugin's file.
	Interpreter string

	// AnyProgram comes with a private home and temp folder, and with all that follows.
	AnyProgram bool
	// Home is the user's home folder. The private one takes its path where the runner has mounts.
	Home string
	// HomeFiles are put in the private home, by relative path.
	HomeFiles map[string]string
	Caches    []Cache
	// Shadows maps a read-only file to a writable copy that stands in for it, where the runner can do that.
	Shadows map[string]string
	// Hosts says that some host is granted. The gateway decides which, for each connection.
	Hosts bool
	// Ports are the ports of the host's loopback that it can connect to.
	Ports  []int
	Limits Limits
}

// Limits end a runaway command.
type Limits struct {
	Processes int `json:"processes"`
	MemoryMB  int `json:"memoryMB"`
	OutputMB  int `json:"outputMB"`
}

// Or returns the limits, with other's in place of those that are zero.
func (l Limits) Or(other Limits) Limits {
	return Limits{cmp.Or(l.Processes, other.Processes), cmp.Or(l.MemoryMB, other.MemoryMB), cmp.Or(l.OutputMB, other.OutputMB)}
}

// Access returns what the process can do with path.
func (p Permissions) Access(path string) Access { return p.Rule(path).Access }

// Rule returns the entry of Files that decides for path. Where none does, it is hidden for no reason.
func (p Permissions) Rule(path string) Files {
	rule, depth := Files{Access: Hidden}, 0
	for _, files := range p.Files {
		for _, root := range files.Paths {
			if len(root) >= depth && Within(path, root) {
				rule, depth = files, len(root)
			}
		}
	}
	return rule
}

// Paths returns those that the process has for one reason.
func (p Permissions) Paths(what string) (paths []string) {
	for _, files := range p.Files {
		if files.What == what {
			paths = append(paths, files.Paths...)
		}
	}
	return paths
}

// Within reports whether path is root or lies below it. Both are clean and absolute.
func Within(path, root string) bool {
	rest, ok := strings.CutPrefix(path, root)
	return ok && (rest == "" || rest[0] == filepath.Separator || root == string(filepath.Separator))
}
