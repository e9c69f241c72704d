package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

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

// A Call is one use of a tool.
type Call struct {
	*pb.ToolCall

	pacer  pacer
	output strings.Builder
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
	go func() {
		_, _ = stream.Recv()
		stop()
	}()
	tool, ok := s.tools[req.GetCall().GetName()]
	if !ok {
		return status.Errorf(codes.Unimplemented, "the manifest lists %q, but the binary has no such tool", req.GetCall().GetName())
	}
	call := &Call{ToolCall: req.GetCall()}
	call.pacer.start(func() {
		// A broken stream also cancels the tool's context.
		_ = stream.Send(&pb.CallResponse{Kind: &pb.CallResponse_Output{Output: pb.ValidText(call.output.String())}})
		call.output.Reset()
	})
	result, err := tool(ctx, call)
	call.pacer.stop() // The result replaces the output, so what is pending needn't go.
	if err != nil {
		result = pb.ToolError(err.Error())
	} else if result == nil {
		result = &pb.ToolResult{}
	}
	result.Text, result.Diff = pb.ValidText(result.GetText()), pb.ValidText(result.GetDiff())
	for i, path := range result.GetChangedPaths() {
		result.ChangedPaths[i] = pb.ValidText(path)
	}
	return stream.Send(&pb.CallResponse{Kind: &pb.CallResponse_Result{Result: result}})
}
