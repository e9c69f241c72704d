// Package scripted is a model for tests and benchmarks: a Chat Completions
// server, over real HTTP and SSE, that gives the replies it was told to.
package scripted

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Reply is the answer to one request.
type Reply struct {
	// Expect is text that the request's last message must contain, and Reject
	// text that nothing in the request may. Otherwise the answer is a 400.
	Expect string `json:"expect"`
	Reject string `json:"reject"`

	// Thinking and Text are streamed a word at a time.
	Thinking string `json:"thinking"`
	Text     string `json:"text"`
	Calls    []Call `json:"calls"`
	// Finish replaces the usual finish_reason.
	Finish string `json:"finish"`

	// DelayMs is the pause before each chunk.
	DelayMs int `json:"delayMs"`
	// Hang keeps the stream open and unfinished until the client leaves.
	Hang bool `json:"hang"`
	// Drop breaks the connection instead of finishing.
	Drop bool `json:"drop"`

	// Status, if set, sends Header and Body as they are instead of a stream.
	Status int               `json:"status"`
	Header map[string]string `json:"header"`
	Body   string            `json:"body"`
}

// A Call is a tool call. Args is its arguments, or a JSON string to be sent as their text.
type Call struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

// An Exchange is a request that the server took.
type Exchange struct {
	Header http.Header
	Body   []byte
	// Arrived is when the whole request had been read, and Answered when the last write began.
	Arrived, Answered time.Time
}

// A Server is the model. Its base URL ends in /v1. Besides the API it serves
// POST /script, which replaces its replies with a JSON array of others.
type Server struct {
	// Key, if set, is the only bearer token accepted.
	Key string
	// Models, if set, are the only model ids accepted.
	Models []string
	// Unchecked skips reading requests' JSON, so that a benchmark times the client alone.
	Unchecked bool
	// Aside, if set, is the text that answers any request with no tools, such as one
	// for a title. That request takes no reply from the script, and is no exchange.
	Aside string
	// Before, if set, is called before exchange n is answered.
	Before func(n int)

	mu        sync.Mutex
	replies   []Reply
	exchanges []Exchange
}

// Script replaces the replies that are still to be given.
func (s *Server) Script(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = replies
}

// Exchanges returns every request so far.
func (s *Server) Exchanges() []Exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.exchanges)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.Method + " " + r.URL.Path {
	case "POST /v1/chat/completions":
		s.complete(w, r)
	case "POST /script":
		var replies []Reply
		if err := json.NewDecoder(r.Body).Decode(&replies); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		s.Script(replies...)
	default:
		http.NotFound(w, r)
	}
}

// buffers are reused, so that a long request's time of arrival doesn't include allocating for it.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func receive(r *http.Request) (body []byte, arrived time.Time, err error) {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	_, err = buffer.ReadFrom(r.Body)
	arrived = time.Now()
	return bytes.Clone(buffer.Bytes()), arrived, err
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	body, arrived, err := receive(r)
	if err != nil {
		return
	}
	if s.Aside != "" && !bytes.Contains(body, []byte(`"tools":[{`)) {
		stream(w, r, Reply{Text: s.Aside}, 0, len(body), func() {})
		return
	}
	s.mu.Lock()
	n := len(s.exchanges)
	s.exchanges = append(s.exchanges, Exchange{Header: r.Header, Body: body, Arrived: arrived})
	reply := s.choose(r.Header, body)
	s.mu.Unlock()

	if s.Before != nil {
		s.Before(n)
	}
	if reply.Status != 0 {
		for name, value := range reply.Header {
			w.Header().Set(name, value)
		}
		w.WriteHeader(reply.Status)
		_, _ = io.WriteString(w, reply.Body)
		return
	}
	stream(w, r, reply, n, len(body), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.exchanges[n].Answered = time.Now()
	})
}

// choose refuses what a vendor would, and otherwise takes the next reply.
func (s *Server) choose(header http.Header, body []byte) Reply {
	if key := strings.TrimPrefix(header.Get("Authorization"), "Bearer "); s.Key != "" && key != s.Key {
		return refusal(http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided: %s.", key)
	}
	var req request
	if !s.Unchecked {
		if err := req.parse(body); err != nil {
			return refusal(http.StatusBadRequest, "invalid_request", "%v", err)
		}
		if s.Models != nil && !slices.Contains(s.Models, req.Model) {
			return refusal(http.StatusNotFound, "model_not_found", "The model `%s` does not exist.", req.Model)
		}
	}
	if len(s.replies) == 0 {
		return refusal(http.StatusBadRequest, "script_ended", "The script has no more replies.")
	}
	reply := s.replies[0]
	s.replies = s.replies[1:]
	if last := req.lastText(); !strings.Contains(last, reply.Expect) {
		return refusal(http.StatusBadRequest, "unexpected", "The script expected %q in: %s", reply.Expect, last)
	}
	if reply.Reject != "" && strings.Contains(string(body), reply.Reject) {
		return refusal(http.StatusBadRequest, "unexpected", "The request has %q. It ends: %s", reply.Reject, req.lastText())
	}
	return reply
}

func refusal(status int, code, format string, args ...any) Reply {
	body, _ := json.Marshal(object{"error": object{"code": code, "message": fmt.Sprintf(format, args...)}})
	return Reply{Status: status, Header: map[string]string{"Content-Type": "application/json"}, Body: string(body)}
}
