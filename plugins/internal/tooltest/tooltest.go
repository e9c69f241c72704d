// Package tooltest calls a plugin's tools in tests, over gRPC as the host does.
package tooltest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/plugintest"
)

// Args are a call's arguments.
type Args = map[string]any

// A Client calls one plugin, and remembers for it as the host does.
type Client struct {
	t     testing.TB
	tools pb.ToolServiceClient
	// State is what results have asked to have remembered. Another client takes it over after a restart.
	State map[string]string
	// Private makes the calls those of a user who keeps them from the model.
	Private bool
}

// Serve serves p on a unix socket until the test ends.
func Serve(t testing.TB, p sdk.Plugin) *Client {
	t.Helper()
	return &Client{t: t, tools: pb.NewToolServiceClient(plugintest.Dial(t, p.Register)), State: map[string]string{}}
}

// Stream makes a call, and hands its live output to show. The result has its whole text.
func (c *Client) Stream(ctx context.Context, tool string, args Args, show func(string)) (*pb.ToolResult, error) {
	arguments, err := json.Marshal(args)
	if err != nil {
		return nil, err
	}
	stream, err := c.tools.Call(ctx)
	if err == nil {
		err = stream.Send(&pb.CallRequest{Call: &pb.ToolCall{Name: tool, Arguments: string(arguments)}, State: c.State, Private: c.Private})
	}
	var text strings.Builder
	for err == nil {
		var response *pb.CallResponse
		if response, err = stream.Recv(); response.GetResult() != nil {
			result := response.GetResult()
			result.Text = text.String() + result.GetText()
			maps.Copy(c.State, result.GetState())
			return result, nil
		}
		if text.WriteString(response.GetText()); response.GetOutput() != "" {
			show(response.GetOutput())
		}
	}
	return nil, err
}

// Call makes a call that may succeed or fail.
func (c *Client) Call(tool string, args Args) *pb.ToolResult {
	c.t.Helper()
	result, err := c.Stream(c.t.Context(), tool, args, func(string) {})
	Must(c.t, err)
	return result
}

// OK makes a call that must succeed, and returns its text.
func (c *Client) OK(tool string, args Args) string {
	c.t.Helper()
	result := c.Call(tool, args)
	if result.GetIsError() {
		c.t.Fatalf("%s failed: %s", tool, result.GetText())
	}
	return result.GetText()
}

// Fails makes a call that must fail, with want in its text.
func (c *Client) Fails(tool string, args Args, want string) {
	c.t.Helper()
	if result := c.Call(tool, args); !result.GetIsError() || !strings.Contains(result.GetText(), want) {
		c.t.Errorf("%s %.200v gave %.500v, want an error with %q", tool, args, result, want)
	}
}

// Schemas checks that the manifest in the working directory lists p's tools, and returns their schemas.
func Schemas(t testing.TB, p sdk.Plugin) map[string]*jsonschema.Resolved {
	t.Helper()
	data, err := os.ReadFile(sdk.ManifestFile)
	Must(t, err)
	manifest, err := sdk.ParseManifest(data)
	Must(t, err)
	schemas := map[string]*jsonschema.Resolved{}
	for _, tool := range manifest.Tools {
		var schema jsonschema.Schema
		Must(t, json.Unmarshal(tool.Parameters, &schema))
		schemas[tool.Name], err = schema.Resolve(nil)
		Must(t, err)
	}
	if listed, served := slices.Sorted(maps.Keys(schemas)), slices.Sorted(maps.Keys(p.Tools)); !slices.Equal(listed, served) {
		t.Errorf("the manifest lists %v, but the plugin has %v", listed, served)
	}
	return schemas
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %.2000q\nwant %.2000q", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// Contains fails the test unless text has want in it.
func Contains(t testing.TB, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%.2000q lacks %q", text, want)
	}
}

// Await returns once done is true. The test binary's own timeout is the only limit.
func Await(done func() bool) {
	for !done() {
		time.Sleep(5 * time.Millisecond)
	}
}

// Allocated returns how many bytes the process allocates while f runs.
func Allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
