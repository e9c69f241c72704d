// Package responses is the provider for OpenAI's Responses API.
//
// The server stores nothing, so a reply keeps what must go back. The signature of reasoning is its
// whole item. Before a text or a call, a Thinking with no text has that item's type, id and phase.
package responses

import (
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/endpoint"
)

const api = "openai-responses"

// The types of item.
const (
	reasoningItem = "reasoning"
	messageItem   = "message"
	callItem      = "function_call"
)

// New returns the plugin.
func New() sdk.Plugin { return endpoint.Plugin(endpoint.API{Encode: encode, Read: read}) }
