// Package install keeps strangers' plugins. It fetches one, says in plain words what it asks for,
// and pins the files that the user approved. It runs none of them.
package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// A Library is every plugin that one host can run.
type Library struct {
	Bundled func() ([]*plugin.Plugin, error)
	Store   *store.Store
	// Dir has a folder for each installed plugin, and in that one for each build.
	// Scratch is on the same file system, and lasts as long as the host.
	Dir, Scratch string
	// Install is the folder of Skep's programs.
	Install string
	Place   func(project string) grant.Place
	// Keys names the variables that hold providers' keys.
	Keys func() ([]string, error)
	// Run runs a step of a build in a sandbox.
	Run func(context.Context, Step) error

	reviews   sync.Map // from id to *Review
	following sync.Mutex
}

// A record is what the user approved. Runs go by it and never by the
// manifest on disk, so a guard whose files are harmed still blocks.
type record struct {
	Manifest json.RawMessage
	Source   Source
	// Read and Write are the manifest's paths, as they really were then.
	Read, Write []string
	Takes       []Take
}

// An Entry is an installed plugin.
type Entry struct {
	store.Plugin
	record
	// Manifest has real paths. It is nil if this version of Skep can't read it, and Problem says why.
	Manifest *sdk.Manifest
	Problem  *pb.Error
}

// Entries returns the installed plugins, with whether each is on in the project.
func (l *Library) Entries(project string) ([]*Entry, error) {
	rows, err := l.Store.Plugins(project)
	var entries []*Entry
	for _, row := range rows {
		e := &Entry{Plugin: row}
		err := json.Unmarshal(row.Body, &e.record)
		if err == nil {
			e.Manifest, err = e.parse()
		}
		if err != nil {
			e.Problem = pb.Setupf("The %s plugin can't be loaded: %v.", e.Name, err).
				WithFix("Install it again, or run `skep plugin remove %s`.", e.Name)
		}
		entries = append(entries, e)
	}
	return entries, err
}

func (r record) parse() (*sdk.Manifest, error) {
	m, err := sdk.ParseManifest(r.Manifest)
	if err == nil {
		err = vet(m)
	}
	if err != nil {
		return nil, err
	}
	m.Permissions.Read, m.Permissions.Write = r.Read, r.Write
	// Its word that a tool only reads would spare the call its approval and its checkpoint.
	for i := range m.Tools {
		m.Tools[i].ReadOnly = m.Tools[i].ReadOnly && m.Permissions.Project != sdk.Write && r.Write == nil
	}
	return m, nil
}

// mayGuard reports whether a manifest that can't be loaded might have a hook.
func (r record) mayGuard() bool {
	var m struct{ Hooks []any }
	return json.Unmarshal(r.Manifest, &m) != nil || len(m.Hooks) > 0
}

// In returns the bundled plugins and then those that are on in the project, with what the user
// should know of them. With no project, it is those that are on in all. It reads none of their files.
func (l *Library) In(project string) (plugins []*plugin.Plugin, notices []string, err error) {
	bundled, err := l.Bundled()
	if err != nil {
		return nil, nil, err
	}
	entries, err := l.Entries(project)
	if err != nil || entries == nil {
		return bundled, nil, err
	}
	names := claims{plugins: slices.Clone(bundled)}
	for _, e := range entries {
		if !e.Enabled {
			continue
		}
		if e.Problem == nil && reserved(e.Name, bundled) {
			e.Problem = pb.Setupf("The installed plugin %s can't be loaded: Skep now has one of that name.", e.Name).WithFix("Run `skep plugin remove %s`.", e.Name)
		}
		if e.Problem != nil && e.mayGuard() {
			e.Problem.Message += " It may be a guard, so nothing runs without it."
			return nil, nil, e.Problem
		} else if e.Problem != nil {
			notices = append(notices, sentences(e.Problem))
			continue
		}
		build := e
		if e.Source.Dev {
			if build, err = l.follow(e, project); err != nil {
				build, notices = e, append(notices, fmt.Sprintf("The %s plugin was not reloaded, so the build that you approved is running. %s", e.Name, sentences(err)))
			}
		}
		pin := &pin{library: l, name: e.Name, project: project, approved: e.Hash, hash: build.Hash, env: build.Manifest.Permissions.Env}
		notices = append(notices, names.add(&plugin.Plugin{Manifest: build.Manifest, Dir: pin.dir(), Pin: pin, Project: project}, e.Takes)...)
	}
	return names.plugins, notices, nil
}

// Check returns why an installed plugin can't start, if it can't.
func (l *Library) Check(e *Entry) error {
	if e.Problem != nil {
		return e.Problem
	}
	return (&pin{library: l, name: e.Name, hash: e.Hash, env: e.Manifest.Permissions.Env}).Verify()
}

// Find returns the installed plugin of that name.
func (l *Library) Find(name, project string) (*Entry, error) {
	entries, err := l.Entries(project)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(entries, func(e *Entry) bool { return e.Name == name }); i >= 0 {
		return entries[i], nil
	}
	if bundled, _ := l.Bundled(); slices.ContainsFunc(bundled, func(p *plugin.Plugin) bool { return p.Name == name }) {
		return nil, pb.BadRequestf("The %s plugin comes with Skep.", name).WithFix(`Its tools can be turned off under "tools" in settings.json.`)
	}
	return nil, pb.BadRequestf("No plugin called %q is installed.", name).WithFix("`skep plugin list` shows those that are.")
}

// Switch turns a plugin on or off in a project, or with none in all.
func (l *Library) Switch(ctx context.Context, name, project string, on bool) error {
	if _, err := l.Find(name, project); err != nil {
		return err
	}
	return l.Store.SwitchPlugin(ctx, name, project, on)
}

// Remove deletes a plugin. Its processes end in every host.
func (l *Library) Remove(ctx context.Context, name string) error {
	if _, err := l.Find(name, ""); err != nil {
		return err
	}
	if _, err := l.Store.RemovePlugin(ctx, name); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(l.Dir, name))
}

// keep moves a build to its place, unless it is there unharmed.
func (l *Library) keep(staged, name, hash string) error {
	p := &pin{library: l, name: name, hash: hash}
	if p.unchanged() == nil {
		return nil
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(p.dir()), 0o700), os.RemoveAll(p.dir())); err != nil {
		return err
	}
	return os.Rename(staged, p.dir())
}

// prune deletes a plugin's builds but those with these hashes.
func (l *Library) prune(name string, hashes ...string) {
	files, _ := os.ReadDir(filepath.Join(l.Dir, name))
	for _, file := range files {
		if !slices.ContainsFunc(hashes, func(hash string) bool { return strings.HasPrefix(file.Name(), hash[:buildName]) }) {
			_ = os.RemoveAll(filepath.Join(l.Dir, name, file.Name())) // The next update tries again.
		}
	}
}

func sentences(err error) string {
	failure := pb.AsError(err)
	return strings.TrimSpace(failure.GetMessage() + " " + failure.GetFix())
}
