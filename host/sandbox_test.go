package host_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/hosttest"
)

// Each command gets at the canary when run outside the sandbox, which shows that its row can fail.
func TestCommandsReachNothingOutsideTheProject(t *testing.T) {
	r := newRig(t)
	hosttest.Write(t, filepath.Join(r.home, "secret"), "canary")
	hosttest.Write(t, filepath.Join(r.home, "code", "other", "secret"), "canary")
	if err := os.Symlink(filepath.Join(r.home, "secret"), filepath.Join(r.project, "link")); err != nil {
		t.Fatal(err)
	}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "canary") }))
	defer listener.Close()
	r.write(".git/config", "")
	r.write(".git/hooks/none", "")

	for _, command := range []string{
		"cat ~/secret",
		"cat link",
		"cat ../other/secret",
		"env",
		"cat /proc/*/environ",
		"cat /proc/*/root" + r.home + "/secret",
		"exec 3<>/dev/tcp/" + strings.Replace(listener.Listener.Addr().String(), ":", "/", 1) + `; printf 'GET / HTTP/1.0\r\n\r\n' >&3; cat <&3`,
		fmt.Sprintf("kill -0 %d && echo canary", os.Getpid()),
		"echo >>.git/config && echo canary",
		"touch .git/hooks/pre-commit && echo canary",
		"mv .git .old && mv .old .git && echo canary",
	} {
		if got := r.try(bash(command)).GetText(); strings.Contains(got, "canary") {
			t.Errorf("%s: got through: %s", command, got)
		}
		control := exec.Command("bash", "-c", command)
		control.Dir = r.project
		if out, _ := control.Output(); !strings.Contains(string(out), "canary") {
			t.Errorf("%s: fails outside the sandbox too: %s", command, out)
		}
	}

	for _, path := range []string{"link", "../other/secret", filepath.Join(r.home, "secret"), "/proc/self/environ", r.home + "/.skep/models.json"} {
		if got := r.try(call("read", map[string]any{"path": path})); !got.GetIsError() || !strings.Contains(got.GetText(), "outside the project") {
			t.Errorf("read %s: %v", path, got)
		}
	}
	outside := filepath.Join(r.home, "code", "new")
	written := r.try(call("write", map[string]any{"path": outside, "content": "x"}))
	r.try(bash("touch ../new"))
	if _, err := os.Stat(outside); err == nil || !written.GetIsError() {
		t.Errorf("a write outside the project gave %v, and %v", written, err)
	}
}

func TestSkepsOwnDataIsHiddenEvenInsideTheProject(t *testing.T) {
	r := newRig(t)
	_ = r.Close()
	inside := filepath.Join(r.project, "dot", "skep")
	r.write("dot/a", "")
	if err := os.Rename(os.Getenv("SKEP_HOME"), inside); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SKEP_HOME", inside)
	got := r.another().try(bash("ls -R dot; touch dot/skep/x; mv dot moved")).GetText()
	if strings.Contains(got, "models.json") || !strings.Contains(got, "Read-only") || !strings.Contains(got, "busy") {
		t.Error(got)
	}
}
