package google

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
	"google.golang.org/genai"

	"github.com/skep-agent/skep/plugins/internal/wire"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/endpoint"
	"github.com/skep-agent/skep/sdk/pb"
)

// A dialect is the keys of "compat" in models.json that this plugin reads.
type dialect struct {
	ThinkingConfig     string
	RequiresToolCallID bool
	// old is for a model before Gemini 3, which checks no signatures and takes no image in a result.
	old bool
}

// The budgets that every Gemini 2.5 takes.
const minBudget, maxBudget = 512, 24576

func encode(req *sdk.Request, form *endpoint.Form) (*endpoint.Post, error) {
	id := strings.TrimPrefix(req.Model.GetId(), "models/")
	_, name, _ := strings.Cut(id, "gemini-")
	var version int
	_, _ = fmt.Sscanf(name, "%d", &version) // An alias has none, and is of a recent model.
	d := &dialect{old: version == 1 || version == 2, ThinkingConfig: "budget"}
	d.RequiresToolCallID = !d.old
	if version >= 3 || !d.old && req.Model.GetEffort() != "" {
		d.ThinkingConfig = "level"
	}
	if err := wire.Compat(req.Model, d); err != nil {
		return nil, err
	}
	if req.Prompt.Encoded == nil {
		req.Prompt.Encoded = encodePrompt(req.Prompt.Prompt)
	}
	config := wire.Object{}
	if limit := req.Model.GetMaxTokens(); limit > 0 {
		config["maxOutputTokens"] = limit
	}
	if thinking := d.thinking(req.Model, form); thinking != (genai.ThinkingConfig{}) {
		config["thinkingConfig"] = thinking
	}
	wire.Sample(req.Model, config)
	body := wire.NewBody(wire.Object{"generationConfig": config}, req.Prompt.Encoded)
	// Results are a turn of their own, which must have as many parts as there were calls.
	for _, turn := range wire.Turns(req.Messages, d.message) {
		if turn.Role == pb.Role_ROLE_ASSISTANT {
			body.Add(`{"role":"model","parts":[`, turn.Pieces, "]}")
		} else {
			body.Add(`{"role":"user","parts":[`, turn.Pieces, "]}")
		}
	}
	return &endpoint.Post{Path: "/models/" + url.PathEscape(id) + ":streamGenerateContent?alt=sse", Body: body.Bytes()}, nil
}

func (d *dialect) thinking(model *pb.Model, form *endpoint.Form) genai.ThinkingConfig {
	on, asked := wire.Thinks(model)
	config := genai.ThinkingConfig{IncludeThoughts: on}
	switch {
	case !asked:
	case d.ThinkingConfig == "level" && (on || model.GetEffort() != "" && model.GetEffort() != "none"):
		if form.Takes("thinking level") && form.Takes("thinking_level") {
			config.ThinkingLevel = genai.ThinkingLevel(strings.ToUpper(cmp.Or(model.GetEffort(), model.GetThinking().Word())))
		}
	case !form.Takes("budget"): // The Pro models can't stop thinking.
	case on:
		config.ThinkingBudget = new(int32(min(max(wire.Budget(model.GetThinking(), model.GetMaxTokens()), minBudget), maxBudget)))
	default:
		config.ThinkingBudget = new(int32(0))
	}
	return config
}

func encodePrompt(prompt *pb.Prompt) []byte {
	members := wire.Object{}
	if !wire.Blank(prompt.GetSystem()) {
		members["systemInstruction"] = genai.Content{Parts: []*genai.Part{genai.NewPartFromText(prompt.GetSystem())}}
	}
	tools := &genai.Tool{}
	for _, tool := range prompt.GetTools() {
		// The older field, "parameters", takes no $defs.
		tools.FunctionDeclarations = append(tools.FunctionDeclarations, &genai.FunctionDeclaration{
			Name: tool.GetName(), Description: tool.GetDescription(), ParametersJsonSchema: wire.Schema(tool, mendSchema),
		})
		members["tools"] = []*genai.Tool{tools}
	}
	return append(wire.Members(members), `"contents":[`...)
}

// mendSchema says in other words what Gemini ignores or refuses: a const, and a $ref with other keys beside it.
func mendSchema(schema string) string {
	keys := gjson.Parse(schema).Map()
	if value := keys["const"]; value.Type == gjson.String || value.Type == gjson.Number {
		schema = wire.Set(wire.Without(schema, "const"), "enum", "["+value.Raw+"]")
	}
	if ref := keys["$ref"]; ref.Exists() && len(keys) > 1 && !keys["anyOf"].Exists() {
		schema = wire.Set(wire.Without(schema, "$ref"), "anyOf", `[{"$ref":`+ref.Raw+"}]")
	}
	return wire.Without(schema, "$schema")
}
