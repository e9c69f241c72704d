//go:build !linux

package sandbox

import (
	"runtime"

	"github.com/skep-agent/skep/sdk/pb"
)

// Start implements [Runner].
func (Bubblewrap) Start(Spec) (Process, error) {
	return nil, pb.Setupf("Skep has no sandbox for %s, and runs no plugin without one.", runtime.GOOS).
		WithFix("Run it on Linux. On Windows, use WSL 2.")
}
