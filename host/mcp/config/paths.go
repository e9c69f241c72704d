package config

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// scripts are the endings of an argument that is the real program.
var scripts = []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".rb", ".sh"}

// IsScript reports whether a path has one of those.
func IsScript(path string) bool { return slices.Contains(scripts, filepath.Ext(path)) }

// IsDotted reports whether a word says that it is a relative path.
func IsDotted(word string) bool {
	return word == "." || word == ".." || strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../")
}

// NamesPath reports whether a variable's value may be a path for the server to read. The sandbox has its own of the others.
func NamesPath(variable string) bool {
	return !slices.Contains([]string{"HOME", "PWD", "TMPDIR"}, variable)
}

// SplitFlag parts "--flag=" from its value. Any other argument is all value.
func SplitFlag(arg Value) (flag, value string) {
	if flag, value, joined := strings.Cut(string(arg), "="); joined && strings.HasPrefix(flag, "-") {
		return flag + "=", value
	}
	return "", string(arg)
}

// Words returns the arguments and the variables' values, any of which may be a path.
func (e Entry) Words() (words []string) {
	for _, arg := range e.Args {
		_, value := SplitFlag(arg)
		words = append(words, value)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		if NamesPath(name) {
			words = append(words, string(e.Env[name]))
		}
	}
	return words
}

// unknown stands for what isn't filled in. No path has it.
const unknown = "\x00"

// Plain is [Entry.Expand] with only what a reader of the entry can tell: no variable but $HOME is filled in.
func (e Entry) Plain(folder, home string) Entry {
	plain, _ := e.Expand(folder, home, func(name string) (string, bool) { // A mistake shows when it is used.
		if name == "HOME" {
			return home, true
		}
		return unknown, true
	})
	return plain
}

// launchers run what their first argument names, after any flags and verbs.
var (
	launchers = strings.Fields("node nodejs npx npm pnpm yarn bun bunx deno tsx python uv uvx pipx poetry go cargo dotnet ruby env")
	verbs     = strings.Fields("run exec x dlx tool tsx node")
)

// Follows says how one of the user's own entries depends on the project that it is used in: whether
// it names that at all, and whether the project could then supply what runs. Only handing the project's
// own folder to a program from elsewhere can't.
func (e Entry) Follows() (names, runs bool) {
	const here = "/" + unknown
	remote := e.Command == ""
	e, _ = e.Expand(here, "/", func(name string) (string, bool) { // A mistake shows when it is used.
		if name == "PWD" {
			return here, true
		}
		return "", false // This brings out its default.
	})
	if remote {
		return strings.Contains(e.URL, here) || slices.ContainsFunc(slices.Collect(maps.Values(e.Headers)), func(v Value) bool { return strings.Contains(string(v), here) }), false
	}
	start := cmp.Or(e.Cwd, filepath.Dir(e.Command))
	if strings.Contains(e.Cwd+e.Command, here) || !filepath.IsAbs(start) && (e.Cwd != "" || strings.Contains(e.Command, "/")) {
		return true, true
	}
	launching := slices.Contains(launchers, strings.TrimRight(filepath.Base(e.Command), "0123456789."))
	for i, word := range e.Words() {
		if strings.Contains(word, here) || e.Cwd == "" && IsDotted(word) {
			if whole := filepath.Clean(word); launching || i >= len(e.Args) || whole != "." && whole != here {
				return true, true
			}
			names = true
		}
		launching = launching && i < len(e.Args) && (strings.HasPrefix(string(e.Args[i]), "-") || slices.Contains(verbs, word))
	}
	return names, false
}

// Pin makes absolute the paths that are relative to the folder, so that the entry means the same in every project.
// An argument of "." stays, to mean the project that it is used in.
func (e Entry) Pin(folder string) Entry {
	pin := func(word string, isPath bool) string {
		path := filepath.Join(folder, word)
		if _, err := os.Stat(path); err != nil || !isPath || filepath.IsAbs(word) {
			return word
		}
		return path
	}
	if e.Cwd != "" {
		e.Cwd = pin(e.Cwd, true) // The rest is relative to that.
		return e
	}
	e.Command, e.Args = pin(e.Command, strings.Contains(e.Command, "/")), slices.Clone(e.Args)
	for i, arg := range e.Args {
		flag, value := SplitFlag(arg)
		e.Args[i] = Value(flag + pin(value, value != "." && strings.ContainsAny(value, "/.")))
	}
	return e
}
