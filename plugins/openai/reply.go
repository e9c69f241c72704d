package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"math"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"

	"github.com/skep-agent/skep/plugins/internal/apierror"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

const api = "openai-completions"

// The indexes of a reply's parts.
const (
	thinkingPart = iota
	textPart
	firstCallPart
)

// A chunk is one event of a stream, or the whole answer of a server that doesn't stream.
type chunk struct {
	Choices []struct {
		Delta        *delta `json:"delta"`
		Message      *delta `json:"message"`
		FinishReason string `json:"finish_reason"`
		Usage        *usage `json:"usage"`
	} `json:"choices"`
	Usage  *usage `json:"usage"`
	Error  any    `json:"error"`
	Object string `json:"object"`
}

type delta struct {
	Content          content     `json:"content"`
	Refusal          string      `json:"refusal"`
	ReasoningContent string      `json:"reasoning_content"`
	Reasoning        string      `json:"reasoning"`
	ToolCalls        []callDelta `json:"tool_calls"`
}

// content is text, which some servers send as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if value := gjson.ParseBytes(data); value.IsArray() {
		for _, part := range value.Get("#.text").Array() {
			*c += content(pb.ValidText(part.String()))
		}
	} else {
		*c = content(pb.ValidText(value.String()))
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
}

type usage struct {
	Prompt     uint32 `json:"prompt_tokens"`
	Completion uint32 `json:"completion_tokens"`
	Details    struct {
		Cached uint32 `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

// A reader turns chunks into a reply.
type reader struct {
	reply           *sdk.Reply
	begun, finished bool
	calls           map[int]openCall // by the server's index
	nextCall        uint32
}

type openCall struct {
	part uint32
	id   string
}

func readReply(resp *http.Response, reply *sdk.Reply) error {
	r := &reader{reply: reply, calls: map[int]openCall{}, nextCall: firstCallPart}
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	switch mediaType {
	case "text/html":
		return pb.Errorf(pb.ErrorKind_ERROR_KIND_WRONG_ENDPOINT, "The server answered with a web page.")
	case "application/json":
		body, err := io.ReadAll(io.LimitReader(resp.Body, sdk.MaxMessageSize))
		if err != nil {
			return apierror.Broken(err)
		}
		if err := r.take(body); err != nil || r.finished {
			return err
		}
		return pb.Errorf(pb.ErrorKind_ERROR_KIND_WRONG_ENDPOINT, "The server's answer is not a chat completion: %.200s", body)
	}
	return r.readStream(resp, mediaType)
}

func (r *reader) readStream(resp *http.Response, mediaType string) error {
	// Past the end, a server that holds the connection open loses it. Others keep it for the next request.
	body := resp.Body
	linger := time.AfterFunc(math.MaxInt64, func() { _ = body.Close() })
	defer linger.Stop()
	var start limitedBuffer
	// Some servers leave the last event unterminated, and llama.cpp names an error's field "error".
	resp.Body = io.NopCloser(io.MultiReader(io.TeeReader(body, &start), strings.NewReader("\n\n")))
	events, done := ssestream.NewDecoder(resp), false
	for events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if string(data) == "[DONE]" {
			done = true
			linger.Reset(200 * time.Millisecond)
		} else if err := r.take(data); err != nil && !done {
			if !json.Valid(data) && !events.Next() {
				return apierror.Broken(cmp.Or(events.Err(), io.ErrUnexpectedEOF)) // It was cut off.
			}
			return err
		} else if r.finished && !done {
			linger.Reset(2 * time.Second) // Usage may follow.
		}
	}
	_, failure, hasFailure := strings.Cut("\n"+string(start), "\nerror:")
	switch {
	case r.finished || done && r.begun:
		return nil
	case hasFailure:
		line, _, _ := strings.Cut(failure, "\n")
		return apierror.FromStream([]byte(line))
	case mediaType != "text/event-stream" && !r.begun && events.Err() == nil:
		return pb.Errorf(pb.ErrorKind_ERROR_KIND_WRONG_ENDPOINT, "The server's answer is not a chat completion: %.200s", start)
	}
	return apierror.Broken(cmp.Or(events.Err(), io.ErrUnexpectedEOF))
}

// A limitedBuffer keeps the first 4 KB written to it.
type limitedBuffer []byte

func (b *limitedBuffer) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), 4<<10-len(*b))]...)
	return len(p), nil
}

func (r *reader) take(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return pb.Errorf(pb.ErrorKind_ERROR_KIND_WRONG_ENDPOINT, "The server sent what is not a chat completion: %.200s", data)
	}
	if c.Error != nil || c.Object == "error" {
		return apierror.FromStream(data)
	}
	r.takeUsage(c.Usage)
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	r.takeUsage(choice.Usage)
	if d := cmp.Or(choice.Delta, choice.Message); d != nil {
		r.takeDelta(d)
		r.begun = r.begun || d.Content != "" || d.Refusal != "" || d.ToolCalls != nil
	}
	r.finished = r.finished || choice.FinishReason != "" || choice.Delta == nil && choice.Message != nil
	switch choice.FinishReason {
	case "length":
		r.reply.Stop = pb.StopReason_STOP_REASON_LENGTH
	case "content_filter":
		return pb.Errorf(pb.ErrorKind_ERROR_KIND_REFUSED, "The provider's content filter stopped the reply.")
	case "error":
		return pb.Errorf(pb.ErrorKind_ERROR_KIND_OVERLOADED, "The server ended the reply with an error.")
	}
	return nil
}

func (r *reader) takeDelta(d *delta) {
	if text := cmp.Or(d.ReasoningContent, d.Reasoning); text != "" {
		field := "reasoning_content"
		if d.ReasoningContent == "" {
			field = "reasoning"
		}
		thinking := &pb.Thinking{Text: text, Api: api, Signature: []byte(field)}
		r.reply.Add(thinkingPart, &pb.Part{Kind: &pb.Part_Thinking{Thinking: thinking}})
	}
	if text := string(d.Content) + d.Refusal; text != "" {
		r.reply.Add(textPart, pb.TextPart(text))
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

		var arguments string
		if json.Unmarshal(c.Function.Arguments, &arguments) != nil {
			arguments = pb.ValidText(string(c.Function.Arguments))
		}
		r.reply.Add(call.part, pb.CallPart(&pb.ToolCall{Id: call.id, Name: c.Function.Name, Arguments: arguments}))
	}
}

func (r *reader) takeUsage(u *usage) {
	if u != nil {
		cached := min(u.Details.Cached, u.Prompt)
		r.reply.Usage = &pb.Usage{Input: u.Prompt - cached, CacheRead: cached, Output: u.Completion}
	}
}
