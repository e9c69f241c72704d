package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"
)

// The groups are: a kind such as "env:", the name, and ":-" with a default.
var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{(env:|input:)?([A-Za-z_][\w.-]*)(:-[^}]*)?\}`) })

// folderNames are what other agents call the project's folder.
var folderNames = []string{"workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR"}

const homeName = "userHome"

// each returns the entry with every text changed.
func (e Entry) each(change func(string) string) Entry {
	values := func(old map[string]Value) map[string]Value {
		changed := make(map[string]Value, len(old))
		for name, value := range old {
			changed[name] = Value(change(string(value)))
		}
		return changed
	}
	e.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		e.Args[i] = Value(change(string(arg)))
	}
	e.Env, e.Headers = values(e.Env), values(e.Headers)
	for _, text := range []*string{&e.Command, &e.Cwd, &e.URL, &e.OAuth.ClientID, &e.OAuth.ClientSecret} {
		*text = change(*text)
	}
	return e
}

// Variables lists the user's variables that the entry names.
func (e Entry) Variables() (names []string) {
	e.each(func(text string) string {
		if strings.Contains(text, "${") {
			for _, match := range reference().FindAllStringSubmatch(text, -1) {
				if name := match[2]; name != homeName && !slices.Contains(folderNames, name) {
					names = append(names, name)
				}
			}
		}
		return text
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// Expand returns the entry with each ${VAR} and ${VAR:-default} filled in.
func (e Entry) Expand(folder, home string, lookup func(string) (string, bool)) (_ Entry, err error) {
	fill := func(written string) string {
		match := reference().FindStringSubmatch(written)
		kind, name, fallback := match[1], match[2], match[3]
		switch {
		case slices.Contains(folderNames, name):
			return folder
		case name == homeName:
			return home
		case kind == "input:":
			err = fmt.Errorf("it names %s, which only VS Code can ask for: write ${VARIABLE} in its place", written)
			return ""
		}
		value, set := lookup(name)
		if !set && fallback == "" {
			err = fmt.Errorf("it names $%s, which isn't set where Skep starts", name)
		}
		return cmp.Or(value, strings.TrimPrefix(fallback, ":-"))
	}
	e = e.each(func(text string) string {
		if text == "~" || strings.HasPrefix(text, "~/") {
			text = home + text[1:]
		}
		if !strings.Contains(text, "${") {
			return text
		}
		return reference().ReplaceAllStringFunc(text, fill)
	})
	for name, value := range e.Headers {
		if e.Headers[name] = Value(strings.TrimSpace(string(value))); !httpguts.ValidHeaderFieldValue(string(e.Headers[name])) {
			err = fmt.Errorf("its header %s has a line break in it", name)
		}
	}
	return e, cmp.Or(err, e.checkURL())
}
