package host_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/skep-agent/skep/host"
	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/sdk/scripted"
)

// installStrangers returns a copy of the install folder, with testdata/outside as a strategy for each way that it can behave.
func installStrangers(t *testing.T) (install string) {
	bin, module := hosttest.Install(t), t.TempDir()
	install = filepath.Join(t.TempDir(), "bin")
	root := filepath.Dir(bin)
	read := func(path ...string) string { return string(hosttest.Must(os.ReadFile(filepath.Join(path...)))) }
	run := func(program string, args ...string) {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = module, append(os.Environ(), "GOPROXY=off", "GOWORK=off", "CGO_ENABLED=0")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", program, err, out)
		}
	}
	// It requires the versions that Skep does, which are in the module cache.
	hosttest.Write(t, module+"/go.mod", read(root, "go.mod"))
	hosttest.Write(t, module+"/go.sum", read(root, "go.sum"))
	hosttest.Write(t, module+"/main.go", read("testdata", "outside", "main.go"))
	const skep = "github.com/skep-agent/skep"
	run("go", "mod", "edit", "-module=example.com/outside", "-require="+skep+"@v0.0.0", "-replace="+skep+"="+root)
	run("go", "build", "-trimpath", "-ldflags=-s -w", "-o", "outside", ".")

	hosttest.Write(t, install+"/README", "")
	run("cp", "-a", bin+"/skep-init", bin+"/plugins", install)
	for _, name := range []string{"notes", "cuts", "asks", "crashes", "hangs", "overreaches"} {
		dir := filepath.Join(install, "plugins", name)
		hosttest.Write(t, dir+"/manifest.json", fmt.Sprintf(`{"name": %q, "description": "A test.", "command": ["outside", %[1]q], "permissions": {}, "strategy": true}`, name))
		if err := os.Link(module+"/outside", dir+"/outside"); err != nil {
			t.Fatal(err)
		}
	}
	return install
}

func TestAStrangersStrategy(t *testing.T) {
	install := installStrangers(t)
	open := func(t *testing.T, strategy string) *cramped {
		c := newCramped(t, 16_000, strategy)
		_ = c.Close()
		c.Host = hosttest.Must(host.Open(host.Options{Install: install}))
		return c
	}
	by := func(c *cramped) (strategies []string) {
		for _, compaction := range c.compactions() {
			strategies = append(strategies, compaction.GetStrategy())
		}
		// The host cuts by itself whenever a strategy is slow to start.
		return slices.Compact(slices.DeleteFunc(strategies, func(name string) bool { return name == "" }))
	}

	t.Run("runs in one project while another has its own", func(t *testing.T) {
		a := open(t, "notes")
		other := *a.rig
		other.project = filepath.Join(a.home, "code", "other")
		b := &cramped{&other, a.desk}
		b.use("mask")
		// Each run is held at every step until the other has come as far.
		meet := make(chan struct{})
		a.model.Before = func(int) {
			select {
			case meet <- struct{}{}:
			case <-meet:
			case <-t.Context().Done():
			}
		}
		b.reads("f", 20, 1000)
		var steps []scripted.Reply
		for _, step := range append(a.reads("f", 20, 1000), say("ok")) {
			steps = append(steps, step, step)
		}
		a.model.Script(steps...)
		var runs sync.WaitGroup
		for _, c := range []*cramped{a, b} {
			runs.Go(func() { c.send("go", 0) })
		}
		runs.Wait()
		for c, want := range map[*cramped]string{a: "notes", b: "mask"} {
			end := endOf(c.follow(0, isEnd))
			if c.settle(); end.GetState() != pb.RunState_RUN_STATE_DONE || !slices.Equal(by(c), []string{want}) {
				t.Errorf("%s ended with %v, after compactions by %q", want, end, by(c))
			}
		}
		a.model.Before = nil
		a.finish("go on")
		a.has(a.sent(), "A stranger's notes.", "f0.txt")
	})

	t.Run("can take over from one that is stuck", func(t *testing.T) {
		c := open(t, "summary")
		c.block()
		c.fill()
		c.use("notes")
		c.finish("more", c.reads("g", 14, 1000)...)
		hosttest.Eventually(t, "it has compacted", func() bool { return slices.Equal(by(c), []string{"notes"}) })
	})

	t.Run("that writes no summary is not asked to cut while there is room", func(t *testing.T) {
		c := open(t, "cuts")
		c.finish("go", c.reads("f", 6, 1000)...)
		c.finish("/compact")
		for _, step := range c.reads("g", 5, 1200) {
			c.finish("more", step)
			c.settle()
		}
		if n := len(c.compactions()); n != 1 {
			t.Errorf("got %d compactions", n)
		}
	})

	for name, report := range map[string]string{
		"asks": `"model" permission`, "crashes": "The crashes plugin", "hangs": "no answer within", "overreaches": "within the latest messages",
	} {
		t.Run("that "+name+" is reported, and the host cuts once the window is full", func(t *testing.T) {
			c := open(t, name)
			if name == "hangs" {
				c.API.Equipment.Supervisor = plugin.NewSupervisor(c.API.Equipment.Scratch, hclog.NewNullLogger(), plugin.Timing{Strategy: 300 * time.Millisecond})
			}
			c.finish("Keep the tabs.", c.reads("f", 16, 1000)...)
			c.settle()
			c.has(c.notices(), report)
			c.has(c.sent(), "Keep the tabs.", "f0.txt", "not <f0>")
			first := c.compactions()[0]
			if len(by(c)) > 0 || first.GetTokensBefore() < 12_800 || c.asked() != nil {
				t.Errorf("got compactions by %q, the first at %d tokens, and %d questions", by(c), first.GetTokensBefore(), len(c.asked()))
			}
		})
	}
}

func TestAStrategyCanBeSwappedMidSession(t *testing.T) {
	c := newCramped(t, 32_000, "mask")
	c.finish("go", c.reads("f", 4, 500)...)
	c.finish("/compact")
	c.finish("go on")
	c.has(c.sent(), "Old output left out", "not <f0>", "not The notes.")
	c.use("summary")
	c.finish("/compact")
	c.finish("go on")
	c.has(c.asked()[0], "<f0>")
	c.has(c.sent(), "The notes.")
}
