package host_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/scripted"
)

// A workshop gives rigs that have testdata/hooked as their plugins.
type workshop struct{ binary string }

func buildHooked(t *testing.T) workshop {
	h := workshop{filepath.Join(t.TempDir(), "hooked")}
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", h.binary, "./testdata/hooked")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return h
}

var everyHostCall = sdk.Permissions{Model: true, Turns: true, State: true, Notices: true, Questions: true}

// on returns a plugin with hooks. Its name says how it behaves.
func on(name string, events ...sdk.Event) *sdk.Manifest {
	m := &sdk.Manifest{Name: name, Permissions: everyHostCall}
	for _, event := range events {
		m.Hooks = append(m.Hooks, sdk.HookSpec{On: event})
	}
	return m
}

// doer returns a plugin with the command /do and the tool probe, which both do as they are told.
func doer(permissions sdk.Permissions, events ...sdk.Event) *sdk.Manifest {
	m := on("doer", events...)
	m.Permissions, m.Slash = permissions, []sdk.SlashSpec{{Name: "do"}}
	m.Tools = []sdk.ToolSpec{{Name: "probe", Parameters: json.RawMessage(`{"type": "object"}`), ReadOnly: true}}
	return m
}

func probe(what string) scripted.Reply { return call("probe", map[string]any{"do": what}) }

// rig returns a user with these plugins, and a second model.
func (h workshop) rig(t *testing.T, manifests ...*sdk.Manifest) *rig {
	r, bin, install := newRig(t), hosttest.Install(t), t.TempDir()
	if out, err := exec.Command("cp", "-a", bin+"/plugins", bin+"/skep-init", install).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, m := range manifests {
		m.Command = []string{"hooked", m.Name}
		dir := filepath.Join(install, "plugins", m.Name)
		hosttest.Write(t, dir+"/manifest.json", string(hosttest.Must(json.Marshal(m))))
		if err := os.Link(h.binary, dir+"/hooked"); err != nil {
			t.Fatal(err)
		}
	}
	models := filepath.Join(r.home, ".skep", "models.json")
	hosttest.Write(t, models, strings.Replace(string(hosttest.Must(os.ReadFile(models))), `{"id": "m"}`, `{"id": "m"}, {"id": "other"}`, 1))
	_ = r.Close()
	r.Host = hosttest.Must(host.Open(host.Options{Install: install}))
	return r
}

// typed returns the events of the run that the text starts.
func (r *rig) typed(text string, replies ...scripted.Reply) []*pb.Event {
	r.Helper()
	r.model.Script(replies...)
	return r.follow(r.send(text, 0), isEnd)
}

func (r *rig) lastRequest() string {
	exchanges := r.model.Exchanges()
	return string(exchanges[len(exchanges)-1].Body)
}

func (r *rig) contains(text string, wanted ...string) {
	r.Helper()
	for _, want := range wanted {
		if absent, ok := strings.CutPrefix(want, "not "); ok == strings.Contains(text, absent) {
			r.Errorf("want %q in: %s", want, text)
		}
	}
}

func noticesIn(events []*pb.Event) (text string) {
	for _, event := range events {
		if notice := event.GetNode().GetNotice(); notice != "" {
			text += notice + "\n"
		} else if notice := event.GetNode().GetPluginNotice(); notice != nil {
			text += "The " + notice.GetPlugin() + " plugin: " + notice.GetText() + "\n"
		}
	}
	return text
}
