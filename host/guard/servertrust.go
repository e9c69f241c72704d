package guard

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/mcp/config"
	"github.com/skep-agent/skep/host/policy"
)

// Waits reports whether a server needs the project's trust: the project has its entry, or could supply its program.
func Waits(server config.Server) bool {
	if server.Source.Project != "" {
		return true
	}
	_, runs := server.Follows()
	return runs
}

// ServerItem is what the user approves for such a server.
func ServerItem(at grant.Place, server config.Server) string {
	const changeable = " The agent can change any file of the project that it runs, and so use its variables and grants."
	item := server.Request()
	switch {
	case server.Source.Project == "":
		return item + " The entry is your own, but this project could supply its program." + changeable
	case server.Command == "":
		return item + " If you have signed in to that URL, it uses your sign-in."
	}
	if paths := Beyond(at, server.Entry); paths != nil {
		item += " Outside the project, it can read " + strings.Join(paths, ", ") + "."
	}
	return item + changeable
}

// Beyond returns the real paths outside the project that a project's entry opens. Any other needs a grant: one that
// comes from a variable, one that holds the project or the home folder, and one that is hidden in that and is no program.
func Beyond(at grant.Place, e config.Entry) (paths []string) {
	e = e.Plain(at.Project, at.Home)
	base, words := at.Absolute(cmp.Or(e.Cwd, ".")), append(e.Words(), ".")
	if strings.Contains(e.Command, "/") {
		words = append(words, e.Command)
	}
	for _, word := range words {
		path := filepath.Clean(word)
		if !filepath.IsAbs(word) {
			path = filepath.Join(base, word)
		}
		if !strings.ContainsAny(word, "/.") || !machine.Outside(path, at.Project) {
			continue
		}
		found := []string{path}
		program := word == e.Command || config.IsScript(word)
		if program {
			found = machine.PackageTrees(found, policy.Machine{Home: at.Home}, at.Project)
		}
		for _, path := range found {
			target, err := filepath.EvalSymlinks(path)
			if err == nil && !policy.Within(at.Project, target) && !policy.Within(at.Home, target) && (program || !strings.HasPrefix(target, at.Home+"/.")) {
				paths = append(paths, machine.Named([]string{path}, at.Private, at.Home, at.Project)...)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}
