package responses

import (
	"cmp"

	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"github.com/skep-agent/skep/plugins/internal/wire"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/endpoint"
	"github.com/skep-agent/skep/sdk/pb"
)

// A dialect is the keys of "compat" in models.json that this plugin reads.
type dialect struct {
	SupportsDeveloperRole   bool
	SupportsMaxOutputTokens bool
	PromptCacheKeyMode      string
}

// minLimit is the least that the API takes for max_output_tokens.
const minLimit = 16

func encode(req *sdk.Request, form *endpoint.Form) (*endpoint.Post, error) {
	d := &dialect{SupportsMaxOutputTokens: true}
	if err := wire.Compat(req.Model, d); err != nil {
		return nil, err
	}
	if req.Prompt.Encoded == nil {
		req.Prompt.Encoded = d.prompt(req.Prompt.Prompt, req.Model)
	}
	body := wire.NewBody(d.fields(req, form), req.Prompt.Encoded)
	for _, turn := range wire.Turns(req.Messages, message) {
		if turn.Role == pb.Role_ROLE_USER {
			body.Add(`{"type":"message","role":"user","content":[`, turn.Pieces, "]}")
		} else {
			body.Add("", turn.Pieces, "")
		}
	}
	return &endpoint.Post{Path: "/responses", Body: body.Bytes()}, nil
}

func (d *dialect) fields(req *sdk.Request, form *endpoint.Form) wire.Object {
	model := req.Model
	fields := wire.Object{"model": model.GetId(), "stream": true, "store": false}
	if model.GetMaxTokens() > 0 && d.SupportsMaxOutputTokens && form.Takes("max_output_tokens") {
		fields["max_output_tokens"] = max(model.GetMaxTokens(), minLimit)
	}
	if d.PromptCacheKeyMode != "disabled" && req.Conversation != "" && form.Takes("prompt_cache_key") {
		fields["prompt_cache_key"] = req.Conversation
	}
	if len(model.GetLevels()) > 0 && form.Takes(`"include"`) {
		fields["include"] = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	if on, asked := wire.Thinks(model); asked {
		reasoning := shared.ReasoningParam{Effort: shared.ReasoningEffort(cmp.Or(model.GetEffort(), "none"))}
		if on {
			reasoning.Effort = shared.ReasoningEffort(cmp.Or(model.GetEffort(), model.GetThinking().Word()))
		}
		if on && form.Takes("reasoning.summary") { // OpenAI gives summaries only to organisations that it has verified.
			reasoning.Summary = shared.ReasoningSummaryAuto
		}
		if !form.Takes("reasoning.effort") {
			reasoning.Effort = ""
		}
		if reasoning.Effort != "" || reasoning.Summary != "" {
			fields["reasoning"] = reasoning
		}
	}
	wire.Sample(model, fields)
	return fields
}

// prompt returns the tools, and the start of the list of items.
func (d *dialect) prompt(prompt *pb.Prompt, model *pb.Model) []byte {
	members := wire.Object{}
	var tools []responses.FunctionToolParam
	for _, tool := range prompt.GetTools() {
		// Unless told otherwise the API is strict, which makes every argument required.
		spec := responses.FunctionToolParam{Name: tool.GetName(), Description: param.NewOpt(tool.GetDescription()), Strict: param.NewOpt(false)}
		spec.SetExtraFields(wire.Object{"parameters": wire.Schema(tool)}) // The SDK's map would lose the keys' order.
		tools = append(tools, spec)
		members["tools"] = tools
	}
	start := append(wire.Members(members), `"input":[`...)
	if wire.Blank(prompt.GetSystem()) {
		return start
	}
	role := responses.EasyInputMessageRoleSystem
	if d.SupportsDeveloperRole && len(model.GetLevels()) > 0 {
		role = responses.EasyInputMessageRoleDeveloper
	}
	return append(start, wire.Marshal(plainMessage(role, prompt.GetSystem()))...)
}
