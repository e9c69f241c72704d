package sandbox

import "context"

// Native returns the best runner that this system has, given the paths of bwrap, if that
// is installed, and of skep-init. If it is only the second best, fallback says why and
// how to get the best. With none, it fails.
func Native(ctx context.Context, bwrap, init string) (r Runner, fallback, err error) {
	return native(ctx, bwrap, init)
}
