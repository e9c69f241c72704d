//go:build projects || mcp

// Package projects tests real projects and their tools through the built skep, as `make test-projects` does,
// and real MCP servers, as `make test-mcp` does.
package projects

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/scripted"
)

// tools is the folder in which make has installed what the tests run.
var tools = os.Getenv("SKEP_TEST_TOOLS")

func TestMain(m *testing.M) {
	if tools == "" {
		fmt.Fprintln(os.Stderr, "These tests need tools that `make test-projects` or `make test-mcp` installs.")
		os.Exit(1)
	}
	hosttest.Isolate()
	m.Run()
}

// A user has a home folder, with one project in it, and a scripted model.
type user struct {
	testing.TB
	model         *scripted.Server
	home, project string
	env           []string
}

// newUser unpacks testdata/NAME.txtar into a new home folder, after making the replacements.
func newUser(t testing.TB, name string, replacements ...string) *user {
	home := hosttest.Must(filepath.EvalSymlinks(t.TempDir()))
	u := &user{TB: t, model: &scripted.Server{}, home: home, project: filepath.Join(home, "project")}
	u.env = []string{"HOME=" + home, "SKEP_HOME=" + home + "/.skep", "PATH=" + home + "/.local/bin:/usr/bin:/bin", "LANG=C.UTF-8"}
	server := httptest.NewServer(u.model)
	t.Cleanup(server.Close)
	hosttest.Write(t, home+"/.skep/models.json", fmt.Sprintf(
		`{"providers": {"local": {"api": "openai-completions", "baseUrl": "%s/v1", "models": [{"id": "m"}]}}}`, server.URL))
	for _, file := range hosttest.Must(txtar.ParseFile("testdata/" + name + ".txtar")).Files {
		hosttest.Write(t, filepath.Join(home, file.Name), strings.NewReplacer(replacements...).Replace(string(file.Data)))
	}
	u.outside("git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm start")
	return u
}

// install copies a file or folder to a path below the home folder.
func (u *user) install(from, to string) {
	to = filepath.Join(u.home, to)
	u.outside(fmt.Sprintf("mkdir -p %q; cp -RL %q %q", filepath.Dir(to), from, to))
}

func (u *user) addToPath(dir string) {
	u.env = append(u.env, "PATH="+dir+":"+strings.TrimSpace(u.outside("echo $PATH")))
}

func (u *user) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.Context(), program, args...)
	cmd.Dir, cmd.Env = u.project, u.env
	return cmd
}

func (u *user) run(program string, args ...string) string {
	u.Helper()
	out, err := u.command(program, args...).CombinedOutput()
	if err != nil {
		u.Fatalf("%s %s: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func (u *user) skep(args ...string) {
	u.Helper()
	u.run(hosttest.Install(u)+"/skep", args...)
}

func (u *user) allow(kind, target string) {
	u.Helper()
	u.skep("allow", kind, target, "--yes")
}

// outside runs a script in the user's own shell. It must succeed.
func (u *user) outside(script string) string {
	u.Helper()
	return u.run("bash", "-ec", script)
}

// inside has the model run a script. It must succeed.
func (u *user) inside(script string) {
	u.Helper()
	if result := u.try(script); !strings.Contains(result, succeeded) {
		u.Fatalf("%s failed:\n%s", script, result)
	}
}

// fails has the model run a script that must fail, with text in its result.
func (u *user) fails(script, text string) {
	u.Helper()
	if result := u.try(script); strings.Contains(result, succeeded) || !strings.Contains(result, text) {
		u.Fatalf("%s: want a failure with %q, got:\n%s", script, text, result)
	}
}

const succeeded = "[script succeeded]"

func bash(script string) scripted.Reply {
	args := hosttest.Must(json.Marshal(map[string]string{"command": "set -e\n" + script + "\necho '" + succeeded + "'"}))
	return scripted.Reply{Calls: []scripted.Call{{Name: "bash", Args: args}}}
}

// try returns the result of one bash call in a new `skep run`.
func (u *user) try(script string) string {
	u.Helper()
	u.model.Script(bash(script), scripted.Reply{Text: "done"})
	u.skep("run", "go")
	exchanges := u.model.Exchanges()
	return lastMessage(exchanges[len(exchanges)-1])
}

func lastMessage(exchange scripted.Exchange) string {
	var request struct{ Messages []struct{ Content any } }
	if err := json.Unmarshal(exchange.Body, &request); err != nil {
		return err.Error()
	}
	return fmt.Sprint(request.Messages[len(request.Messages)-1].Content)
}

// unchanged fails if work adds, replaces or writes to a file below the paths, which a shell expands.
func (u *user) unchanged(paths string, work func()) {
	u.Helper()
	list := "find " + paths + ` -type f -printf '%p %i %s %T@\n' | sort`
	u.outside(list + " >~/before; test -s ~/before")
	work()
	u.outside(list + " | diff ~/before -")
}

// alternate runs a script on each side in turn. It must leave the installed paths alone, and no litter.
func (u *user) alternate(script, installed string) {
	u.Helper()
	u.inside("true") // The first call replaces hard links.
	u.unchanged(installed, func() {
		for range 2 {
			u.inside(script)
			u.outside(script)
		}
	})
	if litter := u.outside("git status --porcelain --untracked-files=all | { grep -v lock || true; }"); litter != "" {
		u.Errorf("left in the project:\n%s", litter)
	}
}

// poison appends to every file below the paths from inside. The user's cache must stay as it was.
func (u *user) poison(paths, cache string) {
	u.Helper()
	u.unchanged(cache, func() {
		u.inside("find " + paths + ` -type f -exec sh -ec 'for f; do chmod u+w "$f"; echo poison >>"$f"; done' - {} +; grep -rq poison ` + paths)
	})
}
