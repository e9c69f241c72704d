package plugin

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// Call runs one of the plugin's tools, and hands what comes before the result to progress.
// When it returns the tool has ended, even if ctx ended first.
func (i *Instance) Call(ctx context.Context, call *pb.CallRequest, progress func(*pb.CallResponse), answer Answer) (*pb.ToolResult, error) {
	p, err := i.ready(ctx)
	if err != nil {
		return nil, err
	}
	streamCtx, finish := context.WithCancel(context.WithoutCancel(ctx))
	defer finish()
	stream, err := pb.NewToolServiceClient(p.conn).Call(streamCtx)
	if err != nil {
		return nil, i.explain(ctx, p, err)
	}
	_ = stream.Send(call) // Recv has the cause of a failure.
	var sending sync.Mutex
	defer context.AfterFunc(ctx, func() {
		go func() { // A plugin that doesn't read can hold a reply up for good.
			sending.Lock()
			defer sending.Unlock()
			_ = stream.CloseSend()
		}()
		select {
		case <-time.After(sdk.StopTime):
			i.Stop()
		case <-streamCtx.Done():
		}
	})()
	replyTo := i.answerer(answer)
	for {
		resp, err := stream.Recv()
		switch result := resp.GetResult(); {
		case err != nil, result.GetIsError() && ctx.Err() != nil:
			return nil, i.explain(ctx, p, err)
		case result != nil:
			i.succeeded()
			return result, nil
		case resp.GetHostCall() == nil:
			progress(resp)
			continue
		}
		reply, err := replyTo(ctx, resp.GetHostCall())
		if err != nil {
			i.Stop() // The tool must have ended when this returns.
			return nil, err
		}
		sending.Lock()
		if ctx.Err() == nil {
			_ = stream.Send(&pb.CallRequest{Reply: reply})
		}
		sending.Unlock()
	}
}

// A Conversation is one run's requests to a provider. Each sends only what the last one lacked.
type Conversation struct {
	Instance *Instance
	ID       string
	// Blob returns an image's data.
	Blob func(ctx context.Context, hash string) ([]byte, error)

	// What the plugin holds. Messages never change, so they are compared by address.
	process *process
	prompt  *pb.Prompt
	sent    []*pb.Message
}

// Generate asks for one reply. The provider's own failure is returned as a [*pb.Error], with any usage.
func (c *Conversation) Generate(ctx context.Context, model *pb.Model, prompt *pb.Prompt, messages []*pb.Message, add func(*pb.Delta) error) (*pb.Finish, error) {
	p, err := c.Instance.ready(ctx)
	if err != nil {
		return nil, err
	}
	keep := 0
	if p == c.process && prompt == c.prompt {
		for keep < min(len(c.sent), len(messages)) && c.sent[keep] == messages[keep] {
			keep++
		}
	}
	c.process = nil // Until the reply is whole, what the plugin holds is unknown.
	finish, err := c.generate(ctx, p, model, prompt, messages, keep, add)
	if status.Code(err) == codes.FailedPrecondition {
		finish, err = c.generate(ctx, p, model, prompt, messages, 0, add)
	}
	if err != nil {
		return nil, c.Instance.explain(ctx, p, err)
	}
	c.Instance.succeeded()
	c.process, c.prompt, c.sent = p, prompt, append(c.sent[:keep], messages[keep:]...)
	if finish.GetError() != nil {
		return finish, finish.GetError()
	}
	return finish, nil
}

func (c *Conversation) generate(ctx context.Context, p *process, model *pb.Model, prompt *pb.Prompt, messages []*pb.Message, keep int, add func(*pb.Delta) error) (*pb.Finish, error) {
	req := &pb.GenerateRequest{Conversation: c.ID, Model: model, Keep: uint32(keep)}
	for _, message := range messages[keep:] {
		message, err := c.withData(ctx, message)
		if err != nil {
			return nil, pb.AsError(err)
		}
		req.Append = append(req.Append, message)
	}
	if keep == 0 {
		req.Prompt = prompt
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := pb.NewProviderServiceClient(p.conn).Generate(ctx, req)
	if err != nil {
		return nil, err
	}
	for size := 0; ; {
		resp, err := stream.Recv()
		if err != nil {
			return nil, err
		}
		if plugin := c.Instance.spec.Plugin; plugin.Pin != nil {
			if size += proto.Size(resp); size > maxStrangersMessage {
				return nil, pb.Errorf(pb.ErrorKind_ERROR_KIND_UNSPECIFIED, "The %s plugin's reply passed %d MB.", plugin.Name, maxStrangersMessage>>20)
			}
		}
		for _, delta := range resp.GetDeltas() {
			if err := add(delta); err != nil {
				return nil, err
			}
		}
		if finish := resp.GetFinish(); finish != nil {
			return finish, nil
		}
	}
}

// withData returns the message with its images' data.
func (c *Conversation) withData(ctx context.Context, message *pb.Message) (_ *pb.Message, err error) {
	if slices.Collect(message.Images()) == nil {
		return message, nil
	}
	message = proto.CloneOf(message)
	for image := range message.Images() {
		if image.Data, err = c.Blob(ctx, image.GetHash()); err != nil {
			return nil, err
		}
	}
	return message, nil
}

// exitGrace is how long a process whose connection broke has to die of its own cause.
const exitGrace = time.Second

// explain tells apart a cancelled call, a dead plugin and one that broke the protocol.
func (i *Instance) explain(ctx context.Context, p *process, err error) error {
	if _, known := errors.AsType[*pb.Error](err); known {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if code := status.Code(err); code == codes.Unavailable || code == codes.Canceled {
		defer time.AfterFunc(exitGrace, p.stop).Stop()
		<-p.done
		return p.err
	}
	cause := status.Convert(err).Message()
	if errors.Is(err, io.EOF) {
		cause = "it ended the call without a result"
	}
	return pb.Errorf(pb.ErrorKind_ERROR_KIND_UNSPECIFIED, "The %s plugin failed: %s.", i.spec.Plugin.Name, strings.TrimSuffix(cause, "."))
}
