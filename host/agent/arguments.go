package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// check returns a call's arguments in a form that passes the tool's schema.
func (t *Tool) check(arguments string) (string, error) {
	t.compile.Do(func() {
		var schema jsonschema.Schema
		if t.schemaErr = json.Unmarshal([]byte(t.Spec.GetParameters()), &schema); t.schemaErr == nil {
			t.schema, t.schemaErr = schema.Resolve(nil)
		}
	})
	if t.schemaErr != nil {
		return "", fmt.Errorf("the %s plugin's schema for this tool is invalid: %w", t.Plugin, t.schemaErr)
	}
	arguments = cmp.Or(strings.TrimSpace(arguments), "{}")
	var value any
	if err := json.Unmarshal([]byte(arguments), &value); err != nil {
		return "", fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	if t.schema.Validate(value) != nil {
		value = coerce(value, t.schema.Schema())
		if err := t.schema.Validate(value); err != nil {
			return "", fmt.Errorf("the arguments don't fit the tool's schema: %.500s", strings.TrimPrefix(err.Error(), "validating root: "))
		}
		mended, err := json.Marshal(value)
		if err != nil {
			return "", err
		}
		arguments = string(mended)
	}
	return arguments, checkNames(value, t.schema.Schema())
}

// checkNames refuses a key that is a known one in another case. Go's decoder
// would take it for that one, unchecked, while the user is shown the other.
func checkNames(value any, schema *jsonschema.Schema) error {
	if schema == nil {
		return nil
	}
	var errs []error
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			errs = append(errs, checkNames(item, schema.Items))
		}
	case map[string]any:
		for name, field := range value {
			for known := range schema.Properties {
				if schema.Properties[name] == nil && strings.EqualFold(name, known) {
					return fmt.Errorf("the argument %q is spelt %q", name, known)
				}
			}
			errs = append(errs, checkNames(field, schema.Properties[name]))
		}
	}
	return cmp.Or(errs...)
}

// coerce mends the slips whose meaning is plain: JSON inside a string, one
// item in place of a list, and null for an argument that may be left out.
func coerce(value any, schema *jsonschema.Schema) any {
	if schema == nil || schema.Type == "" || schema.Type == "string" {
		return value
	}
	if text, ok := value.(string); ok {
		var inner any
		if json.Unmarshal([]byte(text), &inner) == nil {
			value = inner
		}
	}
	if _, ok := value.(map[string]any); ok && schema.Type == "array" {
		value = []any{value}
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = coerce(item, schema.Items)
		}
	case map[string]any:
		for name, field := range value {
			if field == nil && !slices.Contains(schema.Required, name) {
				delete(value, name)
			} else {
				value[name] = coerce(field, schema.Properties[name])
			}
		}
	}
	return value
}
