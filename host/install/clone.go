package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk"
)

// A Step is a command that a sandbox runs with one folder to write, and nothing of the user's.
type Step struct {
	Dir     string
	Command []string
	Env     []string
	// Read and Hosts are all else that it can reach.
	Read, Hosts []string
}

// ecosystems has the package hosts that a file at the top of a repository calls for, and the variables that name a mirror of them.
var ecosystems = map[string][]string{
	"go.mod":           {"@go", "GOPROXY"},
	"package.json":     {"@npm", "NPM_CONFIG_REGISTRY", "npm_config_registry"},
	"requirements.txt": {"@python", "PIP_INDEX_URL", "UV_DEFAULT_INDEX"},
	"pyproject.toml":   {"@python", "PIP_INDEX_URL", "UV_DEFAULT_INDEX"},
	"Cargo.toml":       {"@rust"},
}

// clone fetches one commit and builds it, each in a sandbox, and copies the result to files.
func (l *Library) clone(ctx context.Context, address *url.URL, ref, work, files string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	dir := filepath.Join(work, "clone")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	defer func() { _ = sandbox.Remove(dir) }()
	step := Step{Dir: dir, Env: []string{"GIT_TERMINAL_PROMPT=0"}, Command: []string{
		"sh", "-c", `git init -q && git fetch -q --depth 1 -- "$1" "$2" && git checkout -q FETCH_HEAD`, "sh", address.String(), cmp.Or(ref, "HEAD"),
	}}
	var err error
	if host, _ := policy.NetTarget(address.Host); address.Scheme == "file" {
		step.Read, err = l.realPaths([]string{address.Path}, false)
	} else if _, local := policy.LoopbackPort(host); address.Scheme == "https" || local {
		step.Hosts = []string{host}
	} else {
		err = errors.New("anyone on the way could change what plain http brings. Use its https address")
	}
	if err != nil {
		return err
	}
	if err := l.Run(ctx, step); err != nil {
		return fmt.Errorf("git couldn't fetch it: %w", err)
	}

	e, err := l.examine(dir, Source{})
	if err != nil {
		return err
	}
	if step := buildStep(dir, e.Manifest); step.Command != nil {
		if err := l.Run(ctx, step); err != nil {
			return fmt.Errorf("its build, %q, failed: %w", strings.Join(step.Command, " "), err)
		}
	}
	return copyFolder(dir, files)
}

func buildStep(dir string, m *sdk.Manifest) Step {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	step := Step{Dir: dir, Command: m.Build}
	if len(m.Build) == 0 {
		if step.Command = nil; has("go.mod") && m.Interpreter == "" {
			step.Command = []string{"go", "build", "-buildvcs=false", "-o", "./" + m.Command[0], "."}
		}
	}
	step.Env = []string{"CGO_ENABLED=0"}
	for file, needs := range ecosystems {
		if has(file) {
			step.Hosts = append(step.Hosts, needs[0])
			step.Hosts = append(step.Hosts, mirrors(needs[1:])...)
		}
	}
	slices.Sort(step.Hosts)
	return step
}

// mirrors returns the hosts that the user's variables name in place of the usual ones.
func mirrors(variables []string) (hosts []string) {
	for _, variable := range variables {
		for address := range strings.FieldsFuncSeq(os.Getenv(variable), func(r rune) bool { return r == ',' || r == '|' }) {
			if host, err := policy.NetTarget(address); err == nil && strings.HasPrefix(address, "http") {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}
