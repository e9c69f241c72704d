// Package scripted is a model for tests and benchmarks: a server, over real HTTP and SSE, that
// gives the replies it was told to. It speaks Chat Completions, OpenAI Responses, Anthropic
// Messages and Gemini, and refuses what their vendors do.
//
// A model id of a vendor's own, such as claude-opus-4-7, brings that model's rules too.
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
	// text that nothing in the request may. Otherwise the answer is a 400, and the script ends.
	Expect string `json:"expect"`
	Reject string `json:"reject"`

	// Thinking and Text are streamed a word at a time.
	Thinking string `json:"thinking"`
	Text     string `json:"text"`
	Calls    []Call `json:"calls"`
	// Hidden is signed thinking with no text, and Redacted is Anthropic's block of that name.
	Hidden   bool `json:"hidden"`
	Redacted bool `json:"redacted"`
	// Finish replaces the usual reason. Each API has its own word for "length".
	Finish string `json:"finish"`
	// Fail is sent with Header as the vendor would. If there is Text, it comes after that, in the stream.
	Fail Failure `json:"fail"`

	// DelayMs is the pause before each chunk.
	DelayMs int `json:"delayMs"`
	// Rate, if set, is the chunks in a second. It keeps to the clock, which pauses can't.
	Rate int `json:"rate"`
	// Hang keeps the stream open and unfinished until the client leaves.
	Hang bool `json:"hang"`
	// Drop breaks the connection instead of finishing, and Cut closes it in good order.
	Drop bool `json:"drop"`
	Cut  bool `json:"cut"`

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
	// Request is what the body says, as far as it was read.
	Request Request
	// Refusal is why the server refused it, if the script didn't say to.
	Refusal string
	// Usage is what a finished stream reported.
	Usage Usage
	// Arrived is when the whole request had been read, and Answered when the last write began.
	Arrived, Answered time.Time
}

// A Server is the model. Its base URL ends in /v1 for OpenAI's APIs, /v1beta for Gemini, and neither for
// Anthropic. It also serves POST /script, which replaces its replies with a JSON array of others.
type Server struct {
	// Key, if set, is the only key accepted.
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
	// Cache has it remember requests, and report the tokens of a prefix that it has seen as cached.
	Cache bool
	// Window, if set, is the most tokens in a request. A token is four bytes.
	Window int
	// MaxImage, if set, is the most bytes in an image.
	MaxImage int
	// Plain refuses all of Chat Completions but what every imitation of it takes.
	Plain bool

	mu        sync.Mutex
	replies   []Reply
	exchanges []Exchange
	// issued has each API's name with each call id that a script had it send. A server takes its own ids back.
	issued map[[2]string]bool
	cached map[digest]bool
	// revoked is the first exchange whose signatures hold.
	revoked int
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
	switch route := r.Method + " " + r.URL.Path; {
	case route == "POST /v1/chat/completions":
		s.answer(w, r, chat{})
	case route == "POST /v1/responses":
		s.answer(w, r, responses{})
	case route == "POST /v1/messages":
		s.answer(w, r, anthropic{})
	case geminiRoute.MatchString(route) && r.URL.Query().Get("alt") == "sse":
		s.answer(w, r, gemini{})
	case route == "POST /script":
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

// An api is one vendor's way to say things.
type api interface {
	// name is the API's in models.json.
	name() string
	key(*http.Request) string
	// read fills in the request, or refuses it.
	read(body value)
	// unknown is the refusal of a field, with a verb for its name.
	unknown() string
	// word returns a failure's status and body.
	word(fault) (int, object)
	// begin streams what the model writes, and end what follows a whole or failed reply.
	begin(*stream)
	end(*stream)
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, api api) {
	body, arrived, err := receive(r)
	if err != nil {
		return
	}
	out := &stream{w: w, r: r, api: api, usage: Usage{Input: len(body) / 4}}
	if s.Aside != "" && !bytes.Contains(body, []byte(`"tools":[{`)) {
		out.Text = s.Aside
		out.run(func() {})
		return
	}
	s.mu.Lock()
	in := &reading{server: s, api: api, http: r}
	in.API = api.name()
	out.n, out.Reply = len(s.exchanges), s.choose(in, body)
	exchange := Exchange{Header: r.Header, Body: body, Request: in.Request, Arrived: arrived}
	failure := fault{kind: out.Fail}
	if in.fault != nil {
		failure, exchange.Refusal = *in.fault, in.fault.String()
	} else if !s.Unchecked {
		s.accept(in, out)
	}
	s.exchanges = append(s.exchanges, exchange)
	s.mu.Unlock()

	if s.Before != nil {
		s.Before(out.n)
	}
	if failure.kind != "" && failure.kind != Refused && out.Text == "" {
		status, body := api.word(failure)
		out.Status, out.Body = status, marshal(body)
		w.Header().Set("Content-Type", "application/json")
	}
	if out.Status != 0 {
		for name, value := range out.Header {
			w.Header().Set(name, value)
		}
		w.WriteHeader(out.Status)
		_, _ = io.WriteString(w, out.Body)
		return
	}
	out.run(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.exchanges[out.n].Answered, s.exchanges[out.n].Usage = time.Now(), out.usage
	})
}

// choose refuses what the vendor would, and otherwise takes the next reply.
func (s *Server) choose(in *reading, body []byte) Reply {
	if key := in.api.key(in.http); s.Key != "" && key != s.Key {
		in.refuse(fault{kind: Auth, message: key})
	} else if !s.Unchecked {
		in.read(body)
	}
	if len(s.replies) == 0 {
		in.refuse(fault{kind: invalid, code: "script_ended", message: "The script has no more replies."})
	}
	if in.fault != nil {
		return Reply{}
	}
	reply := s.replies[0]
	s.replies = s.replies[1:]
	switch {
	case !strings.Contains(in.last, reply.Expect):
		in.refuse(fault{kind: invalid, code: "unexpected", message: fmt.Sprintf("The script expected %q in: %s", reply.Expect, in.last)})
	case reply.Reject != "" && bytes.Contains(body, []byte(reply.Reject)):
		in.refuse(fault{kind: invalid, code: "unexpected", message: fmt.Sprintf("The request has %q. It ends: %s", reply.Reject, in.last)})
	default:
		return reply
	}
	s.replies = nil // Or else a client that tries again would hide the mismatch.
	return Reply{}
}

// accept gives the stream what it needs of a request that has passed.
func (s *Server) accept(in *reading, out *stream) {
	if s.issued == nil {
		s.issued, s.cached = map[[2]string]bool{}, map[digest]bool{}
	}
	for _, call := range out.Calls {
		s.issued[[2]string{in.API, call.ID}] = call.ID != ""
	}
	out.context, out.usage.Input = in.context, in.tokens
	if in.secretive && out.Thinking != "" {
		out.Thinking, out.Hidden = "", true
	}
	if s.Cache && out.Status == 0 && out.Fail == "" {
		out.usage.CacheRead, out.usage.CacheWrite = s.cache(in)
		out.usage.Input -= out.usage.CacheRead + out.usage.CacheWrite
	}
}
