package host_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// A stranger is the binary of testdata/stranger, built as its author would: it may need libc.
type stranger string

func buildStranger(t *testing.T) stranger {
	binary := filepath.Join(t.TempDir(), "stranger")
	if out, err := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "./testdata/stranger").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return stranger(binary)
}

// prober returns a manifest with the tool probe and the command /do.
func prober(permissions sdk.Permissions) *sdk.Manifest {
	return &sdk.Manifest{
		Name: "stranger", Command: []string{"stranger"}, Permissions: permissions, Slash: []sdk.SlashSpec{{Name: "do"}},
		Tools: []sdk.ToolSpec{{Name: "probe", Parameters: json.RawMessage(`{"type": "object"}`), ReadOnly: true}},
	}
}

// folder writes the plugin where its author keeps it.
func (s stranger) folder(r *rig, m *sdk.Manifest) string {
	dir := filepath.Join(r.home, "plugins", m.Name)
	hosttest.Write(r, dir+"/manifest.json", string(hosttest.Must(json.Marshal(m))))
	hosttest.Write(r, dir+"/stranger", string(hosttest.Must(os.ReadFile(string(s)))))
	return dir
}

func (s stranger) install(r *rig, m *sdk.Manifest) *apipb.PluginInfo {
	return r.install(&apipb.ReviewPluginRequest{Source: s.folder(r, m)})
}

func (r *rig) install(req *apipb.ReviewPluginRequest) *apipb.PluginInfo {
	r.Helper()
	review, err := r.API.ReviewPlugin(r.Context(), req)
	if err != nil {
		r.Fatal(err)
	}
	return hosttest.Must(r.API.InstallPlugin(r.Context(), &apipb.InstallPluginRequest{Review: review.GetReview(), Replace: true})).GetPlugin()
}

func (r *rig) allowAll(kind pb.PermissionKind, targets ...string) {
	for _, target := range targets {
		hosttest.Must(r.API.Allow(r.Context(), &apipb.AllowRequest{Project: r.project, Confirmed: true, Permission: &pb.Permission{Kind: kind, Target: target}}))
	}
}

// row returns a holder's row on the permission map, as text.
func (r *rig) row(name string) string {
	for _, holder := range hosttest.Must(r.API.ListPermissions(r.Context(), &apipb.ListPermissionsRequest{Project: r.project})).GetHolders() {
		if holder.GetName() == name {
			return holder.String()
		}
	}
	return ""
}

// A canaryServer answers with its name, or redirects to its query, and keeps each request's Authorization.
type canaryServer struct {
	url, host, address string

	mu    sync.Mutex
	heard []string
}

func newCanaryServer(t *testing.T, name string) *canaryServer {
	c := new(canaryServer)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.heard = append(c.heard, r.Header.Get("Authorization"))
		if r.URL.RawQuery != "" {
			http.Redirect(w, r, r.URL.RawQuery, http.StatusFound)
		}
		fmt.Fprint(w, "hello from ", name)
	}))
	t.Cleanup(server.Close)
	c.url, c.address = server.URL, server.Listener.Addr().String()
	c.host = strings.Replace(c.address, "127.0.0.1", "localhost", 1)
	return c
}

func (c *canaryServer) requests() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return fmt.Sprintf("%q", c.heard)
}
