package openai

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skep-agent/skep/plugins/internal/wire"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/apierror"
	"github.com/skep-agent/skep/sdk/endpoint"
	"github.com/skep-agent/skep/sdk/pb"
)

// The indexes of a reply's parts.
const (
	thinkingIndex = iota
	textIndex
	stateIndex
	firstCallIndex
)

// A chunk is one event of a stream, or the whole answer of a server that doesn't stream.
type chunk struct {
	Choices []struct {
		Delta        *delta           `json:"delta"`
		Message      *delta           `json:"message"`
		FinishReason string           `json:"finish_reason"`
		Usage        *json.RawMessage `json:"usage"`
	} `json:"choices"`
	Usage  *json.RawMessage `json:"usage"`
	Error  any              `json:"error"`
	Object string           `json:"object"`
}

type delta struct {
	Content          content       `json:"content"`
	Refusal          string        `json:"refusal"`
	ReasoningContent string        `json:"reasoning_content"`
	Reasoning        string        `json:"reasoning"`
	ReasoningDetails []wire.Object `json:"reasoning_details"`
	ToolCalls        []callDelta   `json:"tool_calls"`
}

// content is text, which some servers send as a list of parts. Mistral has its reasoning there too.
type content struct{ text, thinking string }

func (c *content) UnmarshalJSON(data []byte) error {
	value := gjson.ParseBytes(data)
	if !value.IsArray() {
		c.text = pb.ValidText(value.String())
		return nil
	}
	for _, part := range value.Array() {
		c.text += pb.ValidText(part.Get("text").String())
		for _, thought := range part.Get("thinking.#.text").Array() {
			c.thinking += pb.ValidText(thought.String())
		}
	}
	return nil
}

type callDelta struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name string `json:"name"`
		// A string of JSON, or from some servers the JSON itself.
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
	Extra *json.RawMessage `json:"extra_content"`
}

// A reader turns chunks into a reply.
type reader struct {
	reply    *sdk.Reply
	calls    map[int]openCall // by the server's index
	nextCall uint32
	state    state
}

type openCall struct {
	part uint32
	id   string
}

func read(resp *http.Response, reply *sdk.Reply) error {
	r := &reader{reply: reply, calls: map[int]openCall{}, nextCall: firstCallIndex, state: state{Extras: map[int]json.RawMessage{}}}
	err := endpoint.Read(resp, "a chat completion", r.take)
	if err == nil && len(r.state.Details)+len(r.state.Extras) > 0 {
		reply.Add(stateIndex, wire.Thinking(api, "", string(wire.Marshal(r.state))))
	}
	return err
}

func (r *reader) take(c *chunk, data []byte) (progress endpoint.Progress, _ error) {
	r.takeUsage(c.Usage)
	if c.Error != nil || c.Object == "error" {
		return endpoint.Finished, apierror.FromStream(data)
	}
	if len(c.Choices) == 0 {
		return progress, nil
	}
	choice := c.Choices[0]
	r.takeUsage(choice.Usage)
	if d := cmp.Or(choice.Delta, choice.Message); d != nil {
		r.takeThinking(d)
		r.takeAnswer(d)
		if d.Content.text != "" || d.Refusal != "" || d.ToolCalls != nil {
			progress = endpoint.Begun
		}
	}
	if choice.FinishReason != "" || choice.Delta == nil && choice.Message != nil {
		progress = endpoint.Finished
	}
	switch choice.FinishReason {
	case "length", "model_length", "model_context_window_exceeded":
		r.reply.Stop = pb.StopReason_STOP_REASON_LENGTH
	case "content_filter", "sensitive":
		return progress, apierror.Filtered("")
	case "error", "network_error", "insufficient_system_resource":
		return progress, pb.Errorf(pb.ErrorKind_ERROR_KIND_OVERLOADED, "The server ended the reply with an error.")
	}
	return progress, nil
}

func (r *reader) takeThinking(d *delta) {
	var detailed strings.Builder
	for _, detail := range d.ReasoningDetails {
		if detail != nil {
			detailed.WriteString(r.state.addDetail(detail))
		}
	}
	switch {
	case d.ReasoningContent != "":
		r.reply.Add(thinkingIndex, wire.Thinking(api, d.ReasoningContent, inReasoningContent))
	case d.Reasoning != "" || detailed.Len() > 0:
		r.reply.Add(thinkingIndex, wire.Thinking(api, cmp.Or(d.Reasoning, detailed.String()), inReasoning))
	case d.Content.thinking != "":
		r.reply.Add(thinkingIndex, wire.Thinking(api, d.Content.thinking, inContent))
	}
}

func (r *reader) takeAnswer(d *delta) {
	if text := d.Content.text + d.Refusal; text != "" {
		r.reply.Add(textIndex, pb.TextPart(text))
	}
	for i, c := range d.ToolCalls {
		// Some servers give every call index 0, or none. A new id, or a place in the same list, tells them apart.
		call, open := r.calls[c.Index]
		sameList := i > 0 && d.ToolCalls[i-1].Index == c.Index
		if !open || c.Function.Name != "" && (sameList || c.ID != "" && call.id != "" && c.ID != call.id) {
			call = openCall{part: r.nextCall}
			r.nextCall++
		}
		call.id = cmp.Or(call.id, c.ID)
		r.calls[c.Index] = call
		if c.Extra != nil {
			r.state.Extras[int(call.part-firstCallIndex)] = *c.Extra
		}

		var arguments string
		if json.Unmarshal(c.Function.Arguments, &arguments) != nil {
			arguments = pb.ValidText(string(c.Function.Arguments))
		}
		r.reply.Add(call.part, pb.CallPart(&pb.ToolCall{Id: call.id, Name: c.Function.Name, Arguments: arguments}))
	}
}

func (r *reader) takeUsage(usage *json.RawMessage) {
	if usage != nil {
		r.reply.Usage = wire.Usage(gjson.ParseBytes(*usage), "prompt", "completion")
	}
}
