package conformance

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// sample returns arguments that pass a schema: the fewest and plainest, or with whole, all of them.
func sample(schema *jsonschema.Resolved, whole bool) (string, error) {
	s := &sampler{root: schema.Schema(), whole: whole, left: 1000}
	text, err := json.Marshal(s.value(s.root, 0))
	var value any
	if err != nil || json.Unmarshal(text, &value) != nil || schema.Validate(value) != nil {
		return "", skip(`no arguments could be made up that pass its schema. Give that "examples"`)
	}
	return string(text), nil
}

type sampler struct {
	root  *jsonschema.Schema
	whole bool
	// left is how many more values may be made, since a schema may refer to itself.
	left int
}

// maxDepth is where a sample stops taking in what it may leave out.
const maxDepth = 4

func (s *sampler) value(schema *jsonschema.Schema, depth int) any {
	if s.left--; s.left < 0 {
		return nil
	}
	whole := s.whole && depth < maxDepth
	switch {
	case schema == nil:
		return "example"
	case schema.Const != nil:
		return *schema.Const
	case len(schema.Examples) > 0:
		return pick(schema.Examples, whole)
	case len(schema.Enum) > 0:
		return pick(schema.Enum, whole)
	case schema.Ref != "":
		return s.value(s.root.Defs[strings.TrimPrefix(schema.Ref, "#/$defs/")], depth+1)
	case schema.Type == "" && len(schema.AnyOf)+len(schema.OneOf) > 0:
		return s.value(slices.Concat(schema.AnyOf, schema.OneOf)[0], depth+1)
	}
	is := func(kind string) bool { return schema.Type == kind || slices.Contains(schema.Types, kind) }
	switch {
	case is("object"):
		object := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
			if whole || slices.Contains(schema.Required, name) {
				object[name] = s.value(schema.Properties[name], depth+1)
			}
		}
		return object
	case is("array"):
		items := []any{}
		for s.left > 0 && (len(items) < least(schema.MinItems) || whole && len(items) == 0) {
			items = append(items, s.value(schema.Items, depth+1))
		}
		return items
	case is("integer"), is("number"):
		return number(schema)
	case is("boolean"):
		return whole
	}
	text := pick([]string{"example", `a "naïve" one`}, whole)
	return text + strings.Repeat("x", min(max(0, least(schema.MinLength)-len([]rune(text))), 1000))
}

func pick[T any](from []T, last bool) T {
	if last {
		return from[len(from)-1]
	}
	return from[0]
}

func least(bound *int) int {
	if bound == nil {
		return 0
	}
	return *bound
}

func number(schema *jsonschema.Schema) float64 {
	n := 1.0
	if schema.Minimum != nil {
		n = max(n, *schema.Minimum)
	}
	if schema.ExclusiveMinimum != nil {
		n = max(n, *schema.ExclusiveMinimum+1)
	}
	if schema.Maximum != nil {
		n = min(n, *schema.Maximum)
	}
	return n
}
