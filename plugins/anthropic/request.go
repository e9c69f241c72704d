package anthropic

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/packages/param"

	"github.com/skep-agent/skep/plugins/internal/wire"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/endpoint"
	"github.com/skep-agent/skep/sdk/pb"
)

// A dialect is the keys of "compat" in models.json that this plugin reads.
type dialect struct {
	ForceAdaptiveThinking           bool
	SupportsEagerToolInputStreaming bool
	AllowEmptySignature             bool
}

// usualLimit is for a model with no limit of its own, since the API requires one.
const usualLimit = 16384

const listStart = `"messages":[`

func encode(req *sdk.Request, form *endpoint.Form) (*endpoint.Post, error) {
	d := &dialect{ForceAdaptiveThinking: req.Model.GetEffort() != ""}
	if err := wire.Compat(req.Model, d); err != nil {
		return nil, err
	}
	if req.Prompt.Encoded == nil {
		req.Prompt.Encoded = d.prompt(req.Prompt.Prompt)
	}
	prompt, turns := req.Prompt.Encoded, wire.Turns(req.Messages, d.message)
	if form.Takes("cache_control") {
		prompt = mark(prompt, "}],"+listStart)
		for _, end := range wire.CacheEnds(turns) {
			*end = mark(*end, "}")
		}
	}

	limit := cmp.Or(req.Model.GetMaxTokens(), min(usualLimit, req.Model.GetContextWindow()/4), usualLimit)
	fields := wire.Object{"model": req.Model.GetId(), "stream": true, "max_tokens": limit}
	wire.Sample(req.Model, fields)
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if thinking, asked := d.thinking(req.Model, limit, turns, form); asked {
		fields["thinking"] = thinking
		if thinking.OfEnabled != nil && form.Takes("anthropic-beta") {
			header.Set("Anthropic-Beta", anthropic.AnthropicBetaInterleavedThinking2025_05_14)
		}
		if thinking.OfAdaptive != nil && form.Takes("effort") {
			fields["output_config"] = anthropic.OutputConfigParam{Effort: effort(req.Model)}
		}
		if thinking.OfEnabled != nil || thinking.OfAdaptive != nil {
			for _, refused := range []string{"temperature", "top_k", "top_p"} {
				delete(fields, refused)
			}
		}
	}

	body := wire.NewBody(fields, prompt)
	var user [][]byte // Results, and what the user says after them, are one message.
	for i, turn := range turns {
		if turn.Role == pb.Role_ROLE_ASSISTANT {
			body.Add(`{"role":"assistant","content":[`, turn.Pieces, "]}")
		} else if user = append(user, turn.Pieces...); i+1 == len(turns) || turns[i+1].Role == pb.Role_ROLE_ASSISTANT {
			body.Add(`{"role":"user","content":[`, user, "]}")
			user = user[:0]
		}
	}
	return &endpoint.Post{Path: "/v1/messages", Header: header, Body: body.Bytes()}, nil
}

// prompt puts the instructions last, so that their mark covers the tools too.
func (d *dialect) prompt(prompt *pb.Prompt) []byte {
	var tools []anthropic.ToolParam
	for _, tool := range prompt.GetTools() {
		spec := anthropic.ToolParam{
			Name: tool.GetName(), Description: anthropic.String(tool.GetDescription()),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](wire.Schema(tool)),
		}
		if d.SupportsEagerToolInputStreaming {
			spec.EagerInputStreaming = anthropic.Bool(true)
		}
		tools = append(tools, spec)
	}
	var members []byte
	if tools != nil {
		members = wire.Members(wire.Object{"tools": tools})
	}
	if !wire.Blank(prompt.GetSystem()) {
		members = append(members, wire.Members(wire.Object{"system": []anthropic.TextBlockParam{{Text: prompt.GetSystem()}}})...)
	}
	return append(members, listStart...)
}

// mark ends the cached prefix at the block that the given end closes.
func mark(encoded []byte, end string) []byte {
	if start, found := bytes.CutSuffix(encoded, []byte(end)); found {
		return slices.Concat(start, []byte(wire.CacheMark), []byte(end))
	}
	return encoded
}
