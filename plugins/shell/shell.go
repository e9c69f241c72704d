// Package shell is the plugin that runs commands.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

const (
	usualTimeout = 30 * time.Minute
	// maxArgument is the size at which Linux refuses one argument of a program.
	maxArgument = 128 << 10
)

// New returns the plugin. Commands get its working directory and its environment.
func New() sdk.Plugin {
	s := &shell{findBash: sync.OnceValues(func() (string, error) { return exec.LookPath("bash") })}
	s.outputMB, _ = strconv.Atoi(os.Getenv(sdk.OutputLimitEnv))
	return sdk.Plugin{Tools: map[string]sdk.Tool{"bash": sdk.Typed(s.bash)}}
}

type shell struct {
	findBash func() (string, error)
	logs     logs
	outputMB int
}

type bashArgs struct {
	Command string
	Timeout float64 // seconds
}

func (s *shell) bash(ctx context.Context, call *sdk.Call, args bashArgs) (*pb.ToolResult, error) {
	if strings.Contains(args.Command, "\x00") {
		return nil, errors.New(`the command has a NUL byte, which bash can't take; write it as an escape, as in printf '\0'`)
	}
	bash, err := s.findBash()
	if err != nil {
		return nil, fmt.Errorf("can't find bash; ask the user to install it: %w", err)
	}
	argv := []string{"-c", "--", args.Command}
	if len(args.Command) >= maxArgument {
		script, err := writeScript(args.Command)
		if err != nil {
			return nil, fmt.Errorf("can't save this long command as a script: %w", err)
		}
		defer os.Remove(script)
		argv = []string{script}
	}

	timeout := cmp.Or(time.Duration(args.Timeout*float64(time.Second)), usualTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
	defer cancel()
	ctx, flooded := context.WithCancelCause(ctx)
	defer flooded(nil)
	cmd := exec.CommandContext(ctx, bash, argv...)
	cmd.Args[0], cmd.Env = "bash", environment()

	output, live := capture{logs: &s.logs}, throttle{show: call.Output}
	text := cleaner{emit: func(text string) {
		output.add(text)
		live.add(text)
	}}
	end, err := run(cmd, &limited{Writer: &text, left: s.outputMB << 20, exceeded: func() { flooded(errFlood) }})
	if err != nil {
		return nil, fmt.Errorf("can't run bash: %w", err)
	}
	text.flush()
	cause := "Stopped."
	switch why := context.Cause(ctx); {
	case errors.Is(why, errTimeout):
		cause = fmt.Sprintf("Timed out after %g seconds. Raise timeout, or run it in the background.", timeout.Seconds())
	case errors.Is(why, errFlood):
		cause = fmt.Sprintf("Ended after %d MB of output. Send it to a file, or the user can raise limits.outputMB in their settings.json.", s.outputMB)
	}
	return report(output.finish(), end, cause), nil
}

var errTimeout, errFlood = errors.New("timeout"), errors.New("too much output")

// limited calls exceeded once more than left bytes have been written. Zero is no limit.
type limited struct {
	io.Writer
	left     int
	exceeded func()
}

func (l *limited) Write(p []byte) (int, error) {
	if l.left > 0 {
		if l.left -= len(p); l.left <= 0 {
			l.exceeded()
		}
	}
	return l.Writer.Write(p)
}

func writeScript(command string) (string, error) {
	file, err := os.CreateTemp("", "bash-*.sh")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(command)
	return file.Name(), errors.Join(err, file.Close())
}

// environment leaves out go-plugin's variables, which would mislead a command that uses go-plugin itself.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "PLUGIN_") || strings.HasPrefix(entry, sdk.Handshake.MagicCookieKey+"=")
	})
}

func report(output string, end ending, whyCancelled string) *pb.ToolResult {
	code := int32(end.status.ExitStatus())
	if end.status.Signaled() {
		code = 128 + int32(end.status.Signal())
	}
	var note string
	switch {
	case end.cancelled:
		note = fmt.Sprintf("%s Exit status %d.", whyCancelled, code)
	case end.status.Signaled():
		note = fmt.Sprintf("Ended by signal %d (%[1]s), exit status %d.", end.status.Signal(), code)
	case code != 0:
		note = fmt.Sprintf("Exit status %d.", code)
	case output == "":
		note = "No output."
	}
	if note != "" {
		if output != "" {
			output = strings.TrimSuffix(output, "\n") + "\n\n"
		}
		output += "[" + note + "]"
	}
	return &pb.ToolResult{Text: output, IsError: code != 0 || end.cancelled, ExitCode: &code}
}
