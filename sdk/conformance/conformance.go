// Package conformance checks that a plugin does what its manifest says, in the way that the host
// expects. It speaks gRPC alone, so the plugin may be in any language. `skep plugin check` runs
// it on a binary, and package plugintest in a Go test.
package conformance

import (
	"context"
	"errors"
	"iter"
)

// A Result is how one check went.
type Result struct {
	// Subject is a part of the plugin, such as "tool read", and Claim what should hold of it.
	Subject string `json:"subject"`
	Claim   string `json:"claim"`
	// Failure says why it doesn't hold, and Skipped why it couldn't be tried. With neither, it holds.
	Failure string `json:"failure,omitempty"`
	Skipped string `json:"skipped,omitempty"`
}

// A check returns nil if its claim holds.
type check struct {
	subject, claim string
	run            func(context.Context) error
}

// A skip is the error of a check that can't be tried.
type skip string

func (s skip) Error() string { return string(s) }

// Check runs each check that the manifest calls for, as the sequence is read. Between
// two results the caller may replace Conn, to go on after a crash. It replaces the client's server.
//
// Tools are really called, with arguments made up from their schemas.
func (c *Client) Check(ctx context.Context) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		for _, checks := range [][]check{c.toolChecks(), c.hookChecks(), c.strategyChecks(), c.providerChecks()} {
			for _, check := range checks {
				result := Result{Subject: check.subject, Claim: check.claim}
				err := check.run(ctx)
				if reason, ok := errors.AsType[skip](err); ok {
					result.Skipped = string(reason)
				} else if err != nil {
					result.Failure = err.Error()
				}
				if ctx.Err() != nil || !yield(result) {
					return
				}
			}
		}
	}
}
