package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/skep-agent/skep/sdk/pb"
)

// A property is one value that a server asks of the user.
type property struct {
	Type, Title, Description string
	Default                  any
	Enum                     []any
	EnumNames                []string
	OneOf, AnyOf             []struct {
		Const any
		Title string
	}
	Items *property
}

// Elicit puts the server's question to the user, as part of the call that it serves.
func (c *connection) Elicit(ctx context.Context, req protocol.ElicitationRequest) (*protocol.ElicitationResult, error) {
	answer := new(protocol.ElicitationResult)
	answer.Action = protocol.ElicitationResponseActionCancel
	asker := c.asker(ctx)
	if asker == nil {
		return answer, nil
	}
	var schema struct {
		Properties map[string]*property
		Required   []string
	}
	text, _ := json.Marshal(req.Params.RequestedSchema) // It came as JSON.
	if err := json.Unmarshal(text, &schema); err != nil {
		return nil, err
	}
	maps.DeleteFunc(schema.Properties, func(_ string, p *property) bool { return p == nil })
	// The order in which they were written is lost by now, but for that of the required ones.
	var fields []*pb.Field
	for _, name := range slices.Concat(schema.Required, slices.Sorted(maps.Keys(schema.Properties))) {
		if p := schema.Properties[name]; p != nil && !slices.ContainsFunc(fields, func(f *pb.Field) bool { return f.GetName() == name }) {
			fields = append(fields, p.field(name, slices.Contains(schema.Required, name)))
		}
	}
	yes, values, err := asker.call.Ask(req.Params.Message, fields...)
	if answer.Action = protocol.ElicitationResponseActionDecline; !yes {
		return answer, err
	}
	given := map[string]any{}
	for name, value := range values {
		if p := schema.Properties[name]; p != nil {
			given[name] = p.value(value)
		}
	}
	answer.Action, answer.Content = protocol.ElicitationResponseActionAccept, given
	return answer, nil
}

// asker returns the call that a question belongs to. Over stdio nothing says, so it takes the latest.
func (c *connection) asker(ctx context.Context) *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p, ok := ctx.Value(requestKey{}).(*request); ok && slices.Contains(c.running, p) {
		return p
	}
	if len(c.running) == 0 {
		return nil
	}
	return c.running[len(c.running)-1]
}

// choices returns what the user reads for each choice, and what the server gets for it.
func (p *property) choices() (titles []string, values []any) {
	for i, value := range p.Enum {
		title := spell(value)
		if i < len(p.EnumNames) {
			title = p.EnumNames[i]
		}
		titles, values = append(titles, title), append(values, value)
	}
	for _, choice := range slices.Concat(p.OneOf, p.AnyOf) {
		titles, values = append(titles, cmp.Or(choice.Title, spell(choice.Const))), append(values, choice.Const)
	}
	return titles, values
}

func spell(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// title returns what the user reads for a value.
func (p *property) title(value any) string {
	titles, values := p.choices()
	if i := slices.IndexFunc(values, func(v any) bool { return spell(v) == spell(value) }); i >= 0 {
		return titles[i]
	}
	return spell(value)
}

var fieldKinds = map[string]pb.FieldKind{
	"number": pb.FieldKind_FIELD_KIND_NUMBER, "integer": pb.FieldKind_FIELD_KIND_INTEGER, "boolean": pb.FieldKind_FIELD_KIND_BOOLEAN,
}

func (p *property) field(name string, required bool) *pb.Field {
	field := &pb.Field{Name: name, Title: p.Title, Description: p.Description, Required: required, Initial: p.title(p.Default)}
	if field.Options, _ = p.choices(); field.Options == nil {
		field.Kind = fieldKinds[p.Type]
	}
	if p.Items != nil {
		titles, _ := p.Items.choices()
		field.Description = strings.TrimSpace(p.Description + " (Any of these, with commas between: " + strings.Join(titles, ", ") + ".)")
		defaults, _ := p.Default.([]any)
		initial := make([]string, len(defaults))
		for i, value := range defaults {
			initial[i] = p.Items.title(value)
		}
		field.Initial = strings.Join(initial, ", ")
	}
	return field
}

// value returns what the server gets for what the user gave, which the host has checked.
func (p *property) value(given string) any {
	if p.Items != nil {
		var items []any
		for item := range strings.SplitSeq(given, ",") {
			items = append(items, p.Items.value(strings.TrimSpace(item)))
		}
		return items
	}
	if titles, values := p.choices(); slices.Contains(titles, given) {
		return values[slices.Index(titles, given)]
	}
	switch fieldKinds[p.Type] {
	case pb.FieldKind_FIELD_KIND_BOOLEAN:
		return given == "true"
	case pb.FieldKind_FIELD_KIND_INTEGER:
		number, _ := strconv.ParseInt(given, 10, 64)
		return number
	case pb.FieldKind_FIELD_KIND_NUMBER:
		number, _ := strconv.ParseFloat(given, 64)
		return number
	}
	return given
}
