package settings

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/skep-agent/skep/sdk/pb"
)

// check returns what a settings file says, or its first mistake. It walks the file itself,
// since encoding/json passes over a repeated key and a wrong letter case.
func (f *File) check(in layer) ([]Value, error) {
	c := checker{File: f}
	if f.tree.Value != nil {
		if err := c.value(f.tree, &top, nil, in); err != nil {
			return nil, err
		}
	}
	return c.values, nil
}

type checker struct {
	*File
	values []Value
}

func (c *checker) value(node hujson.Value, k *key, path []string, in layer) *pb.Error {
	if object, ok := node.Value.(*hujson.Object); ok && (k.kind == "object" || k.kind == "") {
		return c.object(object, k, path, in)
	}
	if node.Value.Kind() == 'n' && path != nil {
		return nil // null says nothing.
	}
	value, ok := k.read(node.Value)
	if ok || k.kind == "" && value != nil {
		if k.set != nil && value != "" {
			c.values = append(c.values, Value{path, value, c.path, k, in})
		}
		return nil
	}
	name, fix := "the file", "Change the value."
	if path != nil {
		name = strconv.Quote(strings.Join(path, "."))
	}
	if word, ok := value.(string); ok {
		if nearest := Nearest(word, k.words); nearest != "" {
			fix = fmt.Sprintf("Did you mean %q?", nearest)
		} else if _, ok := k.read(hujson.Literal(word)); ok {
			fix = "Take off the quotes."
		}
	}
	return c.errorAt(node.StartOffset, "%s must be %s", name, k.wants()).WithFix("%s", fix)
}

func (c *checker) object(object *hujson.Object, k *key, path []string, in layer) *pb.Error {
	seen := map[string]int{}
	for _, member := range object.Members {
		name, offset := member.Name.Value.(hujson.Literal).String(), member.Name.StartOffset
		at := append(slices.Clip(path), name)
		if first, twice := seen[name]; twice {
			return c.errorAt(offset, "%q is set on line %d too", strings.Join(at, "."), c.line(first)).WithFix("Make the two into one.")
		}
		seen[name] = offset

		child, childIn := k.each, in
		if i := slices.IndexFunc(k.keys, func(known key) bool { return known.name == name }); i >= 0 {
			child = &k.keys[i]
		} else if k.kind == "" {
			child = k
		} else if child != nil {
			childIn = cmp.Or(child.in, in)
		}
		switch {
		case child == nil: // A misspelt restriction would otherwise not hold.
			return c.errorAt(offset, "there is no setting %q", strings.Join(at, ".")).WithFix("%s", k.suggest(name, in))
		case child.in != 0 && child.in&childIn == 0:
			return c.errorAt(offset, "%q can't be set here", strings.Join(at, ".")).WithFix("It belongs in %s.", child.in.home())
		case k.name == projectsKey && !filepath.IsAbs(name) && !strings.HasPrefix(name, "~/"):
			return c.errorAt(offset, "%q is not a project's whole path", name).WithFix("Start it with / or ~/.")
		}
		if err := c.value(member.Value, child, at, childIn); err != nil {
			return err
		}
	}
	return nil
}

func (in layer) home() string {
	switch in {
	case inProject:
		return "a project's " + ProjectFile
	case perProject:
		return `your own settings.json, under "projects" and the project's path`
	case inProject | perProject:
		return inProject.home() + ", or " + perProject.home()
	case usersOnly:
		return `your own settings.json, for all projects or under "projects" for one`
	}
	return "your own settings.json, at the top"
}

// suggest says what to write in place of a name that the object k doesn't have.
func (k key) suggest(name string, in layer) string {
	var here []string
	for _, child := range k.keysIn(in) {
		here = append(here, child.name)
	}
	if nearest := Nearest(name, here); nearest != "" {
		return fmt.Sprintf("Did you mean %q?", nearest)
	}
	for _, child := range k.keys {
		if Nearest(name, []string{child.name}) != "" {
			return fmt.Sprintf("Did you mean %q? It belongs in %s.", child.name, child.in.home())
		}
	}
	for _, child := range k.keysIn(in) {
		var inner []string
		for _, grandchild := range child.keysIn(in) {
			inner = append(inner, grandchild.name)
		}
		if nearest := Nearest(strings.TrimPrefix(name, child.name+"."), inner); nearest != "" {
			return fmt.Sprintf("Did you mean %q: {%q: …}?", child.name, nearest)
		}
	}
	return "The keys here are " + strings.Join(slices.DeleteFunc(here, func(name string) bool { return name == "$schema" }), ", ") + "."
}

// read returns a value that is no object, and whether k takes it.
func (k key) read(node hujson.ValueTrimmed) (any, bool) {
	switch node := node.(type) {
	case *hujson.Array:
		list := []string{}
		for _, element := range node.Elements {
			if element.Value.Kind() != '"' {
				return nil, false
			}
			list = append(list, element.Value.(hujson.Literal).String())
		}
		return list, k.kind == "array"
	case hujson.Literal:
		switch node.Kind() {
		case '"':
			return node.String(), k.kind == "string" && (k.words == nil || slices.Contains(k.words, node.String()))
		case 't', 'f':
			return node.Bool(), k.kind == "boolean" && node.IsValid()
		case '0':
			n, err := strconv.ParseFloat(string(node), 64)
			return n, err == nil && k.min <= n && n <= k.max && (k.kind == "number" || k.kind == "integer" && n == math.Trunc(n))
		}
	}
	return nil, false
}

func (k key) wants() string {
	switch {
	case k.words != nil:
		return "one of " + strings.Join(k.words, ", ")
	case k.kind == "integer":
		return fmt.Sprintf("a whole number from %.0f to %.0f", k.min, k.max)
	case k.kind == "number":
		return fmt.Sprintf("a number from %.10g to %.10g", k.min, k.max)
	}
	return map[string]string{
		"string": "text in double quotes", "boolean": "true or false", "array": `a list of texts, such as ["a", "b"]`, "object": "an object in { }",
		"": "text, a number, true, false, a list of texts or an object",
	}[k.kind]
}
