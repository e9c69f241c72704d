package sdk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// checkReferences refuses a schema whose references loop with no argument between, or multiply.
// Checking a call against one would overflow the host's stack, or never end.
func checkReferences(parameters []byte) error {
	if !bytes.ContainsAny(parameters, `$\`) {
		return nil
	}
	r := references{left: 100_000}
	if err := json.Unmarshal(parameters, &r.root); err != nil {
		return err
	}
	delete(r.root, "$id")
	return r.visit(r.root)
}

type references struct {
	root map[string]any
	left int
}

// visit expands each schema within a value.
func (r *references) visit(value any) error {
	children, _ := value.([]any)
	if schema, ok := value.(map[string]any); ok {
		if err := r.expand(schema, 0); err != nil {
			return err
		}
		children = slices.Collect(maps.Values(schema))
	}
	for _, child := range children {
		if err := r.visit(child); err != nil {
			return err
		}
	}
	return nil
}

// expand follows the keywords that apply another schema to the same argument.
func (r *references) expand(value any, depth int) error {
	if r.left--; r.left < 0 || depth > 100 {
		return errors.New("its references go round in a loop, or are too many")
	}
	next, _ := value.([]any)
	schema, _ := value.(map[string]any)
	for keyword, value := range schema {
		text, isText := value.(string)
		// The validator's decoder takes a keyword in any case.
		is := func(names ...string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, keyword) })
		}
		switch {
		case isText && is("$id", "$dynamicRef"):
			return fmt.Errorf("it has %s, and Skep follows only a plain $ref", keyword)
		case isText && is("$ref"):
			target := r.find(text)
			if target == nil {
				return fmt.Errorf(`its $ref %.100q must lead to a part of it, as "#/$defs/NAME" does`, text)
			}
			next = append(next, target)
		case is("allOf", "anyOf", "oneOf", "not", "if", "then", "else"):
			next = append(next, value)
		case is("dependentSchemas", "dependencies"):
			schemas, _ := value.(map[string]any)
			next = slices.AppendSeq(next, maps.Values(schemas))
		}
	}
	for _, value := range next {
		if err := r.expand(value, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// find returns what a path of plain keys leads to, or nil.
func (r *references) find(ref string) (target any) {
	keys := strings.Split(ref, "/")
	if keys[0] != "#" || strings.ContainsAny(ref, "~%") {
		return nil
	}
	target = r.root
	for _, key := range keys[1:] {
		object, _ := target.(map[string]any)
		for other := range object {
			if other != key && strings.EqualFold(other, key) {
				return nil // The validator might take either.
			}
		}
		target = object[key]
	}
	return target
}
