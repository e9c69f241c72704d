package api

import (
	"fmt"
	"strings"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/sdk"
)

const (
	toolCalls = "tool calls"
	runs      = "runs and branches"
)

// hookReaches is what each hook is shown, and what it can do with that.
var hookReaches = map[sdk.Event]struct{ name, detail string }{
	sdk.OnContext:    {conversation, "all of it, and it can change what the model is shown"},
	sdk.OnInput:      {"your messages", "which it can change or stop"},
	sdk.OnToolCall:   {toolCalls, "which it can change or block"},
	sdk.OnToolResult: {toolCalls, "with their results, which it can change or withhold"},
	sdk.OnRunStart:   {runs, "as each run starts, when it can add to the model's instructions"},
	sdk.OnRunEnd:     {runs, "as each run ends"},
	sdk.OnBranch:     {runs, "as you move in a session's tree"},
}

// handed lists what the host shows a plugin, or does for it.
func handed(m *sdk.Manifest) (reaches []*apipb.Reach) {
	add := func(has bool, name, detail string) {
		if has {
			reaches = append(reaches, &apipb.Reach{Name: name, Detail: detail})
		}
	}
	add(m.Strategy, conversation, "in a project that chooses it")
	for _, hook := range m.Hooks {
		reach := hookReaches[hook.On]
		if len(hook.Tools) > 0 {
			reach.detail += fmt.Sprintf(" (only %s)", strings.Join(hook.Tools, ", "))
		}
		add(true, reach.name, reach.detail)
	}
	asked := m.Permissions
	add(asked.Model, "your model", "which answers it at your cost")
	add(asked.Turns, "turns of the agent", "with all the agent's tools, and it reads the replies")
	add(asked.State, "a place for notes", "which follow a session's branch")
	add(asked.Notices, "a way to show notices", "and a status")
	add(asked.Questions, "a way to ask you", "with a form that names it")
	return reaches
}
