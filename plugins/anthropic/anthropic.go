// Package anthropic is the provider for the Messages API.
package anthropic

import (
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/endpoint"
)

const api = "anthropic-messages"

// redacted starts the signature of thinking that came encrypted. The rest is its data.
const redacted = "redacted:"

// New returns the plugin.
func New() sdk.Plugin { return endpoint.Plugin(endpoint.API{Encode: encode, Read: read}) }
