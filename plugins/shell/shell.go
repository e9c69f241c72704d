// Package shell is a bundled plugin.
package shell

import "github.com/skep-agent/skep/sdk"

// New returns the plugin.
func New() sdk.Plugin { return sdk.Plugin{Tools: map[string]sdk.Tool{}} }
