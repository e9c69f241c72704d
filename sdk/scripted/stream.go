package scripted

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

type object = map[string]any

// stream sends reply as the answer to request number n, and calls done just before its last write.
// Chunks with no pause between them go in one write, so no client waits on their encoding.
func stream(w http.ResponseWriter, r *http.Request, reply Reply, n, requestSize int, done func()) {
	w.Header().Set("Content-Type", "text/event-stream")
	var pending bytes.Buffer
	flush := func() {
		_, _ = pending.WriteTo(w)
		_ = http.NewResponseController(w).Flush()
	}
	chunks := 0
	send := func(delta object, finish, usage any) {
		if reply.DelayMs > 0 && r.Context().Err() == nil {
			flush()
			time.Sleep(time.Duration(reply.DelayMs) * time.Millisecond)
		}
		chunk, _ := json.Marshal(object{
			"id": fmt.Sprint("chatcmpl-", n), "object": "chat.completion.chunk", "created": 1, "model": "scripted",
			"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}, "usage": usage,
		})
		fmt.Fprintf(&pending, "data: %s\n\n", chunk)
		chunks++
	}

	send(object{"role": "assistant"}, nil, nil)
	for _, part := range [][2]string{{"reasoning_content", reply.Thinking}, {"content", reply.Text}} {
		for word := range strings.SplitAfterSeq(part[1], " ") {
			if word != "" {
				send(object{part[0]: word}, nil, nil)
			}
		}
	}
	finish := "stop"
	for i, call := range reply.Calls {
		finish = "tool_calls"
		args := string(call.Args)
		_ = json.Unmarshal(call.Args, &args) // Only a JSON string changes it.
		runes := []rune(args)
		send(object{"tool_calls": []object{{
			"index": i, "id": cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", n, i)), "type": "function",
			"function": object{"name": call.Name, "arguments": string(runes[:len(runes)/2])},
		}}}, nil, nil)
		send(object{"tool_calls": []object{{"index": i, "function": object{"arguments": string(runes[len(runes)/2:])}}}}, nil, nil)
	}

	if reply.Hang || reply.Drop {
		flush()
		if reply.Hang {
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}
	input := requestSize / 4
	send(object{}, cmp.Or(reply.Finish, finish), object{"prompt_tokens": input, "completion_tokens": chunks, "total_tokens": input + chunks})
	pending.WriteString("data: [DONE]\n\n")
	done()
	_, _ = pending.WriteTo(w)
}
