// Command starter is a model provider for Skep. To use it, give a provider "api": "starter" in models.json.
//
// It speaks Chat Completions, without images or thinking: change encode and read for your API.
// It never sees the key or the address. The host adds both, for the routes in manifest.json.
package main

import (
	"encoding/json"
	"net/http"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/apierror"
	"github.com/skep-agent/skep/sdk/endpoint"
	"github.com/skep-agent/skep/sdk/pb"
)

func main() { sdk.Serve(plugin()) }

func plugin() sdk.Plugin { return endpoint.Plugin(endpoint.API{Encode: encode, Read: read}) }

type object = map[string]any

func encode(req *sdk.Request, _ *endpoint.Form) (*endpoint.Post, error) {
	messages := []object{{"role": "system", "content": req.Prompt.GetSystem()}}
	for _, m := range req.Messages {
		messages = append(messages, message(m.Message))
	}
	body := object{"model": req.Model.GetId(), "messages": messages, "stream": true, "stream_options": object{"include_usage": true}}
	var tools []object
	for _, tool := range req.Prompt.GetTools() {
		function := object{"name": tool.GetName(), "description": tool.GetDescription(), "parameters": json.RawMessage(tool.GetParameters())}
		tools = append(tools, object{"type": "function", "function": function})
		body["tools"] = tools
	}
	data, err := json.Marshal(body)
	return &endpoint.Post{Path: "/chat/completions", Body: data}, err
}

func message(m *pb.Message) object {
	switch m.GetRole() {
	case pb.Role_ROLE_USER:
		return object{"role": "user", "content": m.Text()}
	case pb.Role_ROLE_TOOL:
		return object{"role": "tool", "tool_call_id": m.Result().GetCallId(), "content": m.Result().GetText()}
	}
	reply := object{"role": "assistant", "content": m.Text()}
	var calls []object
	for call := range m.Calls() {
		function := object{"name": call.GetName(), "arguments": call.GetArguments()}
		calls = append(calls, object{"id": call.GetId(), "type": "function", "function": function})
		reply["tool_calls"] = calls
	}
	return reply
}

// A chunk is one event of the server's stream.
type chunk struct {
	Error   any
	Choices []struct {
		FinishReason string `json:"finish_reason"`
		Delta        struct {
			Content   string
			ToolCalls []struct {
				Index    uint32
				ID       string
				Function struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
	}
	Usage *struct {
		Input  uint32 `json:"prompt_tokens"`
		Output uint32 `json:"completion_tokens"`
	}
}

// read adds each fragment to the reply. Those with one index make one part.
func read(resp *http.Response, reply *sdk.Reply) error {
	return endpoint.Read(resp, "a chat completion", func(c *chunk, data []byte) (progress endpoint.Progress, _ error) {
		if c.Error != nil {
			return endpoint.Finished, apierror.FromStream(data)
		}
		if c.Usage != nil {
			reply.Usage = &pb.Usage{Input: c.Usage.Input, Output: c.Usage.Output}
		}
		for _, choice := range c.Choices {
			if choice.Delta.Content != "" {
				reply.Add(0, pb.TextPart(choice.Delta.Content))
			}
			for _, call := range choice.Delta.ToolCalls {
				reply.Add(1+call.Index, pb.CallPart(&pb.ToolCall{Id: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments}))
			}
			if choice.FinishReason != "" {
				progress = endpoint.Finished
			}
			if choice.FinishReason == "length" {
				reply.Stop = pb.StopReason_STOP_REASON_LENGTH
			}
		}
		return progress, nil
	})
}
