package settings

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// Settings are what holds in one project.
type Settings struct {
	// Model is the PROVIDER/MODEL of a new session.
	Model string
	// Mode is never unspecified.
	Mode pb.Mode
	// Limits are zero where the user has set none.
	Limits          policy.Limits
	UnconfinedShell bool
	// Thinking is the level of a new session.
	Thinking pb.ThinkingLevel
	// EnabledModels are patterns for the models that the user wants to see. None means all.
	EnabledModels []string
	// Tools has false for each tool that is switched off.
	Tools map[string]bool
	// MaxSteps and MaxCost, in US dollars, pause a run. Zero is no limit.
	MaxSteps int
	MaxCost  float64
	// Idle is how long a model's server may be silent. It is zero if the user hasn't said.
	Idle time.Duration
	// Editor is the command that opens a file.
	Editor string
	// Titles is whether a model names each session.
	Titles      bool
	Compaction  Compaction
	Checkpoints Checkpoints
	Worktree    Worktree
	// Plugins has an object for each plugin that the user has settings for.
	Plugins map[string]any
	// Request is what the project's own file asks for. None of it holds until the user trusts it.
	Request Request
}

// A Request is the part of a project's file that needs the user's approval.
type Request struct {
	// Permissions has the targets for each kind, as `skep allow` takes them.
	Permissions map[string][]string
	// Providers has other addresses for the user's providers.
	Providers map[string]Address
	// Plugins has where each of those that it wants comes from.
	Plugins map[string]string
	// Setup is its command for a new worktree.
	Setup string
}

// An Address is where a project wants a provider's requests to go.
type Address struct{ BaseURL string }

// Compaction is how a session makes room.
type Compaction struct {
	// Model is empty for the session's own.
	Strategy, Model string
	// Threshold is a fraction of the window.
	Threshold float64
	// KeepTokens is zero for the default.
	KeepTokens int
}

// Checkpoints are the limits on the copies of a project's files.
type Checkpoints struct {
	Enabled                    bool
	MaxFileMB, KeepDays, MaxMB int
}

// Worktree is how a new worktree is made ready.
type Worktree struct {
	// Copy has globs for the ignored files to copy, and Setup is a command to run there.
	Copy  []string
	Setup string
}

// For returns a plugin's own settings: the user's, over those of its manifest.
func (s Settings) For(plugin string, usual sdk.Settings) sdk.Settings {
	own, _ := s.Plugins[plugin].(map[string]any)
	return usual.With(own)
}

// ProjectFile is the path of a project's settings, within it.
const ProjectFile = ".skep/settings.json"

// Load returns the settings for a project, or the user's alone if that is empty.
func (f Folders) Load(project string) (Settings, error) {
	s := Settings{Tools: map[string]bool{}, Request: Request{Permissions: map[string][]string{}, Providers: map[string]Address{}, Plugins: map[string]string{}}}
	values, err := f.Values(project)
	for _, v := range values {
		if v.in == inProject && v.key.ask != nil {
			v.key.ask(&s, v.Path, v.Value)
		} else {
			v.key.set(&s, v.Path, v.Value)
		}
	}
	return s, err
}

// A Value is one setting that holds.
type Value struct {
	Path  []string
	Value any
	// File is where it is written, and empty for a default.
	File string

	key *key
	in  layer
}

// Name is the path with dots, such as limits.steps.
func (v Value) Name() string { return strings.Join(v.Path, ".") }

// Asked reports whether it is part of a project's [Request].
func (v Value) Asked() bool {
	return slices.ContainsFunc(choices, func(k key) bool { return k.name == v.Path[0] && k.in == inProject })
}

// Values returns what holds in a project, by name: the defaults, then the user's file,
// the project's, and the user's entry for that project. With an error, it has the defaults.
func (f Folders) Values(project string) ([]Value, error) {
	written, err := f.written(project)
	holds := map[string]Value{}
	for _, v := range append(defaults(&top, nil), written...) {
		if v.in != inProject || v.key.tighter == nil || v.key.tighter(v.Value, holds[v.Name()].Value) {
			holds[v.Name()] = v
		}
	}
	return slices.SortedFunc(maps.Values(holds), func(a, b Value) int { return slices.Compare(a.Path, b.Path) }), err
}

func defaults(k *key, path []string) (values []Value) {
	if k.usual != nil {
		return []Value{{Path: path, Value: k.usual, key: k}}
	}
	for i := range k.keys {
		values = append(values, defaults(&k.keys[i], append(slices.Clip(path), k.keys[i].name))...)
	}
	return values
}

// written returns what the files say of a project, layer by layer.
func (f Folders) written(project string) ([]Value, error) {
	user, err := open(os.OpenFile, f.Settings(), f.Settings())
	if err != nil {
		return nil, err
	}
	all, err := user.check(general)
	if err != nil {
		return nil, err
	}
	values := slices.DeleteFunc(slices.Clone(all), func(v Value) bool { return v.in != general })
	if project == "" {
		return values, nil
	}
	own, err := projectValues(project)
	if err != nil {
		return nil, err
	}
	values = append(values, own...)
	for _, written := range user.Keys(projectsKey) {
		path := filepath.Clean(written)
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			home, _ := filepath.EvalSymlinks(os.Getenv("HOME"))
			path = filepath.Join(home, rest)
		}
		if target, _ := filepath.EvalSymlinks(path); target != project {
			continue
		}
		// An agent at work in another project could aim a link here.
		if path != project {
			return nil, user.Errorf([]string{projectsKey, written}, "%q is not the project's real path", written).WithFix("Write %q instead.", project)
		}
		for _, v := range all {
			if v.in == perProject && v.Path[1] == written {
				v.Path = v.Path[2:]
				values = append(values, v)
			}
		}
	}
	return values, nil
}

func projectValues(project string) ([]Value, error) {
	root, err := os.OpenRoot(project)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := open(root.OpenFile, ProjectFile, filepath.Join(project, ProjectFile))
	if err != nil {
		return nil, err
	}
	return file.check(inProject)
}

var modes = map[string]pb.Mode{
	"": pb.Mode_MODE_UNSPECIFIED, "default": pb.Mode_MODE_DEFAULT, "read-only": pb.Mode_MODE_READ_ONLY, "ask": pb.Mode_MODE_ASK,
}

// ParseMode reads a mode's name. The empty one is unspecified.
func ParseMode(name string) (pb.Mode, error) {
	mode, ok := modes[name]
	if !ok {
		return 0, fmt.Errorf("the mode %q is not default, read-only or ask", name)
	}
	return mode, nil
}
