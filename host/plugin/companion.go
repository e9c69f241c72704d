package plugin

import (
	"context"
	"io"
)

// Console returns a writer to the instance's log, for a process that works beside it until ctx ends.
func (i *Instance) Console(ctx context.Context) io.Writer {
	return (&console{ctx: ctx, recent: i.log, file: i.supervisor.log.Named(i.spec.Plugin.Name)}).stream()
}
