package mcp

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skep-agent/skep/sdk/pb"
)

// The sizes in tokens past which a server's words are cut.
const (
	maxDescription  = 1000
	maxInstructions = 600
)

const anyObject = `{"type":"object"}`

// tidy drops what has no name of its own, cuts long texts, and marks the schemas that are awkward.
func tidy(listing *pb.McpListing) {
	listing.Instructions = pb.Prefix(strings.TrimSpace(listing.GetInstructions()), maxInstructions)
	listing.Tools, listing.Prompts = named(listing.GetTools()), named(listing.GetPrompts())
	for _, tool := range listing.GetTools() {
		var compact bytes.Buffer
		if json.Compact(&compact, []byte(tool.GetParameters())) != nil || compact.String() == "null" {
			compact.Reset()
			compact.WriteString(anyObject)
		}
		tool.Description, tool.Parameters = pb.Prefix(tool.GetDescription(), maxDescription), compact.String()
		tool.Awkward = !plain(compact.Bytes())
	}
}

// named returns one item for each name, in order, so that a server that shuffles its list doesn't change the prompt.
func named[T interface{ GetName() string }](items []T) []T {
	items = slices.DeleteFunc(items, func(item T) bool { return item.GetName() == "" })
	slices.SortStableFunc(items, func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) })
	return slices.CompactFunc(items, func(a, b T) bool { return a.GetName() == b.GetName() })
}

// plain reports whether every vendor takes the schema, and a call can be checked against it.
func plain(text []byte) bool {
	var schema jsonschema.Schema
	w := schemaWalk{budget: 5000}
	if json.Unmarshal(text, &w.root) != nil || !w.plain(w.root) || json.Unmarshal(text, &schema) != nil {
		return false
	}
	resolved, err := schema.Resolve(nil)
	if err != nil || schema.Type != "" && schema.Type != "object" {
		return false
	}
	err = resolved.Validate(map[string]any{})
	return err == nil || !strings.Contains(err.Error(), "cannot validate version")
}

// A schemaWalk follows each reference. Its budget ends one that loops, or that grows out of all proportion.
type schemaWalk struct {
	root   map[string]any
	budget int
}

var (
	propertyName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`) })
	typeNames    = []string{"object", "array", "string", "number", "integer", "boolean", "null"}
)

func (w *schemaWalk) plain(schema any) bool {
	if w.budget--; w.budget < 0 {
		return false
	}
	if list, ok := schema.([]any); ok {
		return !slices.ContainsFunc(list, func(item any) bool { return !w.plain(item) })
	}
	keywords, _ := schema.(map[string]any)
	for keyword, value := range keywords {
		if !w.keyword(keyword, value) {
			return false
		}
	}
	return true
}

func (w *schemaWalk) keyword(keyword string, value any) bool {
	switch keyword {
	case "$id", "$anchor", "$dynamicRef":
		return false
	case "default", "const", "enum", "examples":
		return true
	case "type":
		name, single := value.(string)
		return !single || slices.Contains(typeNames, name)
	case "$ref":
		target := w.find(value)
		return target != nil && w.plain(target)
	case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
		schemas, _ := value.(map[string]any)
		for name, schema := range schemas {
			if keyword == "properties" && !propertyName().MatchString(name) || !w.plain(schema) {
				return false
			}
		}
		return true
	}
	return w.plain(value)
}

// find returns what a reference leads to, if that is a plain path of keys in the same schema.
func (w *schemaWalk) find(ref any) (target any) {
	text, _ := ref.(string)
	path, local := strings.CutPrefix(text, "#/")
	if !local || strings.ContainsAny(path, "~%") {
		return nil
	}
	target = w.root
	for key := range strings.SplitSeq(path, "/") {
		object, _ := target.(map[string]any)
		target = object[key]
	}
	return target
}
