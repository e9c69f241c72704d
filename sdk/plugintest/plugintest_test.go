package plugintest_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/plugintest"
)

type recorder struct {
	testing.TB
	errors strings.Builder
}

func (r *recorder) Errorf(format string, args ...any) { fmt.Fprintf(&r.errors, format+"\n", args...) }

func TestCheckFailsWhereTheCodeAndTheManifestDiffer(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile(sdk.ManifestFile, []byte("\ufeff"+`{"name":"p","command":["p"],"hooks":[{"on":"toolResult"}]}`), 0o644); err != nil {
		t.Fatal(err)
	}
	r := &recorder{TB: t}
	plugintest.Serve(r, func() sdk.Plugin {
		return sdk.Plugin{Hooks: sdk.Hooks{ToolCall: func(context.Context, *sdk.Host, *pb.ToolCall) error { return nil }}}
	}).Check()
	for _, want := range []string{"doesn't list the hook on toolCall", "hook toolResult gives an outcome that the host can use: the manifest lists this"} {
		if !strings.Contains(r.errors.String(), want) {
			t.Errorf("got %q, want %q in it", r.errors.String(), want)
		}
	}
}
