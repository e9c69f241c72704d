package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/skep-agent/skep/plugins/internal/wire"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/endpoint"
	"github.com/skep-agent/skep/sdk/pb"
)

// A dialect is the keys of "compat" in models.json that this plugin reads.
type dialect struct {
	MaxTokensField                              string
	SupportsUsageInStreaming                    bool
	SupportsStore                               bool
	SupportsDeveloperRole                       bool
	SupportsReasoningEffort                     bool
	ThinkingFormat, ThinkingTokenBudgetField    string
	ChatTemplateKwargs, ChatTemplateArgs        wire.Object
	RequiresReasoningContentOnAssistantMessages bool
	RequiresThinkingAsText                      bool
	RequiresToolResultName                      bool
	RequiresAssistantAfterToolResult            bool
	CacheControlFormat, PromptCacheKeyMode      string
	SendSessionAffinityHeaders                  bool
	SessionAffinityFormat                       string
	OpenRouterRouting, VercelGatewayRouting     json.RawMessage
}

func (d *dialect) marksCache() bool { return d.CacheControlFormat == "anthropic" }

func encode(req *sdk.Request, form *endpoint.Form) (*endpoint.Post, error) {
	d := &dialect{SupportsUsageInStreaming: true, SupportsReasoningEffort: true}
	if err := wire.Compat(req.Model, d); err != nil {
		return nil, err
	}
	if req.Prompt.Encoded == nil {
		req.Prompt.Encoded = d.prompt(req.Prompt.Prompt, req.Model)
	}
	prompt, turns := req.Prompt.Encoded, wire.Turns(req.Messages, d.message)
	if d.marksCache() && form.Takes("cache_control") {
		for _, end := range append(wire.CacheEnds(turns), &prompt) {
			*end = markLastText(*end)
		}
	}
	body := wire.NewBody(d.fields(req, form), prompt)
	for i, turn := range turns {
		if turn.Role != pb.Role_ROLE_USER {
			body.Add("", turn.Pieces, "")
			continue
		}
		if i > 0 && turns[i-1].Role == pb.Role_ROLE_TOOL && (d.RequiresAssistantAfterToolResult || !form.Takes("after role 'tool'")) {
			body.Add("", [][]byte{[]byte(`{"content":"I have the results.","role":"assistant"}`)}, "")
		}
		addUser(body, turn.Pieces)
	}
	header := http.Header{}
	if d.SendSessionAffinityHeaders && d.SessionAffinityFormat == "openrouter" {
		header.Set("X-Session-Id", req.Conversation)
	} else if d.SendSessionAffinityHeaders {
		header.Set("X-Session-Affinity", req.Conversation)
	}
	return &endpoint.Post{Path: "/chat/completions", Header: header, Body: body.Bytes()}, nil
}

func (d *dialect) fields(req *sdk.Request, form *endpoint.Form) wire.Object {
	fields := wire.Object{"model": req.Model.GetId(), "stream": true}
	if limit := req.Model.GetMaxTokens(); limit > 0 {
		// OpenAI's refusal of the older field names the newer.
		if d.MaxTokensField == "" && !form.Takes("max_completion_tokens") {
			d.MaxTokensField = "max_completion_tokens"
		}
		fields[cmp.Or(d.MaxTokensField, "max_tokens")] = limit
	}
	if d.SupportsUsageInStreaming && form.Takes("stream_options") {
		fields["stream_options"] = wire.Object{"include_usage": true}
	}
	if d.SupportsStore {
		fields["store"] = false
	}
	if d.PromptCacheKeyMode == "enabled" && form.Takes("prompt_cache_key") {
		fields["prompt_cache_key"] = req.Conversation
	}
	if d.OpenRouterRouting != nil {
		fields["provider"] = d.OpenRouterRouting
	}
	if d.VercelGatewayRouting != nil {
		fields["providerOptions"] = wire.Object{"gateway": d.VercelGatewayRouting}
	}
	d.think(req.Model, form, fields)
	wire.Sample(req.Model, fields)
	return fields
}

// prompt returns the tools, and the start of the list of messages.
func (d *dialect) prompt(prompt *pb.Prompt, model *pb.Model) []byte {
	members := wire.Object{}
	var tools []wire.Object
	for _, tool := range prompt.GetTools() {
		tools = append(tools, wire.Object{"type": "function", "function": wire.Object{
			"name": tool.GetName(), "description": tool.GetDescription(), "parameters": wire.Schema(tool),
		}})
		members["tools"] = tools
	}
	start := append(wire.Members(members), `"messages":[`...)
	if wire.Blank(prompt.GetSystem()) {
		return start
	}
	role := "system"
	if d.SupportsDeveloperRole && len(model.GetLevels()) > 0 {
		role = "developer"
	}
	return append(start, wire.Marshal(wire.Object{"role": role, "content": d.content(prompt.GetSystem())})...)
}

// addUser adds the user's messages as one: some chat templates refuse two in a
// row, which a failed run leaves behind. Each piece is a string, or else parts.
func addUser(body *wire.Body, pieces [][]byte) {
	if slices.ContainsFunc(pieces, func(piece []byte) bool { return piece[0] != '"' }) {
		for i, piece := range pieces {
			if piece[0] == '"' {
				pieces[i] = slices.Concat([]byte(textStart+`,"text":`), piece, []byte("}"))
			}
		}
		body.Add(`{"content":[`, pieces, `],"role":"user"}`)
		return
	}
	for i, piece := range pieces {
		pieces[i] = piece[1 : len(piece)-1]
	}
	if len(pieces) > 1 {
		pieces = [][]byte{bytes.Join(pieces, []byte(`\n\n`))}
	}
	body.Add(`{"content":"`, pieces, `","role":"user"}`)
}

// textStart opens a text part. Inside a string, its quotes would be escaped.
const textStart = `{"type":"text"`

// markLastText ends the cached prefix at a text, the only part that OpenRouter's docs give a mark.
func markLastText(piece []byte) []byte {
	i := bytes.LastIndex(piece, []byte(textStart+`,"text":"`))
	if i < 0 {
		return piece
	}
	return slices.Concat(piece[:i+len(textStart)], []byte(wire.CacheMark), piece[i+len(textStart):])
}
