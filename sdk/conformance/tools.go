package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skep-agent/skep/sdk"
)

// callTime is how long a call may work before it is stopped. A tool has no limit, so that is no failure.
const callTime = 5 * time.Second

func (c *Client) toolChecks() (checks []check) {
	for _, tool := range c.Manifest.Tools {
		subject := "tool " + tool.Name
		schema, err := schemaOf(tool)
		checks = append(checks, check{subject, "is described as models need", func(context.Context) error { return err }})
		if schema == nil {
			continue
		}
		call := func(ctx context.Context, whole bool, wait time.Duration, answer answer) error {
			arguments, err := sample(schema, whole)
			if err != nil {
				return err
			}
			ctx, stop := context.WithTimeout(ctx, min(wait, cmp.Or(c.Patience, wait)))
			defer stop()
			if _, err := c.call(ctx, tool.Name, arguments, answer); err != nil {
				return fmt.Errorf("given %.300s, %w", arguments, err)
			}
			return nil
		}
		checks = append(checks,
			check{subject, "answers with only its required arguments", func(ctx context.Context) error { return call(ctx, false, callTime, c.Answer) }},
			check{subject, "answers with every argument", func(ctx context.Context) error { return call(ctx, true, callTime, c.Answer) }},
			check{subject, "answers when host calls fail", func(ctx context.Context) error { return call(ctx, false, callTime, failing) }},
			check{subject, "ends when it is stopped", func(ctx context.Context) error { return call(ctx, false, 0, c.Answer) }})
		if tool.ReadOnly {
			checks = append(checks, check{subject, "takes calls side by side", func(ctx context.Context) error {
				var calls sync.WaitGroup
				errs := make([]error, 8)
				for i := range errs {
					calls.Go(func() { errs[i] = call(ctx, false, callTime, nil) })
				}
				calls.Wait()
				return cmp.Or(errs...)
			}})
		}
	}
	return checks
}

// schemaOf returns what is wrong with a tool's entry in the manifest, and its schema if that can be used.
func schemaOf(tool sdk.ToolSpec) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	var resolved *jsonschema.Resolved
	err := json.Unmarshal(tool.Parameters, &schema)
	if err == nil {
		resolved, err = schema.Resolve(nil)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("its parameters are no JSON Schema: %w", err)
	case schema.Type != "object":
		return nil, errors.New(`its parameters need "type": "object", or vendors refuse the whole request`)
	case strings.TrimSpace(tool.Description) == "":
		return resolved, errors.New("it has no description, so a model can't tell when to call it")
	}
	return resolved, nil
}
