package sdk

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/skep-agent/skep/sdk/pb"
)

// A Tool runs one call. Its context ends when the user stops the run.
// An error becomes a failed result, so word it for the model.
type Tool func(ctx context.Context, call *Call) (*pb.ToolResult, error)

// Typed makes a Tool of a function that takes its arguments as a struct.
func Typed[Args any](run func(context.Context, *Call, Args) (*pb.ToolResult, error)) Tool {
	return func(ctx context.Context, call *Call) (*pb.ToolResult, error) {
		var args Args
		if err := json.Unmarshal([]byte(call.GetArguments()), &args); err != nil {
			return nil, fmt.Errorf("invalid arguments: %w", err)
		}
		return run(ctx, call, args)
	}
}

// Text is [Typed] for a tool whose result is only text.
func Text[Args any](run func(context.Context, *Call, Args) (string, error)) Tool {
	return Typed(func(ctx context.Context, call *Call, args Args) (*pb.ToolResult, error) {
		text, err := run(ctx, call, args)
		return &pb.ToolResult{Text: text}, err
	})
}

// A Call is one use of a tool.
type Call struct {
	*pb.ToolCall
	*Host
	// Private says that the user made the call, and that no later result may tell the model of it.
	Private bool

	pacer  pacer
	output strings.Builder

	sending sync.Mutex
	stream  pb.ToolService_CallServer
	text    []byte
}

// textPiece is about how much of a result's text goes in one message.
const textPiece = 128 << 10

// Text adds to the start of the result's text, so that a long one needn't be held in memory.
// The host shows the model its start and its end, and saves the whole.
func (c *Call) Text(text string) {
	if c.text = append(c.text, text...); len(c.text) < textPiece {
		return
	}
	// The host looks for secrets a piece at a time, so pieces end with a line where they can.
	end := bytes.LastIndexByte(c.text, '\n') + 1
	if end < len(c.text)/2 {
		end = len(c.text)
	}
	_ = c.send(&pb.CallResponse{Kind: &pb.CallResponse_Text{Text: pb.ValidText(string(c.text[:end]))}})
	c.text = append(c.text[:0], c.text[end:]...)
}

// send fails only if the stream has broken, which also cancels the tool's context.
func (c *Call) send(resp *pb.CallResponse) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	return c.stream.Send(resp)
}

// Output shows the user more of the call's progress. The model sees only the result.
func (c *Call) Output(text string) {
	c.pacer.add(len(text), func() { c.output.WriteString(text) })
}

type toolService struct {
	pb.UnimplementedToolServiceServer
	tools map[string]Tool
}

func (s *toolService) Call(stream pb.ToolService_CallServer) error {
	req, err := stream.Recv()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(stream.Context())
	defer stop()
	replies := make(chan *pb.HostReply, 1)
	go func() {
		defer stop()
		for next, err := stream.Recv(); err == nil; next, err = stream.Recv() {
			replies <- next.GetReply()
		}
	}()
	tool, ok := s.tools[req.GetCall().GetName()]
	if !ok {
		return status.Errorf(codes.Unimplemented, "the manifest lists %q, but the binary has no such tool", req.GetCall().GetName())
	}
	call := &Call{ToolCall: req.GetCall(), Private: req.GetPrivate(), stream: stream}
	call.Host = &Host{State: req.GetState(), exchange: func(asked *pb.HostCall) (*pb.HostReply, error) {
		if ctx.Err() == nil {
			_ = call.send(&pb.CallResponse{Kind: &pb.CallResponse_HostCall{HostCall: asked}})
		}
		select {
		case reply := <-replies:
			return reply, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}}
	call.pacer.start(func() {
		_ = call.send(&pb.CallResponse{Kind: &pb.CallResponse_Output{Output: pb.ValidText(call.output.String())}})
		call.output.Reset()
	})
	result, err := tool(ctx, call)
	call.pacer.stop() // The result replaces the output, so what is pending needn't go.
	if err != nil {
		result = pb.ToolError(err.Error())
	} else if result == nil {
		result = &pb.ToolResult{}
	}
	result.Text, result.Diff = pb.ValidText(string(call.text)+result.GetText()), pb.ValidText(result.GetDiff())
	result.State = call.changes(result.GetState())
	for i, path := range result.GetChangedPaths() {
		result.ChangedPaths[i] = pb.ValidText(path)
	}
	return call.send(&pb.CallResponse{Kind: &pb.CallResponse_Result{Result: result}})
}
