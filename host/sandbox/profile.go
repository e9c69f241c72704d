//go:build linux || darwin

package sandbox

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/policy"
)

var (
	//go:embed profile.sb
	baseProfile string
	//go:embed profile_commands.sb
	commandsProfile string
)

// A profile is Seatbelt's rules. Paths are parameters, so that no name can be taken for a rule.
type profile struct {
	text  strings.Builder
	paths []string
}

// Of the rules for one operation the last that matches decides, but any of them comes
// before a wildcard's. So a rule that is to undo another has to name the same operations.
const (
	reading    = "file-read* file-map-executable process-exec"
	writing    = "file-write* file-link"
	listening  = "network-bind network-inbound"
	connecting = "network-outbound"

	below       = "(subpath %s)"
	exactly     = "(literal %s)"
	localBelow  = "(local unix-socket (subpath %s))"
	remoteBelow = "(remote unix-socket (subpath %s))"
)

// newProfile takes permissions with real paths.
func newProfile(p policy.Permissions, socketDir string) *profile {
	f := &profile{}
	f.text.WriteString(baseProfile)
	if p.AnyProgram {
		f.text.WriteString(commandsProfile)
	}
	rules := map[string]policy.Files{}
	for _, files := range p.Files {
		for _, path := range files.Paths {
			rules[path] = files
		}
	}
	// A folder sorts before what it holds, so the deepest path decides.
	for _, path := range slices.Sorted(maps.Keys(rules)) {
		access := rules[path].Access
		if rules[path].What != policy.WhatProtected { // That only ever takes away.
			f.add(access != policy.Hidden, reading, below, path)
		}
		f.add(access == policy.Write || access == policy.Device, writing, below, path)
		f.add(access == policy.Write || access == policy.Socket, connecting, remoteBelow, path)
		switch access {
		case policy.Write:
			f.add(true, listening, localBelow, path)
		case policy.Device:
			f.add(true, "file-ioctl", below, path)
		default:
		}
	}
	for _, dir := range append(pins(p), socketDir) {
		f.add(false, "file-write-unlink", exactly, dir)
	}
	// The host dials there by name, and mustn't be led to a socket of its own.
	f.add(false, "file-write-create", "(require-all (vnode-type SYMLINK) (subpath %s))", socketDir)
	for _, port := range p.Ports {
		fmt.Fprintf(&f.text, "(allow %s (remote tcp \"localhost:%d\"))\n", connecting, port)
	}
	return f
}

func (f *profile) add(allowed bool, operations, filter, path string) {
	i := slices.Index(f.paths, path)
	if i < 0 {
		i, f.paths = len(f.paths), append(f.paths, path)
	}
	verdict := "deny"
	if allowed {
		verdict = "allow"
	}
	fmt.Fprintf(&f.text, "(%s %s "+filter+")\n", verdict, operations, fmt.Sprintf(`(param "P%d")`, i))
}

// arguments are sandbox-exec's, up to the command.
func (f *profile) arguments() []string {
	args := []string{"-p", f.text.String()}
	for i, path := range f.paths {
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, path))
	}
	return append(args, "--")
}
