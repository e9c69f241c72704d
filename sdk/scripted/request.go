package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
)

type request struct {
	Model    string `json:"model"`
	Messages []struct {
		Role       string `json:"role"`
		Content    string `json:"content"`
		ToolCallID string `json:"tool_call_id"`
		ToolCalls  []struct {
			ID       string `json:"id"`
			Function struct {
				Arguments string `json:"arguments"`
			} `json:"function"`
		} `json:"tool_calls"`
	} `json:"messages"`
}

// parse holds a request to the strictest rules among real servers: no empty
// message, arguments that are JSON, and each call answered once, straight away.
func (r *request) parse(body []byte) error {
	if err := json.Unmarshal(body, r); err != nil {
		return err
	}
	unanswered, seen := map[string]bool{}, map[string]bool{}
	for i, m := range r.Messages {
		switch {
		case m.Content == "" && len(m.ToolCalls) == 0:
			return fmt.Errorf("message %d is empty", i)
		case m.Role == "tool" && !unanswered[m.ToolCallID]:
			return fmt.Errorf("message %d answers no open tool call", i)
		case m.Role != "tool" && len(unanswered) > 0:
			return fmt.Errorf("message %d follows tool calls that have no result", i)
		}
		delete(unanswered, m.ToolCallID)
		for _, call := range m.ToolCalls {
			if call.ID == "" || seen[call.ID] {
				return fmt.Errorf("message %d has an empty or repeated call id", i)
			}
			if !json.Valid([]byte(call.Function.Arguments)) {
				return fmt.Errorf("message %d has arguments that aren't JSON", i)
			}
			unanswered[call.ID], seen[call.ID] = true, true
		}
	}
	if len(unanswered) > 0 {
		return errors.New("the last tool calls have no result")
	}
	return nil
}

func (r *request) lastText() string {
	if len(r.Messages) == 0 {
		return ""
	}
	return r.Messages[len(r.Messages)-1].Content
}
