//go:build !linux

package sandbox

import (
	"context"
	"runtime"

	"github.com/skep-agent/skep/sdk/pb"
)

func native(context.Context, string, string) (r Runner, fallback, err error) {
	return nil, nil, pb.Setupf("Skep has no sandbox for %s, and runs no plugin without one.", runtime.GOOS).
		WithFix("Run it on Linux or macOS. On Windows, use WSL 2.")
}
