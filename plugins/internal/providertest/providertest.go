// Package providertest calls a provider in tests, over gRPC as the host does, with a scripted model at its gateway.
package providertest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/plugintest"
	"github.com/skep-agent/skep/sdk/scripted"
)

// A Rig is a plugin and its model.
type Rig struct {
	scripted.Server
	t      testing.TB
	client pb.ProviderServiceClient
}

// Serve runs a plugin until the test ends. Base is the path of the model's base URL.
func Serve(t testing.TB, plugin func() sdk.Plugin, base string) *Rig {
	r := &Rig{t: t}
	plugintest.ServeGateway(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		req.URL.Path = base + req.URL.Path
		r.ServeHTTP(w, req)
	}))
	r.client = pb.NewProviderServiceClient(plugintest.Dial(t, plugin().Register))
	return r
}

// Fresh starts a conversation with one tool.
func Fresh(model *pb.Model, messages ...*pb.Message) *pb.GenerateRequest {
	return &pb.GenerateRequest{
		Conversation: "c", Model: model, Append: messages,
		Prompt: &pb.Prompt{System: "Be good.", Tools: []*pb.ToolSpec{{Name: "t", Parameters: Schema}}},
	}
}

// Schema is that tool's. Its keys are in no alphabet's order.
const Schema = `{"type":"object","properties":{"z":{},"a":{}}}`

// Thinker returns a model that is asked to think at a level, for which the API may have a word.
func Thinker(id, level, effort, compat string) *pb.Model {
	thinking, _ := pb.ParseThinking(level)
	return &pb.Model{Id: id, MaxTokens: 32000, Levels: []pb.ThinkingLevel{thinking}, Thinking: thinking, Effort: effort, Compat: compat}
}

// Assistant returns a message of the model's.
func Assistant(parts ...*pb.Part) *pb.Message {
	return &pb.Message{Role: pb.Role_ROLE_ASSISTANT, Parts: parts}
}

// Call returns the reply as a message, and how it finished.
func (r *Rig) Call(req *pb.GenerateRequest) (*pb.Message, *pb.Finish, error) {
	stream, err := r.client.Generate(r.t.Context(), req)
	var draft pb.Draft
	var resp *pb.GenerateResponse
	for err == nil && resp.GetFinish() == nil {
		resp, err = stream.Recv()
		for _, delta := range resp.GetDeltas() {
			draft.Add(delta)
		}
	}
	reply := Assistant()
	for _, delta := range draft.Deltas() {
		reply.Parts = append(reply.Parts, delta.GetPart())
	}
	return reply, resp.GetFinish(), err
}

// Ask scripts the replies and makes the request, which must succeed.
func (r *Rig) Ask(req *pb.GenerateRequest, replies ...scripted.Reply) (*pb.Message, *pb.Finish) {
	r.t.Helper()
	r.Script(replies...)
	reply, finish, err := r.Call(req)
	if err != nil || finish.GetError() != nil {
		r.t.Fatalf("%v %v, for %s", err, finish.GetError(), r.Sent("@this"))
	}
	return reply, finish
}

// Sent returns the JSON at a gjson path of the last request.
func (r *Rig) Sent(path string) string {
	exchanges := r.Exchanges()
	return gjson.GetBytes(exchanges[len(exchanges)-1].Body, path).Raw
}

// Want checks the JSON at a path of the last request.
func (r *Rig) Want(path, want string) {
	r.t.Helper()
	if got := r.Sent(path); got != want {
		r.t.Errorf("%s:\ngot  %s\nwant %s", path, got, want)
	}
}

// Fails checks the error that a reply gives: its kind, without the prefix, and some of its words.
// It returns the milliseconds that the server asked to wait.
func (r *Rig) Fails(reply scripted.Reply, kind, says string) uint32 {
	r.t.Helper()
	r.Script(reply)
	_, finish, _ := r.Call(Fresh(&pb.Model{Id: "m"}, pb.UserMessage("hi")))
	got := finish.GetError()
	if got.GetKind().String() != "ERROR_KIND_"+kind || !strings.Contains(got.GetMessage(), says) {
		r.t.Errorf("%s%s: got %v %q, want %s %q", reply.Fail, reply.Body, got.GetKind(), got.GetMessage(), kind, says)
	}
	return got.GetRetryAfterMs()
}

// Spends checks the [Counts] of a reply that fails.
func (r *Rig) Spends(reply scripted.Reply, want string) {
	r.t.Helper()
	r.Script(reply)
	if _, finish, _ := r.Call(Fresh(&pb.Model{Id: "m"}, pb.UserMessage("hi"))); finish.GetError() == nil || Counts(finish) != want {
		r.t.Errorf("%s: got %v, want an error and %s", reply.Body, finish, want)
	}
}

// Short returns a message as text|(thinking)|id:name{arguments}, without its textless state.
func Short(m *pb.Message) string {
	var parts []string
	for _, part := range m.GetParts() {
		if call := part.GetToolCall(); call != nil {
			parts = append(parts, call.GetId()+":"+call.GetName()+call.GetArguments())
		} else if text := part.GetThinking().GetText(); text != "" {
			parts = append(parts, "("+text+")")
		} else if part.GetThinking() == nil {
			parts = append(parts, part.GetText())
		}
	}
	return strings.Join(parts, "|")
}

// Counts returns the input, cache reads, cache writes and output.
func Counts(finish *pb.Finish) string {
	u := finish.GetUsage()
	return fmt.Sprint(u.GetInput(), u.GetCacheRead(), u.GetCacheWrite(), u.GetOutput())
}

// Raw is an answer as it stands.
func Raw(status int, contentType, body string) scripted.Reply {
	return scripted.Reply{Status: status, Header: map[string]string{"Content-Type": contentType}, Body: body}
}

// Events is a stream of these data.
func Events(data ...string) scripted.Reply {
	return Raw(http.StatusOK, "text/event-stream", ": a comment\r\n\r\ndata: "+strings.Join(data, "\r\n\r\ndata:")+"\r\n\r\n")
}

// Stream times a reply of 20,000 deltas.
func Stream(b *testing.B, plugin func() sdk.Plugin, base string) {
	r, reply := Serve(b, plugin, base), scripted.Reply{Text: strings.Repeat("word ", 20000)}
	for b.Loop() {
		r.Ask(Fresh(&pb.Model{Id: "m"}, pb.UserMessage("hi")), reply)
	}
}
