// Command starter is a Skep plugin with one tool. manifest.json describes that to the model, and says what the plugin may reach.
package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/skep-agent/skep/sdk"
)

func main() { sdk.Serve(plugin()) }

func plugin() sdk.Plugin {
	return sdk.Plugin{Tools: map[string]sdk.Tool{"starter": sdk.Text(count)}}
}

// args have passed the manifest's schema.
type args struct {
	Path string `json:"path"`
}

// count runs in the project's folder. The model sees its text, or its error.
func count(_ context.Context, _ *sdk.Call, args args) (string, error) {
	data, err := os.ReadFile(args.Path)
	if err != nil {
		return "", err
	}
	lines, words := 0, 0
	for line := range strings.Lines(string(data)) {
		lines++
		words += len(strings.Fields(line))
	}
	return fmt.Sprintf("lines: %d, words: %d", lines, words), nil
}
