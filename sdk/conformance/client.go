package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Client calls a plugin as the host does, and stands in for the host. Its methods return
// an error where the plugin breaks the protocol, or does what its manifest doesn't declare.
type Client struct {
	Manifest *sdk.Manifest
	Conn     grpc.ClientConnInterface
	// Answer replies to the host calls that the manifest permits. If it is nil or
	// returns nil, a model says "Done.", the user says no and the settings are the manifest's.
	Answer func(*pb.HostCall) *pb.HostReply
	// Patience, if set, replaces the time that a hook, a strategy or a stopped call has.
	Patience time.Duration

	server atomic.Pointer[http.Handler]
	mu     sync.Mutex
	state  map[string]string
}

// stopTime is the host's, with slack for a busy machine.
const stopTime = sdk.StopTime + 3*time.Second

// within returns a context that ends at a time limit, with an error that says what didn't happen.
func (c *Client) within(ctx context.Context, limit time.Duration, what string) (context.Context, context.CancelFunc) {
	limit = cmp.Or(c.Patience, limit)
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("it %s within %v", what, limit))
}

// Call runs a tool with JSON arguments. The end of ctx stops it as a user would, and the result may then be nil.
func (c *Client) Call(ctx context.Context, tool, arguments string) (*pb.ToolResult, error) {
	return c.call(ctx, tool, arguments, c.Answer)
}

func (c *Client) call(ctx context.Context, tool, arguments string, answer answer) (*pb.ToolResult, error) {
	live, end := context.WithCancelCause(context.WithoutCancel(ctx))
	defer end(nil)
	stream, err := pb.NewToolServiceClient(c.Conn).Call(live)
	if err != nil {
		return nil, explain(live, err)
	}
	// Recv has the cause of any failure to send.
	_ = stream.Send(&pb.CallRequest{Call: &pb.ToolCall{Id: "call1", Name: tool, Arguments: arguments}, State: c.State()})
	var sending sync.Mutex
	defer context.AfterFunc(ctx, func() {
		grace, cancel := c.within(live, stopTime, "was stopped, and didn't end")
		context.AfterFunc(grace, func() { end(context.Cause(grace)); cancel() })
		sending.Lock()
		defer sending.Unlock()
		_ = stream.CloseSend()
	})()
	var text strings.Builder
	host := c.host(answer, anyButTurns)
	for {
		resp, err := stream.Recv()
		switch result := resp.GetResult(); {
		case ctx.Err() != nil && (errors.Is(err, io.EOF) || status.Code(err) == codes.Canceled && live.Err() == nil):
			return nil, nil
		case err != nil:
			return nil, explain(live, err)
		case result != nil:
			result.Text = text.String() + result.GetText()
			return result, c.remember(result.GetState())
		case resp.GetHostCall() == nil:
			if text.WriteString(resp.GetText()); text.Len() > sdk.MaxMessageSize {
				return nil, errEndless
			}
			continue
		}
		reply, err := host(resp.GetHostCall())
		if err != nil {
			return nil, err
		}
		sending.Lock()
		if ctx.Err() == nil {
			_ = stream.Send(&pb.CallRequest{Reply: reply})
		}
		sending.Unlock()
	}
}

var errEndless = errors.New("it sends text without end")

// Hook runs a hook or a slash command. A refusal is in the outcome.
func (c *Client) Hook(ctx context.Context, hook *pb.Hook) (*pb.HookOutcome, error) {
	return c.hook(ctx, hook, c.Answer)
}

func (c *Client) hook(ctx context.Context, hook *pb.Hook, answer answer) (*pb.HookOutcome, error) {
	limit, rule := sdk.HookTime, anyButTurns
	if hook.GetSlash() != nil {
		limit = time.Minute // The host sets none, but here no model and no user is slow.
	}
	if hook.GetSlash() != nil || hook.GetRunEnd().GetState() == pb.RunState_RUN_STATE_DONE {
		rule = func(*pb.HostCall) error { return nil }
	}
	ctx, cancel := c.within(ctx, limit, "gave no outcome")
	defer cancel()
	first := &pb.RunRequest{Kind: &pb.RunRequest_Hook{Hook: &pb.Hook{State: c.State(), Kind: hook.GetKind()}}}
	resp, err := converse(ctx, pb.NewHookServiceClient(c.Conn).Run, first, c.host(answer, rule), func(reply *pb.HostReply) *pb.RunRequest {
		return &pb.RunRequest{Kind: &pb.RunRequest_Reply{Reply: reply}}
	})
	switch outcome := resp.GetOutcome(); {
	case err != nil:
		return nil, err
	case outcome == nil:
		return nil, errors.New("it sent a response with no outcome")
	case outcome.GetRefusal() == sdk.ErrNoHook.Error():
		return nil, sdk.ErrNoHook
	default:
		return outcome, c.remember(outcome.GetState())
	}
}

// Compact asks a strategy for a proposal, and fails if the host would refuse that.
func (c *Client) Compact(ctx context.Context, task *pb.Task) (*pb.Proposal, error) {
	return c.compact(ctx, task, c.Answer)
}

func (c *Client) compact(ctx context.Context, task *pb.Task, answer answer) (*pb.Proposal, error) {
	ctx, cancel := c.within(ctx, sdk.StrategyTime, "gave no proposal")
	defer cancel()
	host := c.host(answer, func(call *pb.HostCall) error {
		if call.GetModel() == nil {
			return errors.New("a strategy can only ask a model")
		}
		if size := pb.Tokens(call.GetModel().GetSystem() + call.GetModel().GetText()); size > int(task.GetQuestionTokens()) {
			return fmt.Errorf("its question is about %d tokens, and the task allows %d", size, task.GetQuestionTokens())
		}
		return nil
	})
	first := &pb.CompactRequest{Kind: &pb.CompactRequest_Task{Task: task}}
	resp, err := converse(ctx, pb.NewStrategyServiceClient(c.Conn).Compact, first, host, func(reply *pb.HostReply) *pb.CompactRequest {
		return &pb.CompactRequest{Kind: &pb.CompactRequest_Reply{Reply: reply}}
	})
	if err != nil {
		return nil, err
	}
	return resp.GetProposal(), task.Check(resp.GetProposal())
}

// converse returns the first response that is no host call.
func converse[Req, Resp any, R interface {
	*Resp
	GetHostCall() *pb.HostCall
}](ctx context.Context, open func(context.Context, ...grpc.CallOption) (grpc.BidiStreamingClient[Req, Resp], error),
	next *Req, host func(*pb.HostCall) (*pb.HostReply, error), wrap func(*pb.HostReply) *Req,
) (*Resp, error) {
	stream, err := open(ctx)
	if err != nil {
		return nil, explain(ctx, err)
	}
	for {
		_ = stream.Send(next) // Recv has the cause of a failure.
		resp, err := stream.Recv()
		if err != nil {
			return nil, explain(ctx, err)
		}
		if R(resp).GetHostCall() == nil {
			return resp, nil
		}
		reply, err := host(R(resp).GetHostCall())
		if err != nil {
			return nil, err
		}
		next = wrap(reply)
	}
}

// Generate asks a provider for a reply. Its own failure is in the finish.
func (c *Client) Generate(ctx context.Context, req *pb.GenerateRequest) (*pb.Message, *pb.Finish, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("it didn't finish within a minute"))
	defer cancel()
	stream, err := pb.NewProviderServiceClient(c.Conn).Generate(ctx, req)
	var draft pb.Draft
	var resp *pb.GenerateResponse
	for err == nil && resp.GetFinish() == nil {
		resp, err = stream.Recv()
		for _, delta := range resp.GetDeltas() {
			draft.Add(delta)
		}
		if draft.Size() > sdk.MaxMessageSize {
			return nil, nil, errEndless
		}
	}
	if err != nil {
		return nil, nil, explain(ctx, err)
	}
	reply := &pb.Message{Role: pb.Role_ROLE_ASSISTANT}
	for _, delta := range draft.Deltas() {
		reply.Parts = append(reply.Parts, delta.GetPart())
	}
	return reply, resp.GetFinish(), nil
}

// A failure is a call that the plugin ended with a gRPC status.
type failure struct{ status *status.Status }

func (f failure) Error() string              { return "it failed: " + f.status.Message() }
func (f failure) GRPCStatus() *status.Status { return f.status }

// explain says why a stream ended too soon.
func explain(ctx context.Context, err error) error {
	if status.Code(err) == codes.DeadlineExceeded {
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < time.Second {
			<-ctx.Done() // The plugin's clock ran out first.
		}
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF):
		return errors.New("it ended the call with no answer")
	case status.Code(err) == codes.Unavailable:
		return errors.New("it crashed")
	case status.Code(err) == codes.Unimplemented:
		return fmt.Errorf("it doesn't serve this: %s", status.Convert(err).Message())
	}
	return failure{status.Convert(err)}
}
