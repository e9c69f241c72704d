// Command starter is a Skep plugin with one hook. Only the hooks that manifest.json lists are run.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

func main() { sdk.Serve(plugin()) }

func plugin() sdk.Plugin { return sdk.Plugin{Hooks: sdk.Hooks{ToolCall: beforeCall}} }

// beforeCall blocks a call with an error, which the model reads. To rewrite one, set call.Arguments.
func beforeCall(_ context.Context, _ *sdk.Host, call *pb.ToolCall) error {
	var args struct{ Command string }
	if err := json.Unmarshal([]byte(call.GetArguments()), &args); err != nil {
		return err
	}
	if strings.Contains(args.Command, "--no-verify") {
		return errors.New("git's hooks must run, so mend what they complain of")
	}
	return nil
}
