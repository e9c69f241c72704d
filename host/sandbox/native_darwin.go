package sandbox

import (
	"context"
	"os"

	"github.com/skep-agent/skep/sdk/pb"
)

func native(_ context.Context, _, init string) (r Runner, fallback, err error) {
	if _, err := os.Stat(sandboxExec); err != nil {
		return nil, nil, pb.Setupf("There is no sandbox, and Skep runs no plugin without one: %v.", err).
			WithFix("It comes with macOS. Without it, run Skep in a Linux virtual machine.")
	}
	return Seatbelt{Init: init}, nil, nil
}
