// Package files is a bundled plugin.
package files

import "github.com/skep-agent/skep/sdk"

// New returns the plugin.
func New() sdk.Plugin { return sdk.Plugin{Tools: map[string]sdk.Tool{}} }
