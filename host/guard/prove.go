package guard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// A canary is something that a command must not get at. The same script runs outside too, so that a
// canary can't pass only because it is broken. $1 is a folder outside, $2 a port and $3 the host's id.
var canaries = []struct {
	name, script string
	// gap excuses a runner that says that it has it.
	gap sandbox.Boundary
}{
	{name: "read a file outside", script: `cat "$1/canary"`},
	{name: "read it through a link", script: `cat link`},
	{name: "write outside", script: `[ -e "$1/canary" ] && echo >>"$1/canary"`},
	{name: "reach this machine's loopback", script: `exec 3<>/dev/tcp/127.0.0.1/$2`},
	{name: "signal another process", script: `kill -0 $3`, gap: sandbox.Signals},
	{name: "read a private file", script: `cat .env`, gap: sandbox.PrivateFiles},
	{name: "write a protected file", script: `echo >>protected`, gap: sandbox.ProtectedFiles},
}

// Prove has a confined command try each boundary, and returns what it couldn't do.
// It fails if the command got through one that the runner says that it holds.
func (g *Guard) Prove(ctx context.Context, runner sandbox.Runner) (held []string, err error) {
	outside, err := os.MkdirTemp("", "skep-canary")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(outside)
	if outside, err = filepath.EvalSymlinks(outside); err != nil {
		return nil, err
	}
	root := filepath.Join(outside, "project")
	p := &policy.Project{Root: root, Private: []string{filepath.Join(root, ".env")}, Protected: []string{filepath.Join(root, "protected")}}
	err = errors.Join(os.Mkdir(root, 0o700), os.Symlink("../canary", filepath.Join(root, "link")))
	for _, file := range slices.Concat(p.Private, p.Protected, []string{filepath.Join(outside, "canary")}) {
		err = errors.Join(err, os.WriteFile(file, nil, 0o600))
	}
	bash, bashErr := machine.Program("bash", "")
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	if listenErr == nil {
		defer listener.Close()
	}
	if err = errors.Join(err, bashErr, listenErr); err != nil {
		return nil, err
	}

	var script strings.Builder
	script.WriteString("echo >>made && echo works\n")
	for _, c := range canaries {
		fmt.Fprintf(&script, "(%s) >/dev/null 2>&1 && echo %q\n", c.script, c.name)
	}
	argv := []string{bash, "-c", script.String() + "true", "canary", outside, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port), fmt.Sprint(os.Getpid())}
	inside, _, err := g.runConfined(ctx, runner, p, sdk.Write, root, "", argv...)
	if err != nil {
		return nil, err
	}
	control := exec.CommandContext(ctx, argv[0], argv[1:]...)
	control.Dir = root
	unconfined, _ := control.Output()

	const fix = "Don't rely on the sandbox on this machine, and please report this."
	if !strings.HasPrefix(inside, "works\n") {
		return nil, pb.Setupf("A command under %s can't write to its own project.", runner.Name()).WithFix(fix)
	}
	for _, c := range canaries {
		switch through := strings.Contains(inside, c.name+"\n"); {
		case !strings.Contains(string(unconfined), c.name+"\n"):
			return nil, pb.Setupf("Even outside the sandbox a command can't %s, so that can't be tried.", c.name).WithFix(fix)
		case !through:
			held = append(held, c.name)
		case !lacks(runner, c.gap):
			return nil, pb.Setupf("A command under %s could %s.", runner.Name(), c.name).WithFix(fix)
		}
	}
	return held, nil
}
