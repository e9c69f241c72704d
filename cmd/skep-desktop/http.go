package main

import (
	"net/http"
	"sync"

	"connectrpc.com/connect"

	"github.com/skep-agent/skep/host"
	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/sdk/pb"
)

// unaryCalls serves the API. If the host didn't open, every call fails with the reason, for the page to show.
func unaryCalls(open func() (*host.Host, error)) http.Handler {
	routes := sync.OnceValue(func() http.Handler {
		h, err := open()
		if err != nil {
			return failing(err)
		}
		return h.API.Handler()
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		routes().ServeHTTP(w, r)
		// An empty message is an empty body, and Wails answers 501 for a handler that never writes.
		_, _ = w.Write(nil)
	})
}

func failing(err error) http.HandlerFunc {
	failure := connect.NewError(connect.CodeUnavailable, err)
	if detail, err := connect.NewErrorDetail(pb.AsError(err)); err == nil {
		failure.AddDetail(detail)
	}
	return func(w http.ResponseWriter, r *http.Request) { _ = connect.NewErrorWriter().Write(w, r, failure) }
}

// withPolicy gives the window the content security policy that a browser gets.
func withPolicy(next http.Handler) http.Handler {
	if hotReload {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", api.ContentSecurityPolicy)
		next.ServeHTTP(w, r)
	})
}
