package openai_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/plugins/openai"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/scripted"
)

// A rig is the plugin over gRPC, with a scripted model at its gateway socket.
type rig struct {
	*testing.T
	scripted.Server
	client pb.ProviderServiceClient
}

func newRig(t *testing.T) *rig {
	r, dir := &rig{T: t}, hosttest.Must(os.MkdirTemp("", "s"))
	gateway, socket := filepath.Join(dir, "gateway"), filepath.Join(dir, "plugin")
	t.Setenv(sdk.GatewayEnv, gateway)
	model := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		req.URL.Path = "/v1" + req.URL.Path
		r.ServeHTTP(w, req)
	})}
	server := grpc.NewServer()
	openai.New().Register(server)
	toModel, toPlugin := hosttest.Must(net.Listen("unix", gateway)), hosttest.Must(net.Listen("unix", socket))
	go func() { _ = model.Serve(toModel) }()
	go func() { _ = server.Serve(toPlugin) }()
	conn := hosttest.Must(grpc.NewClient("unix://"+socket, grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() { _, _, _ = conn.Close(), model.Close(), os.RemoveAll(dir); server.Stop() })
	r.client = pb.NewProviderServiceClient(conn)
	return r
}

func fresh(messages ...*pb.Message) *pb.GenerateRequest {
	return &pb.GenerateRequest{
		Model:  &pb.Model{Provider: "p", Id: "m", MaxTokens: 99},
		Prompt: &pb.Prompt{System: "Be good.", Tools: []*pb.ToolSpec{{Name: "t", Parameters: `{"z":1,"a":2}`}}},
		Append: append(messages, pb.UserMessage("hi")),
	}
}

// generate returns the reply's parts in a short form, and how it finished.
func (r *rig) generate(req *pb.GenerateRequest) (string, *pb.Finish, error) {
	stream := hosttest.Must(r.client.Generate(r.Context(), req))
	var draft pb.Draft
	for {
		resp, err := stream.Recv()
		for _, delta := range resp.GetDeltas() {
			draft.Add(delta)
		}
		if err == nil && resp.GetFinish() == nil {
			continue
		}
		var parts []string
		for _, delta := range draft.Deltas() {
			if call := delta.GetPart().GetToolCall(); call != nil {
				parts = append(parts, call.GetId()+":"+call.GetName()+call.GetArguments())
			} else if thinking := delta.GetPart().GetThinking(); thinking != nil {
				parts = append(parts, "("+thinking.GetText()+")")
			} else {
				parts = append(parts, delta.GetPart().GetText())
			}
		}
		return strings.Join(parts, "|"), resp.GetFinish(), err
	}
}

func (r *rig) sent(path string) string {
	exchanges := r.Exchanges()
	return gjson.GetBytes(exchanges[len(exchanges)-1].Body, path).Raw
}

func raw(status int, contentType, body string) scripted.Reply {
	return scripted.Reply{Status: status, Header: map[string]string{"Content-Type": contentType}, Body: body}
}

func events(chunks ...string) scripted.Reply {
	return raw(200, "text/event-stream", ": a comment\r\n\r\ndata: "+strings.Join(chunks, "\r\n\r\ndata:")+"\r\n\r\n")
}

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func TestEveryShapeOfStreamIsRead(t *testing.T) {
	r := newRig(t)
	const done = "[DONE]"
	for want, reply := range map[string]scripted.Reply{
		`(a b)|c d|x:t{"é":1}`: {Thinking: "a b", Text: "c d", Calls: []scripted.Call{{ID: "x", Name: "t", Args: []byte(`{"é":1}`)}}},
		"(why)|so":             events("null", `{"choices":[]}`, `{"choices":null}`, delta(`"content":"so","reasoning":"why"`), done),
		"no marker":            events(`{"choices":[{"delta":{"content":"no marker"},"finish_reason":"stop"}]}`),
		"in parts":             events(delta(`"content":[{"type":"text","text":"in "},{"type":"text","text":"parts"}]`), done),
		"unterminated":         raw(200, "text/event-stream", `data: {"choices":[{"delta":{"content":"unterminated"},"finish_reason":"stop"}]}`),
		"I won't":              events(delta(`"content":null,"refusal":"I won't"`), done),
		"a:t{}|b:u{}": events(
			delta(`"tool_calls":[{"index":0,"id":"a","function":{"name":"t","arguments":"{"}}]`),
			delta(`"tool_calls":[{"index":1,"id":"b","function":{"name":"u","arguments":"{}"}}]`),
			delta(`"tool_calls":[{"index":0,"id":"a","function":{"name":"t","arguments":"}"}}]`), done),
		`a:t{"n":1}|b:t{}`: events(
			delta(`"tool_calls":[{"id":"a","function":{"name":"t","arguments":{"n":1}}}]`),
			delta(`"tool_calls":[{"id":"b","function":{"name":"t","arguments":"{}"}}]`), done),
		"whole|:t|:u": raw(200, "application/json", `{"choices":[{"message":{"content":"whole","tool_calls":[{"function":{"name":"t"}},{"function":{"name":"u"}}]}}]}`),
	} {
		r.Script(reply)
		if got, finish, err := r.generate(fresh()); got != want || err != nil || finish.GetError() != nil {
			t.Errorf("got %q (%v, %v), want %q", got, err, finish, want)
		}
	}
}

func TestUsageAndTheOutputLimitAreReported(t *testing.T) {
	r := newRig(t)
	r.Script(events(`{"choices":[{"finish_reason":"length","usage":{"prompt_tokens":10,"completion_tokens":3,"prompt_tokens_details":{"cached_tokens":8}}}]}`))
	_, finish, _ := r.generate(fresh())
	if u := finish.GetUsage(); finish.GetStop() != pb.StopReason_STOP_REASON_LENGTH || u.GetInput() != 2 || u.GetCacheRead() != 8 || u.GetOutput() != 3 {
		t.Error(finish)
	}
}

func TestFailuresAreToldApart(t *testing.T) {
	r := newRig(t)
	refuse := func(status int, message string) scripted.Reply {
		return raw(status, "application/json", fmt.Sprintf(`{"error":{"message":%q}}`, message))
	}
	for _, c := range []struct {
		reply      scripted.Reply
		kind, says string
	}{
		{refuse(401, "Bad key."), "AUTH", "The server answered 401 Unauthorized: Bad key."},
		{refuse(429, "insufficient_quota"), "QUOTA", ""},
		{refuse(429, "Too many tokens for the context window per minute"), "RATE_LIMIT", ""},
		{refuse(400, "This model's maximum context length is 8192"), "OVERFLOW", ""},
		{refuse(400, "m is not a valid model ID"), "UNKNOWN_MODEL", ""},
		{raw(404, "application/json", `{"error":"model 'm' not found"}`), "UNKNOWN_MODEL", "model 'm' not found"},
		{raw(404, "text/plain", "404 page not found"), "WRONG_ENDPOINT", ""},
		{raw(200, "text/html", "<html>"), "WRONG_ENDPOINT", "web page"},
		{raw(200, "application/json", `{"hello":1}`), "WRONG_ENDPOINT", "hello"},
		{raw(502, "text/html", "<html>nginx</html>"), "OVERLOADED", "502 Bad Gateway."},
		{refuse(400, "Something else"), "BAD_REQUEST", ""},
		{events(`{"error":{"code":429,"message":"Slow down"}}`), "RATE_LIMIT", "Slow down"},
		{events(`{"choices":[{"finish_reason":"content_filter"}]}`), "REFUSED", ""},
		{events(delta(`"content":"hal"`), `{"object":"error","message":"boom","code":500}`, "[DONE]"), "OVERLOADED", "boom"},
		{raw(200, "text/event-stream", "error: {\"code\":400,\"message\":\"over the context size\"}\n\ndata: [DONE]\n\n"), "OVERFLOW", "over the"},
		{events("[DONE]"), "NETWORK", ""},
		{raw(200, "text/event-stream", `data: {"choi`), "NETWORK", ""},
		{raw(200, "text/plain", "Ollama is running"), "WRONG_ENDPOINT", "Ollama is running"},
		{events(delta(`"content":"cut"`)), "NETWORK", ""},
		{scripted.Reply{Text: "cut", Drop: true}, "NETWORK", ""},
	} {
		r.Script(c.reply)
		_, finish, _ := r.generate(fresh())
		if got := finish.GetError(); got.GetKind().String() != "ERROR_KIND_"+c.kind || !strings.Contains(got.GetMessage(), c.says) {
			t.Errorf("%v: got %v %q, want %s", c.reply, got.GetKind(), got, c.kind)
		}
	}
}

func TestRetryAfterIsPassedOnUnlessUnreadable(t *testing.T) {
	r := newRig(t)
	for value, want := range map[string]uint32{"2": 2000, "0.5": 500, "soon": 0, "-1": 0, "NaN": 0, "Mon, 01 Jan 2001 00:00:00 GMT": 0} {
		r.Script(scripted.Reply{Status: 429, Header: map[string]string{"Retry-After": value}})
		if _, finish, _ := r.generate(fresh()); finish.GetError().GetRetryAfterMs() != want {
			t.Errorf("%s: got %d, want %d", value, finish.GetError().GetRetryAfterMs(), want)
		}
	}
}

func TestAnUntidyHistoryIsSentInAFormThatAnyServerTakes(t *testing.T) {
	r := newRig(t)
	call := &pb.ToolCall{Id: "a", Name: "t", Arguments: `{"cut`}
	thinking := &pb.Part{Kind: &pb.Part_Thinking{Thinking: &pb.Thinking{Text: "hm", Api: "openai-completions", Signature: []byte("reasoning_content")}}}
	for model, reasoning := range map[string]string{"p/m": `"reasoning_content":"hm",`, "other/m": ""} {
		r.Script(scripted.Reply{Text: "ok"})
		_, _, _ = r.generate(fresh(
			&pb.Message{Role: pb.Role_ROLE_ASSISTANT, Model: model, Parts: []*pb.Part{thinking, pb.CallPart(call)}},
			pb.ToolMessage(call, &pb.ToolResult{Text: "\r\n"}), pb.UserMessage("<a>")))
		want := `[{"content":"Be good.","role":"system"},` +
			`{"content":"",` + reasoning + `"role":"assistant","tool_calls":[{"function":{"arguments":"{}","name":"t"},"id":"a","type":"function"}]},` +
			`{"content":"(no output)","role":"tool","tool_call_id":"a"},{"content":"<a>\n\nhi","role":"user"}]`
		if got := r.sent("messages"); got != want || r.sent("tools.0.function.parameters") != `{"z":1,"a":2}` {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestARefusedFieldIsDroppedAndNotSentAgain(t *testing.T) {
	r := newRig(t)
	r.Script(raw(400, "", "Use 'max_completion_tokens' instead."), raw(422, "", "stream_options: extra inputs are not permitted"),
		scripted.Reply{Text: "one"}, scripted.Reply{Text: "two"})
	for _, want := range []string{"one", "two"} {
		got, _, _ := r.generate(fresh())
		if got != want || r.sent("max_completion_tokens") != "99" || r.sent("max_tokens")+r.sent("stream_options") != "" {
			t.Errorf("got %q after %s", got, r.sent("@this"))
		}
	}
}

func TestARequestIsAChangeToTheLast(t *testing.T) {
	r := newRig(t)
	r.Script(scripted.Reply{}, scripted.Reply{})
	answer := &pb.Message{Role: pb.Role_ROLE_ASSISTANT, Parts: []*pb.Part{pb.TextPart("kept")}}
	change := &pb.GenerateRequest{Model: fresh().GetModel(), Keep: 1, Append: []*pb.Message{pb.UserMessage("new")}}
	if _, _, err := r.generate(change); status.Code(err) != codes.FailedPrecondition {
		t.Fatalf("a change to nothing gave %v", err)
	}
	_, _, _ = r.generate(fresh(answer))
	_, _, _ = r.generate(change)
	if got := r.sent("messages.#.content"); got != `["Be good.","kept","new"]` {
		t.Error(got)
	}
}
