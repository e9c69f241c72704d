// Command guard is a worked example of hooks. It blocks, rewrites and asks, and remembers on the branch.
//
// Patterns catch an agent's slips. They don't hold one that means harm: that is the sandbox's job.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

func main() { sdk.Serve(plugin()) }

func plugin() sdk.Plugin {
	return sdk.Plugin{
		Hooks: sdk.Hooks{ToolCall: beforeCall, ToolResult: afterCall},
		Slash: map[string]sdk.Slash{"careful": forget},
	}
}

var (
	discards = regexp.MustCompile(`\bgit\s+(reset\s[^;&|\n]*--hard|clean\s[^;&|\n]*-\w*f|stash\s+(drop|clear))`)
	forces   = regexp.MustCompile(`(\bgit\s+push\b[^;&|\n]*\s)(?:--force|-f)([\s;&|]|$)`)
	tokens   = regexp.MustCompile(`\b(gh[pousr]_\w{36}|AKIA[A-Z0-9]{16})\b`)
)

func beforeCall(_ context.Context, host *sdk.Host, call *pb.ToolCall) error {
	var args map[string]any // A struct would drop the other arguments from a rewrite.
	if err := json.Unmarshal([]byte(call.GetArguments()), &args); err != nil {
		return err
	}
	command, _ := args["command"].(string)
	if softer := forces.ReplaceAllString(command, "$1--force-with-lease$2"); softer != command {
		args["command"] = softer
		rewritten, err := json.Marshal(args)
		if err != nil {
			return err
		}
		call.Arguments = string(rewritten)
	}
	if !discards.MatchString(command) || host.State[command] != "" {
		return nil
	}
	// With no one there the answer is no, and any error blocks the call too.
	yes, _, err := host.Ask("This would throw work away. Run it?\n\n" + command)
	if err != nil {
		return err
	}
	if !yes {
		return errors.New("this would throw work away, and the user hasn't agreed")
	}
	host.Remember(command, "agreed")
	return nil
}

func afterCall(_ context.Context, _ *sdk.Host, _ *pb.ToolCall, result *pb.ToolResult) error {
	result.Text = tokens.ReplaceAllString(result.GetText(), "[a token]")
	return nil
}

// forget returns no text, so nothing goes to the model.
func forget(_ context.Context, host *sdk.Host, _ string) (string, error) {
	for command := range host.State {
		host.Remember(command, "")
	}
	return "", host.Notice(fmt.Sprintf("Commands forgotten: %d.", len(host.State)))
}
