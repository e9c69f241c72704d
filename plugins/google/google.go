// Package google is the provider for the Gemini API.
//
// Gemini signs thoughts, texts and calls, and wants each signature back on its own part.
// A thought keeps its own. That of a call is in a Thinking with no text before the call,
// and that of a text in one after it, since it may come with the text's last word.
package google

import (
	"encoding/json"

	"google.golang.org/genai"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/endpoint"
)

const api = "google-generative-ai"

// A Thinking's signature is what was signed, a colon, and then Gemini's.
const (
	ofThought = "thought"
	ofText    = "text"
	ofCall    = "call"
)

// A part is the SDK's, but for the fields that it wouldn't give back as they came:
// it leaves out empty text, decodes signatures, and rounds and reorders arguments.
type part struct {
	genai.Part
	Text             *string `json:"text,omitempty"`
	FunctionCall     *call   `json:"functionCall,omitempty"`
	ThoughtSignature string  `json:"thoughtSignature,omitempty"`
}

type call struct {
	genai.FunctionCall
	Args json.RawMessage `json:"args"`
}

// New returns the plugin.
func New() sdk.Plugin { return endpoint.Plugin(endpoint.API{Encode: encode, Read: read}) }
