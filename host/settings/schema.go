package settings

import (
	"cmp"
	"encoding/json"
)

// Schema returns the JSON Schema of the user's settings.json, or of a project's.
func Schema(project bool) []byte {
	in, title := general, "Skep's settings"
	if project {
		in, title = inProject, "Skep's settings for a project"
	}
	schema := top.schema(in)
	schema["$schema"], schema["title"] = "http://json-schema.org/draft-07/schema#", title
	schema["allowComments"], schema["allowTrailingCommas"] = true, true // for VS Code
	text, _ := json.MarshalIndent(schema, "", "  ")
	return append(text, '\n')
}

func (k key) schema(in layer) map[string]any {
	if k.kind == "" {
		return map[string]any{}
	}
	schema := map[string]any{"type": k.kind}
	if k.about != "" {
		schema["description"] = k.about
	}
	if k.usual != nil {
		schema["default"] = k.usual
	}
	switch {
	case k.words != nil:
		schema["enum"] = k.words
	case k.max > 0:
		schema["minimum"], schema["maximum"] = k.min, k.max
	case k.kind == "array":
		schema["items"] = map[string]any{"type": "string"}
	case k.each != nil:
		schema["additionalProperties"] = k.each.schema(cmp.Or(k.each.in, in))
	case k.keys != nil:
		properties := map[string]any{}
		for _, child := range k.keysIn(in) {
			properties[child.name] = child.schema(in)
		}
		schema["properties"], schema["additionalProperties"] = properties, false
	}
	return schema
}
