//go:build !linux && !darwin

package sandbox

import (
	"context"
	"runtime"

	"github.com/skep-agent/skep/sdk/pb"
)

var errNoRunner = pb.Setupf("Skep has no sandbox for %s, and runs no plugin without one.", runtime.GOOS).
	WithFix("Run it on Linux or macOS. On Windows, use WSL 2.")

func native(context.Context, string, string) (r Runner, fallback, err error) {
	return nil, nil, errNoRunner
}

// Start implements [Runner].
func (Unconfined) Start(Spec) (Process, error) { return nil, errNoRunner }
