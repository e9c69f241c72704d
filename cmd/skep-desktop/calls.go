package main

import (
	"context"
	"net/http"
	"sync"
)

// calls are the unary calls that the page may cancel, by the name in their Skep-Call header.
// Wails doesn't end a request's context when its fetch is aborted.
type calls struct{ byName sync.Map }

type call struct {
	cancelled context.Context
	cancel    context.CancelFunc
}

// named makes the call if need be, since its cancellation can overtake it.
func (c *calls) named(name string) *call {
	fresh := new(call)
	fresh.cancelled, fresh.cancel = context.WithCancel(context.Background())
	found, _ := c.byName.LoadOrStore(name, fresh)
	return found.(*call)
}

func (c *calls) cancellable(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name := r.Header.Get("Skep-Call"); name != "" {
			defer c.byName.Delete(name)
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(c.named(name).cancelled, cancel)()
			r = r.WithContext(ctx)
		}
		next.ServeHTTP(w, r)
	})
}
