package openai

import (
	"cmp"

	"github.com/skep-agent/skep/plugins/internal/wire"
	"github.com/skep-agent/skep/sdk/endpoint"
	"github.com/skep-agent/skep/sdk/pb"
)

// think sets the fields that ask for the model's thinking level.
func (d *dialect) think(model *pb.Model, form *endpoint.Form, fields wire.Object) {
	on, asked := wire.Thinks(model)
	if !asked {
		return
	}
	effort, budget := model.GetEffort(), wire.Budget(model.GetThinking(), model.GetMaxTokens())
	word, toggle := cmp.Or(effort, "none"), wire.Object{"type": "disabled"}
	variables := wire.Object{"thinking.enabled": on}
	if on {
		word, toggle["type"] = cmp.Or(effort, model.GetThinking().Word()), "enabled"
	}
	if on || effort != "" {
		variables["thinking.effort"] = word
	}
	if budget > 0 {
		variables["thinking.budget"] = budget
		if d.ThinkingTokenBudgetField != "" {
			fields[d.ThinkingTokenBudgetField] = budget
		}
	}
	withEffort := on // beside the format's own switch
	switch d.ThinkingFormat {
	case "openrouter":
		if on || form.Takes("reasoning is mandatory") {
			fields["reasoning"] = wire.Object{"effort": word}
		}
		withEffort = false
	case "string-thinking":
		fields["thinking"], withEffort = word, false
	case "qwen-chat-template":
		fields["chat_template_kwargs"], withEffort = wire.Object{"enable_thinking": on, "preserve_thinking": true}, false
	case "chat-template":
		fields["chat_template_kwargs"], withEffort = fill(d.ChatTemplateKwargs, variables, on), false
	case "baseten":
		fields["chat_template_args"], withEffort = fill(d.ChatTemplateArgs, variables, on), true
	case "zai":
		if fields["thinking"] = toggle; on {
			toggle["clear_thinking"] = false
		}
	case "deepseek", "ant-ling":
		fields["thinking"] = toggle
	case "qwen":
		fields["enable_thinking"] = on
	case "together":
		fields["reasoning"] = wire.Object{"enabled": on}
	default:
		withEffort = true
	}
	// xAI, and some chat templates, spell the field their own way when they refuse it.
	if withEffort && effort != "" && d.SupportsReasoningEffort && form.Takes("reasoning_effort") && form.Takes("reasoningeffort") && form.Takes("reasoning effort") {
		fields["reasoning_effort"] = effort
	}
}

// fill returns a chat template's values, with each {"$var": NAME} replaced or, if that has no value, left out.
func fill(values, variables wire.Object, on bool) wire.Object {
	filled := wire.Object{}
	for key, value := range values {
		reference, _ := value.(wire.Object)
		if name, isVariable := reference["$var"].(string); !isVariable {
			filled[key] = value
		} else if variables[name] != nil && (on || reference["omitWhenOff"] != true) {
			filled[key] = variables[name]
		}
	}
	return filled
}
