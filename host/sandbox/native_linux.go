package sandbox

import (
	"context"
	"errors"

	"github.com/skep-agent/skep/sdk/pb"
)

func native(ctx context.Context, bwrap, init string) (r Runner, fallback, err error) {
	why := pb.Setupf("bubblewrap isn't installed.").WithFix("Install the bubblewrap package, for example with `sudo apt install bubblewrap`.")
	if bwrap != "" {
		best := Bubblewrap{Program: bwrap, Init: init}
		err := best.Probe(ctx)
		if err == nil {
			return best, nil, nil
		} else if ctx.Err() != nil {
			return nil, nil, ctx.Err() // That says nothing of bubblewrap.
		}
		if !errors.As(err, &why) {
			why = pb.Setupf("bubblewrap can't start: %v.", err).WithFix("Install the bubblewrap package again.")
		}
	}
	second := Landlock{Init: init}
	if err, ok := errors.AsType[*pb.Error](second.Probe()); ok {
		return nil, nil, pb.Setupf("There is no sandbox, and Skep runs no plugin without one: %s %s", why.GetMessage(), err.GetMessage()).
			WithFix("%s", why.GetFix())
	}
	return second, why, nil
}
