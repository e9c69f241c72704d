package anthropic

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/tidwall/gjson"

	"github.com/skep-agent/skep/plugins/internal/wire"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/apierror"
	"github.com/skep-agent/skep/sdk/endpoint"
	"github.com/skep-agent/skep/sdk/pb"
)

// An event has the fields of the frequent ones. The rest are read from the data.
type event struct {
	Type  string   `json:"type"`
	Index uint32   `json:"index"`
	Block fragment `json:"content_block"`
	Delta fragment `json:"delta"`
	// Content is in the answer of a server that doesn't stream.
	Content []fragment `json:"content"`
	Error   any        `json:"error"`
}

// A fragment is a block, or more of one.
type fragment struct {
	Type        string          `json:"type"`
	Text        string          `json:"text"`
	Thinking    string          `json:"thinking"`
	Signature   string          `json:"signature"`
	Data        string          `json:"data"`
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Input       json.RawMessage `json:"input"`
	PartialJSON string          `json:"partial_json"`
}

// A reader turns events into a reply, a part for each block.
type reader struct {
	reply      *sdk.Reply
	signatures map[uint32]string
	// inputs has each call's input as it was at the start, until some is streamed.
	inputs map[uint32]string
}

func read(resp *http.Response, reply *sdk.Reply) error {
	r := &reader{reply: reply, signatures: map[uint32]string{}, inputs: map[uint32]string{}}
	return endpoint.Read(resp, "a message of Anthropic's API", r.take)
}

func (r *reader) take(e *event, data []byte) (endpoint.Progress, error) {
	if e.Error != nil {
		return endpoint.Begun, apierror.FromStream(data)
	}
	switch e.Type {
	case "message_start":
		r.takeUsage(gjson.GetBytes(data, "message.usage"))
	case "content_block_start":
		r.add(e.Index, &e.Block)
	case "content_block_delta":
		r.add(e.Index, &e.Delta)
	case "content_block_stop":
		r.end(e.Index)
	case "message_delta":
		r.takeUsage(gjson.GetBytes(data, "usage"))
		return r.stop(gjson.GetBytes(data, "delta"))
	case "message_stop":
		return endpoint.Closed, nil
	case "message":
		for i := range e.Content {
			r.add(uint32(i), &e.Content[i])
			r.end(uint32(i))
		}
		r.takeUsage(gjson.GetBytes(data, "usage"))
		return r.stop(gjson.ParseBytes(data))
	}
	return endpoint.Waiting, nil
}

func (r *reader) add(index uint32, f *fragment) {
	switch f.Type {
	case "text", "text_delta":
		if f.Text != "" {
			r.reply.Add(index, pb.TextPart(f.Text))
		}
	case "thinking", "thinking_delta", "signature_delta":
		r.signatures[index] += f.Signature
		r.reply.Add(index, wire.Thinking(api, f.Thinking, r.signatures[index]))
	case "redacted_thinking":
		r.reply.Add(index, wire.Thinking(api, "", redacted+f.Data))
	case "tool_use":
		r.inputs[index] = cmp.Or(pb.ValidText(string(f.Input)), "{}")
		r.reply.Add(index, pb.CallPart(&pb.ToolCall{Id: f.ID, Name: f.Name}))
	case "input_json_delta":
		// The server's own tools stream their input too.
		if _, isCall := r.inputs[index]; isCall && f.PartialJSON != "" {
			r.inputs[index] = ""
			r.reply.Add(index, pb.CallPart(&pb.ToolCall{Arguments: f.PartialJSON}))
		}
	}
}

func (r *reader) end(index uint32) {
	if input := r.inputs[index]; input != "" {
		r.reply.Add(index, pb.CallPart(&pb.ToolCall{Arguments: input}))
	}
	delete(r.inputs, index)
}

func (r *reader) stop(message gjson.Result) (endpoint.Progress, error) {
	switch anthropic.StopReason(message.Get("stop_reason").Str) {
	case "":
		return endpoint.Begun, nil
	case anthropic.StopReasonMaxTokens, anthropic.StopReasonModelContextWindowExceeded:
		r.reply.Stop = pb.StopReason_STOP_REASON_LENGTH
	case anthropic.StopReasonPauseTurn: // The server's own tools aren't replayed, so the turn can only start again.
		return endpoint.Finished, pb.Errorf(pb.ErrorKind_ERROR_KIND_OVERLOADED, "The server paused the reply before it was finished.")
	case anthropic.StopReasonRefusal, "sensitive":
		return endpoint.Finished, apierror.Filtered(message.Get("stop_details.explanation").Str)
	}
	return endpoint.Finished, nil
}

// takeUsage takes counts that are cumulative, and that a later event may leave out.
func (r *reader) takeUsage(usage gjson.Result) {
	if !usage.IsObject() {
		return
	}
	count := func(key string, known uint32) uint32 {
		if n := usage.Get(key); n.Type == gjson.Number {
			return uint32(max(0, n.Int()))
		}
		return known
	}
	known := r.reply.Usage
	r.reply.Usage = &pb.Usage{
		Input: count("input_tokens", known.GetInput()), Output: count("output_tokens", known.GetOutput()),
		CacheRead:  count("cache_read_input_tokens", known.GetCacheRead()),
		CacheWrite: count("cache_creation_input_tokens", known.GetCacheWrite()),
		Cost:       wire.Cost(usage),
	}
}
