package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk"
)

// A name is something that only one plugin of a project can offer.
type name struct{ Kind, Name string }

const (
	kindTool  = "tool"
	kindSlash = "slash command"
	kindAPI   = "API"
)

// A Take is a name that one plugin has in another's place.
type Take struct {
	name
	From string
}

func (t Take) String() string {
	return fmt.Sprintf("Its %s %s takes the place of the %s plugin's.", t.Kind, t.Name, t.From)
}

func namesOf(m *sdk.Manifest) (names []name) {
	for _, tool := range m.Tools {
		names = append(names, name{kindTool, tool.Name})
	}
	for _, command := range m.Slash {
		names = append(names, name{kindSlash, command.Name})
	}
	for _, api := range m.APIs {
		names = append(names, name{kindAPI, api.Name})
	}
	return names
}

// without returns a copy of the plugin that doesn't offer n.
func without(p *plugin.Plugin, n name) *plugin.Plugin {
	rest, m := *p, *p.Manifest
	m.Tools = slices.DeleteFunc(slices.Clone(m.Tools), func(t sdk.ToolSpec) bool { return n == name{kindTool, t.Name} })
	m.Slash = slices.DeleteFunc(slices.Clone(m.Slash), func(s sdk.SlashSpec) bool { return n == name{kindSlash, s.Name} })
	m.APIs = slices.DeleteFunc(slices.Clone(m.APIs), func(a sdk.API) bool { return n == name{kindAPI, a.Name} })
	rest.Manifest = &m
	return &rest
}

// claims gives each name to one plugin.
type claims struct {
	plugins []*plugin.Plugin
	takes   map[string][]Take
}

// add lets a plugin in. A name stays with its holder, unless the user agreed otherwise.
func (c *claims) add(p *plugin.Plugin, takes []Take) (notices []string) {
	for _, n := range namesOf(p.Manifest) {
		i := slices.IndexFunc(c.plugins, func(other *plugin.Plugin) bool { return slices.Contains(namesOf(other.Manifest), n) })
		if i < 0 {
			continue
		}
		holder := c.plugins[i]
		if slices.Contains(takes, Take{n, holder.Name}) {
			c.plugins[i] = without(holder, n)
			continue
		}
		if p = without(p, n); !slices.Contains(c.takes[holder.Name], Take{n, p.Name}) {
			notices = append(notices, fmt.Sprintf("The %s plugin's %s %s is left out, since %s has one too. `skep plugin update %[1]s` lets you choose.",
				p.Name, n.Kind, n.Name, holder.Name))
		}
	}
	if c.takes == nil {
		c.takes = map[string][]Take{}
	}
	c.plugins, c.takes[p.Name] = append(c.plugins, p), takes
	return notices
}

// takesOf returns the names that m shares with other plugins, on or off, unless those were allowed to take them from it.
func takesOf(m *sdk.Manifest, bundled []*plugin.Plugin, installed []*Entry) (takes []Take, err error) {
	others := map[*sdk.Manifest][]Take{}
	for _, p := range bundled {
		others[p.Manifest] = nil
	}
	for _, e := range installed {
		if e.Manifest != nil && e.Name != m.Name {
			others[e.Manifest] = e.Takes
		}
	}
	for _, n := range namesOf(m) {
		for other, theirs := range others {
			switch {
			case slices.ContainsFunc(namesOf(other), func(o name) bool { return o != n && o.Kind == n.Kind && strings.EqualFold(o.Name, n.Name) }):
				return nil, fmt.Errorf("its %s %s is too like one of the %s plugin's", n.Kind, n.Name, other.Name)
			case !slices.Contains(namesOf(other), n) || slices.Contains(theirs, Take{n, m.Name}):
			case n.Kind == kindAPI:
				return nil, fmt.Errorf("the %s plugin speaks the API %q, and no other may have its providers' requests", other.Name, n.Name)
			default:
				takes = append(takes, Take{n, other.Name})
			}
		}
	}
	slices.SortFunc(takes, func(a, b Take) int { return strings.Compare(a.String(), b.String()) })
	return takes, nil
}

// unknownTools returns the names in m's hooks that match no tool. An MCP server's tools aren't known until it runs.
func unknownTools(m *sdk.Manifest, bundled []*plugin.Plugin, installed []*Entry) (unknown []string) {
	tools := append([]sdk.ToolSpec{{Name: "recall"}}, m.Tools...)
	for _, p := range bundled {
		tools = append(tools, p.Tools...)
	}
	for _, e := range installed {
		tools = append(tools, cmp.Or(e.Manifest, m).Tools...)
	}
	for _, hook := range m.Hooks {
		for _, name := range hook.Tools {
			covered := func(tool sdk.ToolSpec) bool { return sdk.HookSpec{Tools: []string{name}}.Covers(tool.Name) }
			if !strings.HasPrefix(strings.ToLower(name), "mcp") && !slices.ContainsFunc(tools, covered) {
				unknown = append(unknown, name)
			}
		}
	}
	return unknown
}

// isOwn reports whether the host answers to the name itself.
func (n name) isOwn() bool {
	lower := strings.ToLower(n.Name)
	return n.Kind == kindTool && (lower == "recall" || strings.HasPrefix(lower, "mcp_")) ||
		n.Kind == kindSlash && slices.Contains([]string{"compact", "retry", "pin", "unpin"}, lower)
}

// ownNames mean something to the host or on the permission map, whichever plugins came with it.
var ownNames = []string{"skep", "host", "terminal", "user", "shell", "summary", "mcp"}

// reserved ignores case, as some file systems do.
func reserved(name string, bundled []*plugin.Plugin) bool {
	name = strings.ToLower(name)
	return slices.Contains(ownNames, name) || slices.ContainsFunc(bundled, func(p *plugin.Plugin) bool { return p.Name == name })
}
