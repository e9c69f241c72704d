package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/skep-agent/skep/host/mcp"
	"github.com/skep-agent/skep/sdk/pb"
)

// fill puts a plugin's form. All of the plugin's words are behind a bar, and none is on the line that takes the answer.
func (t *terminal) fill(ctx context.Context, q *pb.Question) (pb.Choice, map[string]string) {
	asker := printable(oneLine(askerOf(q)))
	fmt.Fprintf(t, "\nThe %s asks this. Your answer goes to it, and grants nothing.\n%s\n", asker, quoted(q.GetText()))
	lead := "Your answer:"
	if len(q.GetFields()) > 0 {
		lead = "Fill in its form?"
	}
	if answer, _ := t.prompt(ctx, lead+" [y/N]"); answer != "y" && answer != "yes" {
		return pb.Choice_CHOICE_NO, nil
	}
	values := map[string]string{}
	for _, field := range q.GetFields() {
		value, ok := t.value(ctx, asker, field)
		if !ok {
			return pb.Choice_CHOICE_NO, nil
		}
		values[field.GetName()] = value
	}
	return pb.Choice_CHOICE_ONCE, values
}

func askerOf(q *pb.Question) string {
	if server, ok := strings.CutPrefix(q.GetPlugin(), mcp.PluginName+":"); ok {
		return "MCP server " + server
	}
	return q.GetPlugin() + " plugin"
}

// value asks for one field until the answer suits it, and reports false if there will be none.
func (t *terminal) value(ctx context.Context, asker string, field *pb.Field) (string, bool) {
	lines := []string{strings.TrimSpace(field.Label() + "\n" + field.GetDescription())}
	for i, option := range field.GetOptions() {
		lines = append(lines, fmt.Sprintf("%3d  %s", i+1, option))
	}
	if field.GetKind() == pb.FieldKind_FIELD_KIND_BOOLEAN {
		lines = append(lines, "yes or no")
	}
	if field.GetInitial() != "" {
		lines = append(lines, "Enter gives "+field.GetInitial())
	}
	fmt.Fprintln(t, quoted(strings.Join(lines, "\n")))
	for {
		typed, ok := t.line(ctx, "To the "+asker+":")
		value := meant(field, typed)
		need := field.Lacks(value)
		if !ok || need == "" || value == "" && !field.GetRequired() {
			return value, ok
		}
		fmt.Fprintln(t, quoted("It needs "+need+"."))
	}
}

// meant returns the value for which the user typed nothing, an option's number, or a yes or a no.
func meant(field *pb.Field, typed string) string {
	options, truth := field.GetOptions(), map[string]string{"y": "true", "yes": "true", "n": "false", "no": "false"}[strings.ToLower(typed)]
	switch n, _ := strconv.Atoi(typed); {
	case typed == "":
		return field.GetInitial()
	case n >= 1 && n <= len(options) && !slices.Contains(options, typed):
		return options[n-1]
	case field.GetKind() == pb.FieldKind_FIELD_KIND_BOOLEAN && truth != "":
		return truth
	}
	return typed
}
