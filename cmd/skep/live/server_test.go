//go:build live

package live

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skep-agent/skep/cmd/internal/toolcache"
)

type object = map[string]any

// A server is one entry of models.json.
type server struct {
	url, model, key string
	maxTokens       int
	// llama says that it takes llama-server's own fields, and endless has it go on to maxTokens.
	llama, endless bool
}

// anyServer returns the server that the user names, or else a llama-server.
func anyServer(t *testing.T) server {
	s := server{url: os.Getenv("SKEP_LIVE_URL"), model: os.Getenv("SKEP_LIVE_MODEL"), key: os.Getenv("SKEP_LIVE_KEY"), maxTokens: 2048}
	if (s.url == "") != (s.model == "") {
		t.Fatal("Set both SKEP_LIVE_URL and SKEP_LIVE_MODEL, or neither.")
	}
	if s.url == "" {
		return llamaServer(t)
	}
	return s
}

const window = 4096

// llamaServer starts one with a single slot, for the length of the test.
func llamaServer(t *testing.T) server {
	bin, err := toolcache.Conda("llama.cpp-9222", "llama.cpp=9222=cpu*")
	must(t, err)
	gguf, err := weights()
	must(t, err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	s := server{url: fmt.Sprintf("http://%s/v1", free.Addr()), model: "smol", key: "right-key", maxTokens: 64, llama: true}

	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "llama-server"),
		"--model", gguf, "--alias", s.model, "--chat-template-file", "testdata/tools.jinja", "--temp", "0",
		"--port", fmt.Sprint(free.Addr().(*net.TCPAddr).Port), "--api-key", s.key, "--ctx-size", fmt.Sprint(window), "--parallel", "1")
	var log strings.Builder
	cmd.Stdout, cmd.Stderr = &log, &log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // The test's context has killed it.
		if t.Failed() {
			t.Log("llama-server:\n", log.String())
		}
	})
	await(t, "llama-server to load", func() bool { return s.get("/health", new(object)) == nil })
	return s
}

// get reads one of llama-server's own pages.
func (s server) get(path string, into any) error {
	req, err := http.NewRequest(http.MethodGet, strings.TrimSuffix(s.url, "/v1")+path, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+s.key)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", path, resp.Status)
	}
	return json.NewDecoder(resp.Body).Decode(into)
}

func await(t *testing.T, what string, ready func() bool) {
	t.Helper()
	for limit := time.Now().Add(2 * time.Minute); !ready(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
