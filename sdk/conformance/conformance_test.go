package conformance_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/apierror"
	"github.com/skep-agent/skep/sdk/conformance"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/plugintest"
)

// A fault is a plugin that should fail the check with the claim, for the reason. The scaffolds and the examples are the sound ones.
type fault struct {
	claim, reason string
	// manifest is what follows the name and the command.
	manifest string
	register func(grpc.ServiceRegistrar)
}

const (
	schema  = `{"type":"object","properties":{"n":{"type":"integer","minimum":3},"tags":{"type":"array","items":{"enum":["a","b"]}}},"required":["n"]}`
	aTool   = `"tools":[{"name":"t","description":"Works.","readOnly":true,"parameters":` + schema + `}]`
	anAPI   = `"apis":[{"name":"a","routes":["POST /ask"],"keyHeader":"Authorization"}]`
	asker   = `"strategy":true,"permissions":{"model":true}`
	outcome = "gives an outcome that the host can use"
	// patience is for a check that must run out of time, which a busy machine can only hasten.
	patience = 100 * time.Millisecond
)

// rawTool serves a call without the SDK, so that it can break the protocol.
type rawTool struct {
	pb.UnimplementedToolServiceServer
	answers func(arguments string) bool
}

func (r rawTool) Call(stream pb.ToolService_CallServer) error {
	req, err := stream.Recv()
	if err != nil || !r.answers(req.GetCall().GetArguments()) {
		return err
	}
	return stream.Send(&pb.CallResponse{Kind: &pb.CallResponse_Result{Result: &pb.ToolResult{}}})
}

func toolFaults(ended <-chan struct{}) []fault {
	raw := func(answers func(string) bool) func(grpc.ServiceRegistrar) {
		return func(s grpc.ServiceRegistrar) { pb.RegisterToolServiceServer(s, rawTool{answers: answers}) }
	}
	tool := func(run func(*sdk.Call)) func(grpc.ServiceRegistrar) {
		return sdk.Plugin{Tools: map[string]sdk.Tool{"t": func(_ context.Context, call *sdk.Call) (*pb.ToolResult, error) {
			run(call)
			return nil, nil
		}}}.Register
	}
	const described, plain = "is described as models need", "answers with only its required arguments"
	var calls atomic.Int32
	return []fault{
		{described, "no description", strings.Replace(aTool, "Works.", " ", 1), tool(func(*sdk.Call) {})},
		{described, `"type": "object"`, strings.Replace(aTool, "object", "string", 1), tool(func(*sdk.Call) {})},
		{described, "no JSON Schema", strings.Replace(aTool, `"minimum":3`, `"pattern":"("`, 1), tool(func(*sdk.Call) {})},
		{plain, "no such tool", aTool, sdk.Plugin{Tools: map[string]sdk.Tool{}}.Register},
		{plain, `given {"n":3}, it ended the call with no answer`, aTool, raw(func(a string) bool { return strings.Contains(a, "tags") })},
		{plain, `"notices" permission`, aTool, tool(func(c *sdk.Call) { _ = c.Notice("Hi.") })},
		{plain, `"state" permission`, aTool, tool(func(c *sdk.Call) { c.Remember("k", "v") })},
		{plain, "only a slash command", aTool + `,"permissions":{"turns":true}`, tool(func(c *sdk.Call) { _, _ = c.Turn(&pb.Turn{}) })},
		{"answers with every argument", `given {"n":3,"tags":["b"]}`, aTool, raw(func(a string) bool { return !strings.Contains(a, "tags") })},
		{"answers when host calls fail", "limit of 64", aTool + `,"permissions":{"model":true}`, tool(func(c *sdk.Call) {
			for _, err := c.Model("", ""); pb.AsError(err).GetKind() == pb.ErrorKind_ERROR_KIND_QUOTA; {
				_, err = c.Model("", "")
			}
		})},
		{"ends when it is stopped", "didn't end within", aTool, tool(func(*sdk.Call) { <-ended })},
		// Four calls come before those, one at a time.
		{"takes calls side by side", "no answer", aTool, raw(func(string) bool { return calls.Add(1) <= 5 })},
	}
}

func hookFaults(ended <-chan struct{}) []fault {
	on := func(event string) string { return `"hooks":[{"on":"` + event + `"}],"permissions":{"turns":true}` }
	hooks := func(h sdk.Hooks) func(grpc.ServiceRegistrar) { return sdk.Plugin{Hooks: h}.Register }
	var runs atomic.Int32
	return []fault{
		{outcome, "no function", on("branch"), hooks(sdk.Hooks{})},
		{outcome, "doesn't serve", on("toolResult"), func(grpc.ServiceRegistrar) {}},
		{outcome, "no function", `"slashCommands":[{"name":"go","description":"Goes."}]`, hooks(sdk.Hooks{})},
		{outcome, "no outcome within", on("branch"), hooks(sdk.Hooks{Branch: func(context.Context, *sdk.Host, *pb.BranchChange) error {
			<-ended
			return nil
		}})},
		{outcome, "left nothing", on("input"), hooks(sdk.Hooks{Input: func(context.Context, *sdk.Host, string) (string, error) { return "", nil }})},
		{outcome, "no JSON object", on("toolCall"), hooks(sdk.Hooks{ToolCall: func(_ context.Context, _ *sdk.Host, call *pb.ToolCall) error {
			call.Arguments = "ls -l"
			return nil
		}})},
		{outcome, "edits node 99", on("context"), hooks(sdk.Hooks{Context: func(context.Context, *sdk.Host, []*pb.Entry) (sdk.Revision, error) {
			return sdk.Revision{Edits: map[uint32]string{99: "Gone."}}, nil
		}})},
		{outcome, "after a run that is done", on("runEnd"), hooks(sdk.Hooks{RunEnd: func(_ context.Context, host *sdk.Host, _ *pb.RunEnd) error {
			_, err := host.Turn(&pb.Turn{Text: "Go on."})
			return err
		}})},
		{"gives one when host calls fail", `"notices" permission`, on("branch"), hooks(sdk.Hooks{Branch: func(_ context.Context, host *sdk.Host, _ *pb.BranchChange) error {
			if _, err := host.Models(); err != nil {
				return host.Notice(err.Error())
			}
			return nil
		}})},
		{"adds the same text each run", "whole cache", on("runStart"), hooks(sdk.Hooks{RunStart: func(context.Context, *sdk.Host, *pb.RunStart) (string, error) {
			return fmt.Sprint("Run ", runs.Add(1)), nil
		}})},
	}
}

func strategyFaults(ended <-chan struct{}) []fault {
	strategy := func(propose func(*pb.Task, sdk.Ask) *pb.Proposal) func(grpc.ServiceRegistrar) {
		return sdk.Plugin{Strategy: func(_ context.Context, task *pb.Task, ask sdk.Ask) (*pb.Proposal, error) {
			return propose(task, ask), nil
		}}.Register
	}
	always := func(proposal *pb.Proposal) func(grpc.ServiceRegistrar) {
		return strategy(func(*pb.Task, sdk.Ask) *pb.Proposal {
			return &pb.Proposal{Cut: proposal.GetCut(), Mask: proposal.GetMask()}
		})
	}
	const soundly = "proposes soundly "
	return []fault{
		{soundly + "as the window fills", "part a call from its result", asker, always(&pb.Proposal{Cut: 3})},
		{soundly + "as the window fills", "no proposal within", asker, strategy(func(*pb.Task, sdk.Ask) *pb.Proposal { <-ended; return nil })},
		{soundly + "when the user asks", "the task allows 8000", asker, strategy(func(_ *pb.Task, ask sdk.Ask) *pb.Proposal {
			_, _ = ask("", strings.Repeat("word ", 9000))
			return nil
		})},
		{soundly + "for a branch that is left", "masks node 1", asker, always(&pb.Proposal{Mask: []uint32{1}})},
		{soundly + "after an earlier summary", "no cut", asker, strategy(func(task *pb.Task, _ sdk.Ask) *pb.Proposal { return &pb.Proposal{Summary: task.GetSummary()} })},
		{soundly + "with nothing before the tail", "within the latest", asker, always(&pb.Proposal{Cut: 5})},
		{"copes with a model that fails", "limit of 64", asker, strategy(func(_ *pb.Task, ask sdk.Ask) *pb.Proposal {
			for _, err := ask("", ""); pb.AsError(err).GetKind() == pb.ErrorKind_ERROR_KIND_QUOTA; {
				_, err = ask("", "")
			}
			return nil
		})},
		{"copes with a model that writes too much", "may be 1000", asker, strategy(func(task *pb.Task, ask sdk.Ask) *pb.Proposal {
			summary, _ := ask("", "Sum up.")
			return &pb.Proposal{Cut: task.GetTail(), Summary: summary}
		})},
	}
}

// amnesiac takes each change for a whole conversation.
type amnesiac struct {
	pb.UnimplementedProviderServiceServer
}

func (amnesiac) Generate(_ *pb.GenerateRequest, stream pb.ProviderService_GenerateServer) error {
	return stream.Send(&pb.GenerateResponse{Finish: &pb.Finish{}})
}

func providerFaults(<-chan struct{}) []fault {
	post := func(ctx context.Context, body any) error {
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, sdk.GatewayURL+"/ask", bytes.NewReader(fmt.Append(nil, body)))
		resp, err := sdk.Gateway().Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if said, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusOK {
			return apierror.FromResponse(resp, said)
		}
		return nil
	}
	provider := func(generate func(context.Context, *sdk.Request) error) func(grpc.ServiceRegistrar) {
		return sdk.Plugin{Provider: func(ctx context.Context, req *sdk.Request, _ *sdk.Reply) error { return generate(ctx, req) }}.Register
	}
	careless := provider(func(ctx context.Context, req *sdk.Request) error { return post(ctx, req.Messages) })
	vague := provider(func(ctx context.Context, _ *sdk.Request) error { return errors.New(fmt.Sprint(post(ctx, ""))) })
	return []fault{
		{"has routes that the gateway can use", "bad wildcard", strings.Replace(anAPI, "/ask", "/{ask", 1), careless},
		{"sends the whole conversation", "POST /ask is not among", strings.Replace(anAPI, "/ask", "/other", 1), careless},
		{"sends the whole conversation", "lacks the system prompt", anAPI, careless},
		{"keeps a conversation, or says that it hasn't", "FAILED_PRECONDITION", anAPI, func(s grpc.ServiceRegistrar) { pb.RegisterProviderServiceServer(s, amnesiac{}) }},
		{"names a refused key", "needs ERROR_KIND_AUTH", anAPI, vague},
		{"names a rate limit, and leaves the retry to the host", "needs ERROR_KIND_RATE_LIMIT", anAPI, vague},
		{"names an overload, and leaves the retry to the host", "tried again", anAPI, provider(func(ctx context.Context, _ *sdk.Request) error {
			_ = post(ctx, "")
			return post(ctx, "")
		})},
		{"fails a reply that never came", "for a whole reply", anAPI, careless},
		{"hangs up when it is stopped", "didn't close its request within", anAPI, provider(func(ctx context.Context, _ *sdk.Request) error {
			return post(context.WithoutCancel(ctx), "")
		})},
	}
}

func client(t *testing.T, manifest string, register func(grpc.ServiceRegistrar)) *conformance.Client {
	m, err := sdk.ParseManifest([]byte(`{"name":"p","command":["p"],` + manifest + "}"))
	if err != nil {
		t.Fatal(err)
	}
	c := &conformance.Client{Manifest: m, Conn: plugintest.Dial(t, register)}
	plugintest.ServeGateway(t, c)
	return c
}

func TestEachCheckCatchesItsFault(t *testing.T) {
	caught := map[string]bool{}
	for _, faults := range []func(<-chan struct{}) []fault{toolFaults, hookFaults, strategyFaults, providerFaults} {
		for i, f := range faults(nil) {
			t.Run(f.claim, func(t *testing.T) {
				c := client(t, f.manifest, faults(t.Context().Done())[i].register)
				if strings.HasSuffix(f.reason, " within") {
					c.Patience = patience
				}
				var failure string
				for result := range c.Check(t.Context()) {
					if result.Claim == f.claim {
						failure = result.Failure
					}
					caught[result.Claim] = caught[result.Claim] || failure != "" && result.Claim == f.claim
				}
				if !strings.Contains(failure, f.reason) {
					t.Errorf("got the failure %q, want %q in it", failure, f.reason)
				}
			})
		}
	}
	for claim, failed := range caught {
		if !failed {
			t.Errorf("nothing here fails the check %q", claim)
		}
	}
}

func TestArgumentsAreMadeUpFromTheSchema(t *testing.T) {
	for property, want := range map[string]string{
		`{"type":"string","minLength":9}`:                      `"examplexx"`,
		`{"type":["null","number"],"exclusiveMinimum":4}`:      `5`,
		`{"anyOf":[{"const":"x"},{"type":"null"}]}`:            `"x"`,
		`{"type":"array","minItems":2,"items":{"enum":[7]}}`:   `[7,7]`,
		`{"$ref":"#/$defs/tree"}`:                              `{}`,
		`{"type":"string","pattern":"^v.$","examples":["v1"]}`: `"v1"`,
		`{"type":"string","pattern":"^v.$"}`:                   "",
		`{"type":"array","minItems":1000000000,"items":{}}`:    "",
		`{"type":"string","minLength":1000000000}`:             "",
	} {
		var first atomic.Value
		c := client(t, `"tools":[{"name":"t","description":"Works.","parameters":{"type":"object","required":["a"],"properties":{"a":`+property+
			`},"$defs":{"tree":{"type":"object","properties":{"l":{"$ref":"#/$defs/tree"},"r":{"$ref":"#/$defs/tree"}}}}}}]`,
			func(s grpc.ServiceRegistrar) {
				pb.RegisterToolServiceServer(s, rawTool{answers: func(arguments string) bool { first.CompareAndSwap(nil, arguments); return true }})
			})
		skipped := false
		for result := range c.Check(t.Context()) {
			if skipped = skipped || result.Skipped != ""; result.Failure != "" {
				t.Errorf("%s: %+v", property, result)
			}
		}
		if skipped != (want == "") || !skipped && first.Load() != `{"a":`+want+"}" {
			t.Errorf("%s: got %v (skipped: %v), want %s", property, first.Load(), skipped, want)
		}
	}
}
