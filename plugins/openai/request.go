package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

const maxCompletionTokens = "max_completion_tokens"

// A dialect is the keys of "compat" in models.json that this plugin reads.
type dialect struct {
	MaxTokensField           string `json:"maxTokensField"`
	SupportsUsageInStreaming bool   `json:"supportsUsageInStreaming"`
}

func (p *provider) dialect(model *pb.Model) (dialect, error) {
	d := dialect{SupportsUsageInStreaming: true}
	if compat := model.GetCompat(); compat != "" {
		if err := json.Unmarshal([]byte(compat), &d); err != nil {
			return d, pb.Setupf(`The "compat" of %s is wrong: %v.`, model.Ref(), err).WithFix("Mend it in models.json.")
		}
	}
	if p.refusesMaxTokens.Load() {
		d.MaxTokensField = cmp.Or(d.MaxTokensField, maxCompletionTokens)
	}
	d.SupportsUsageInStreaming = d.SupportsUsageInStreaming && !p.refusesStreamOptions.Load()
	return d, nil
}

type object = map[string]any

// encodeRequest returns the request's body. Only what is new to the conversation is encoded.
func encodeRequest(req *sdk.Request, dialect dialect) ([]byte, error) {
	fields := object{}
	if dialect.SupportsUsageInStreaming {
		fields["stream_options"] = object{"include_usage": true}
	}
	if limit := req.Model.GetMaxTokens(); limit > 0 {
		fields[cmp.Or(dialect.MaxTokensField, "max_tokens")] = limit
	}
	if sampling := req.Model.GetSampling(); sampling != "" {
		if err := json.Unmarshal([]byte(sampling), &fields); err != nil {
			return nil, err
		}
	}
	fields["model"], fields["stream"] = req.Model.GetId(), true
	delete(fields, "messages")
	delete(fields, "tools")

	if req.Prompt.Encoded == nil {
		req.Prompt.Encoded = encodePrompt(req.Prompt.Prompt)
	}
	pieces := make([][]byte, 0, len(req.Messages)+3)
	pieces = append(pieces, bytes.TrimSuffix(marshal(fields), []byte("}")), req.Prompt.Encoded)
	for rest := req.Messages; len(rest) > 0; {
		n := 1
		for isUser(rest[0]) && n < len(rest) && isUser(rest[n]) {
			n++
		}
		pieces = append(pieces, encodeTurn(rest[:n], req.Model))
		rest = rest[n:]
	}
	return append(bytes.Join(pieces, []byte(",")), "]}"...), nil
}

// encodePrompt returns the tools, and the start of the list of messages.
func encodePrompt(prompt *pb.Prompt) []byte {
	fields := struct {
		Tools    []object `json:"tools,omitempty"`
		Messages []object `json:"messages"`
	}{Messages: []object{{"role": "system", "content": prompt.GetSystem()}}}
	for _, tool := range prompt.GetTools() {
		fields.Tools = append(fields.Tools, object{"type": "function", "function": object{
			"name": tool.GetName(), "description": tool.GetDescription(), "parameters": json.RawMessage(tool.GetParameters()),
		}})
	}
	return bytes.TrimSuffix(marshal(fields)[1:], []byte("]}"))
}

func isUser(m *sdk.Message) bool { return m.GetRole() == pb.Role_ROLE_USER }

// encodeTurn encodes one message, or several of the user's as one: some chat
// templates refuse two in a row, which a failed run leaves behind.
func encodeTurn(turn []*sdk.Message, model *pb.Model) []byte {
	if len(turn) > 1 {
		texts := make([]string, len(turn))
		for i, m := range turn {
			texts[i] = m.Text()
		}
		return encodeMessage(pb.UserMessage(strings.Join(texts, "\n\n")), model)
	}
	if turn[0].Encoded == nil {
		turn[0].Encoded = encodeMessage(turn[0].Message, model)
	}
	return turn[0].Encoded
}

func encodeMessage(m *pb.Message, model *pb.Model) []byte {
	switch m.GetRole() {
	case pb.Role_ROLE_TOOL:
		text := m.Result().GetText()
		if strings.TrimSpace(text) == "" {
			text = "(no output)"
		}
		return marshal(object{"role": "tool", "tool_call_id": m.Result().GetCallId(), "content": text})
	case pb.Role_ROLE_ASSISTANT:
		return marshal(assistant(m, model))
	default:
		return marshal(object{"role": "user", "content": m.Text()})
	}
}

func assistant(m *pb.Message, model *pb.Model) object {
	fields := object{"role": "assistant", "content": m.Text()}
	var calls []object
	for call := range m.Calls() {
		arguments := strings.TrimSpace(call.GetArguments())
		if !strings.HasPrefix(arguments, "{") || !json.Valid([]byte(arguments)) {
			arguments = "{}" // Servers parse these, and would refuse every later request.
		}
		calls = append(calls, object{"id": call.GetId(), "type": "function", "function": object{
			"name": cmp.Or(call.GetName(), "unnamed"), "arguments": arguments,
		}})
	}
	if calls == nil {
		return fields
	}
	fields["tool_calls"] = calls
	// A model that reasoned its way to a call needs that reasoning back, in the field that it came in.
	for _, part := range m.GetParts() {
		if t := part.GetThinking(); t.GetApi() == api && m.GetModel() == model.Ref() {
			fields[string(t.GetSignature())] = t.GetText()
		}
	}
	return fields
}

// marshal is for values that can't fail to encode. It leaves <, > and & as they are.
func marshal(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
