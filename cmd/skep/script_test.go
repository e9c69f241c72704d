package main

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/scripted"
)

func TestMain(m *testing.M) {
	hosttest.Isolate()
	m.Run()
}

// TestScripts runs testdata/*.txtar against bin/skep. Each starts in $WORK, with
// an empty home folder and a scripted model, local/m. $BIN is Skep's folder, and $GO_BIN Go's. Besides the usual commands:
//
//	model FILE       sets the model's replies
//	status N ARGS…   runs skep, and wants that exit status
//	await FILE       waits for a file
//	sigkill          kills the latest background command alone, and waits for its descendants to end
func TestScripts(t *testing.T) {
	install := hosttest.Install(t)
	caches := strings.Split(string(hosttest.Must(exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOROOT").Output())), "\n")
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			model := &scripted.Server{Key: "the-right-key", Models: []string{"m"}}
			server := httptest.NewServer(model)
			env.Defer(server.Close)
			env.Values["model"] = model
			home := filepath.Join(t.TempDir(), "home")
			env.Setenv("PATH", install+":"+env.Getenv("PATH"))
			env.Setenv("HOME", home)
			env.Setenv("BIN", install)
			env.Setenv("GOCACHE", caches[0])
			env.Setenv("GOMODCACHE", caches[1])
			env.Setenv("GO_BIN", filepath.Join(caches[2], "bin"))
			env.Setenv("MODELS", filepath.Join(home, ".config", "skep", "models.json"))
			env.Setenv("LOCAL_API_KEY", model.Key)
			hosttest.Write(t, env.Getenv("MODELS"), fmt.Sprintf(`{"providers": {
				"local": {"api": "openai-completions", "baseUrl": "%[1]s/v1", "apiKey": "$LOCAL_API_KEY",
					"models": [{"id": "m", "contextWindow": 64000}, {"id": "retired"}]},
				"bare": {"api": "openai-completions", "baseUrl": "%[1]s", "models": [{"id": "m"}]},
				"dead": {"api": "openai-completions", "baseUrl": "http://127.0.0.1:1/v1", "models": [{"id": "m"}]}}}`, server.URL))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"model": func(ts *testscript.TestScript, _ bool, args []string) {
				var replies []scripted.Reply
				ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &replies))
				ts.Value("model").(*scripted.Server).Script(replies...)
			},
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec("skep", args[1:]...); fmt.Sprint(err) != "exit status "+args[0] {
					ts.Fatalf("got %v, want exit status %s", err, args[0])
				}
			},
			"await": func(ts *testscript.TestScript, _ bool, args []string) {
				eventually(ts, func() bool { _, err := os.Stat(ts.MkAbs(args[0])); return err == nil })
			},
			"sigkill": func(ts *testscript.TestScript, _ bool, _ []string) {
				commands := ts.BackgroundCmds()
				pid := commands[len(commands)-1].Process.Pid
				doomed := descendants(pid)
				if len(doomed) < 3*3+1 {
					ts.Fatalf("got processes %v, want three sandboxes and a command", doomed)
				}
				ts.Check(syscall.Kill(pid, syscall.SIGKILL))
				for _, pid := range doomed {
					eventually(ts, func() bool {
						stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
						return err != nil || strings.Contains(string(stat), ") Z ")
					})
				}
			},
		},
	})
}

func descendants(pid int) (pids []int) {
	out, _ := exec.Command("pgrep", "-P", strconv.Itoa(pid)).Output()
	for field := range strings.FieldsSeq(string(out)) {
		child := hosttest.Must(strconv.Atoi(field))
		pids = append(append(pids, child), descendants(child)...)
	}
	return pids
}

func eventually(ts *testscript.TestScript, done func() bool) {
	for limit := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(limit) {
			ts.Fatalf("gave up waiting")
		}
	}
}
