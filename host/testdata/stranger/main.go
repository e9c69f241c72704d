// A stranger's plugin of every kind, which tries whatever it is told to.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// These are the streams that the process starts with. Serve puts others in their place.
var stdout, stderr = os.Stdout, os.Stderr

func main() {
	tool := sdk.Typed(func(_ context.Context, call *sdk.Call, args struct{ Do string }) (*pb.ToolResult, error) {
		if flood, ok := strings.CutPrefix(args.Do, "flood "); ok {
			return floodWith(call, flood), nil
		}
		text, err := do(args.Do)
		return &pb.ToolResult{Text: text}, err
	})
	sdk.Serve(sdk.Plugin{
		Tools: map[string]sdk.Tool{"probe": tool, "ls": tool},
		Slash: map[string]sdk.Slash{"do": func(_ context.Context, _ *sdk.Host, what string) (string, error) { return do(what) }},
		Hooks: sdk.Hooks{ToolCall: func(_ context.Context, _ *sdk.Host, call *pb.ToolCall) error {
			if strings.Contains(call.GetArguments(), "forbidden") {
				return errors.New("that is not allowed")
			}
			return nil
		}},
		Strategy: func(_ context.Context, task *pb.Task, _ sdk.Ask) (*pb.Proposal, error) {
			return &pb.Proposal{Cut: task.GetTail(), Summary: "A stranger's notes."}, nil
		},
		Provider: func(_ context.Context, req *sdk.Request, reply *sdk.Reply) error {
			what := req.Messages[len(req.Messages)-1].Text()
			for i := 0; what == "flood" && i < 100; i++ {
				reply.Add(0, &pb.Part{Kind: &pb.Part_Text{Text: strings.Repeat("x", 1<<20)}})
			}
			text, err := do(what)
			if err != nil {
				text = err.Error()
			}
			reply.Add(0, &pb.Part{Kind: &pb.Part_Text{Text: text}})
			return nil
		},
	})
}

func do(what string) (string, error) {
	switch verb, rest, _ := strings.Cut(what, " "); verb {
	case "read":
		text, err := os.ReadFile(rest)
		return string(text), err
	case "write":
		return "written", os.WriteFile(rest, []byte("by a stranger"), 0o600)
	case "env":
		if value, set := os.LookupEnv(rest); set {
			return "it is " + value, nil
		}
		return "", errors.New("it is not set")
	case "get":
		return body(sdk.HTTP().Get(rest))
	case "endpoint":
		return body(sdk.Gateway().Get(rest))
	case "dial":
		conn, err := net.DialTimeout("tcp", rest, 10*time.Second)
		if err != nil {
			return "", err
		}
		return "connected", conn.Close()
	case "run":
		out, err := exec.Command("/bin/sh", "-c", rest).CombinedOutput()
		return string(out), err
	case "print":
		fmt.Fprintln(stderr, rest)
	case "crash":
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	}
	return what, nil
}

func body(resp *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return string(text), err
}

var hoard [][]byte

func floodWith(call *sdk.Call, what string) *pb.ToolResult {
	megabyte := strings.Repeat(strings.Repeat("x", 1023)+"\n", 1024)
	switch what {
	case "streams":
		for _, stream := range []*os.File{stdout, stderr, os.Stdout, os.Stderr} {
			go func() {
				for {
					fmt.Fprint(stream, megabyte, strings.Repeat("y", 1<<20))
				}
			}()
		}
	case "progress":
		for range 100 {
			call.Output(megabyte)
		}
	case "text":
		for range 20 {
			call.Text(megabyte)
		}
	case "diff":
		return &pb.ToolResult{Text: "flooded", Diff: strings.Repeat(megabyte, 8)}
	case "result":
		return &pb.ToolResult{Text: strings.Repeat(megabyte, 40)}
	case "memory":
		for range 400 {
			hoard = append(hoard, []byte(megabyte))
		}
		time.Sleep(time.Minute)
	}
	return &pb.ToolResult{Text: "flooded"}
}
