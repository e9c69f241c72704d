// Package openai is the provider for the Chat Completions API.
//
// Many servers imitate that API, each with its own gaps. So requests take the
// plainest form, and answers are read into lean types that forgive what they can.
package openai

import (
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/endpoint"
)

const api = "openai-completions"

// New returns the plugin.
func New() sdk.Plugin { return endpoint.Plugin(endpoint.API{Encode: encode, Read: read}) }
