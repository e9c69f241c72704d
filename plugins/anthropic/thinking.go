package anthropic

import (
	"cmp"
	"slices"

	"github.com/anthropics/anthropic-sdk-go"

	"github.com/skep-agent/skep/plugins/internal/wire"
	"github.com/skep-agent/skep/sdk/endpoint"
	"github.com/skep-agent/skep/sdk/pb"
)

const minBudget = 1024

// thinking returns the request's thinking, if it is to have any such field.
// Each model takes only some of the kinds, and its refusal names the one that was sent.
func (d *dialect) thinking(model *pb.Model, limit uint32, turns []wire.Turn, form *endpoint.Form) (config anthropic.ThinkingConfigParamUnion, _ bool) {
	on, asked := wire.Thinks(model)
	budget := wire.Budget(model.GetThinking(), limit)
	switch {
	case !asked:
		return config, false
	case !on && form.Takes("disabled"):
		config.OfDisabled = &anthropic.ThinkingConfigDisabledParam{}
	case !on && form.Takes("between_tools"): // This is "off" to some that refuse the other.
		config.OfBetweenTools = new(anthropic.NewThinkingConfigBetweenToolsParam())
	case !on && form.Takes("adaptive"): // It must think, so it gets the least effort.
		config.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{}
	case !on:
		return config, false
	case d.ForceAdaptiveThinking && form.Takes("adaptive") || !d.ForceAdaptiveThinking && !form.Takes("thinking.type.enabled"):
		config.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{}
		if form.Takes("display") { // Newer models show nothing unless asked.
			config.OfAdaptive.Display = anthropic.ThinkingConfigAdaptiveDisplaySummarized
		}
	case budget >= minBudget && d.mayThink(turns):
		config = anthropic.ThinkingConfigParamOfEnabled(int64(budget))
	default:
		return config, false
	}
	return config, true
}

// mayThink is false inside a loop of calls that began with no thinking, as after a
// change of model. Thinking on a budget can't start until that loop has ended.
func (d *dialect) mayThink(turns []wire.Turn) bool {
	var opener *pb.Message
	for i, turn := range slices.Backward(turns) {
		if turn.Role != pb.Role_ROLE_ASSISTANT {
			continue
		}
		if i+1 == len(turns) || turns[i+1].Role != pb.Role_ROLE_TOOL {
			break
		}
		opener = turn.First
	}
	return opener == nil || isThinking(d.assistant(opener)[0])
}

func effort(model *pb.Model) anthropic.OutputConfigEffort {
	word := cmp.Or(model.GetEffort(), model.GetThinking().Word())
	if word == "minimal" || model.GetThinking() == pb.ThinkingLevel_THINKING_LEVEL_OFF {
		return anthropic.OutputConfigEffortLow
	}
	return anthropic.OutputConfigEffort(word)
}
