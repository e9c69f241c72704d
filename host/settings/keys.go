package settings

import (
	"time"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/sdk/pb"
)

// A layer is a set of the places where a key can be written.
type layer int

const (
	general    layer = 1 << iota // the user's file
	inProject                    // the project's file
	perProject                   // the user's entry for one project

	usersOnly = general | perProject
)

// A key is one setting, or an object of them. The checks, the layering and the schema all come from it.
type key struct {
	name, about string
	// kind is the type, in JSON Schema's words. Empty is any, and then an object's members are of any type too.
	kind string
	// in is where it can be written. Zero is wherever its object can.
	in layer

	// An object has either keys of its own, or each, for names that the user chooses.
	keys []key
	each *key

	words    []string
	min, max float64
	usual    any
	// tighter reports whether a project's value may replace the user's. Nil means always.
	tighter func(project, user any) bool
	// set takes the path and a value that has been checked: a string, bool, float64 or []string.
	set func(s *Settings, path []string, value any)
	// ask stands in for set if the value is a project's, and needs the user's approval.
	ask func(s *Settings, path []string, value any)
}

// most keeps a number of seconds or megabytes from overflowing.
const most = 1e9

func to[T any](field func(*Settings) *T) func(*Settings, []string, any) {
	return func(s *Settings, _ []string, value any) { *field(s) = value.(T) }
}

func toInt(field func(*Settings) *int) func(*Settings, []string, any) {
	return func(s *Settings, _ []string, value any) { *field(s) = int(value.(float64)) }
}

func setForPlugin(s *Settings, path []string, value any) {
	if s.Plugins == nil {
		s.Plugins = map[string]any{}
	}
	object := s.Plugins
	for _, name := range path[1 : len(path)-1] {
		inner, ok := object[name].(map[string]any)
		if !ok {
			inner = map[string]any{}
			object[name] = inner
		}
		object = inner
	}
	object[path[len(path)-1]] = value
}

// lower takes zero as no limit.
func lower(project, user any) bool {
	limit, _ := user.(float64)
	return project.(float64) > 0 && (limit == 0 || project.(float64) < limit)
}

func thinkingWords() (words []string) {
	for level := 1; level < len(pb.ThinkingLevel_name); level++ {
		words = append(words, pb.ThinkingLevel(level).Word())
	}
	return words
}

func permissionKeys() (keys []key) {
	for _, kind := range grant.Kinds {
		keys = append(keys, key{name: kind, kind: "array", about: "Targets, as `skep allow " + kind + "` takes them.",
			set: func(s *Settings, _ []string, value any) { s.Request.Permissions[kind] = value.([]string) }})
	}
	return keys
}

var choices = []key{
	{name: "model", kind: "string", about: "The PROVIDER/MODEL of a new session.",
		set: to(func(s *Settings) *string { return &s.Model })},
	{name: "thinking", kind: "string", words: thinkingWords(), about: "How hard the model of a new session thinks.",
		set: func(s *Settings, _ []string, value any) { s.Thinking, _ = pb.ParseThinking(value.(string)) }},
	{name: "mode", kind: "string", in: usersOnly, words: []string{"default", "read-only", "ask"}, usual: "default", about: "The mode of a new session.",
		set: func(s *Settings, _ []string, value any) { s.Mode = modes[value.(string)] }},
	{name: "enabledModels", kind: "array", about: "Patterns for the models that you want to see. None means all.",
		set: to(func(s *Settings) *[]string { return &s.EnabledModels })},
	{name: "tools", kind: "object", about: "Tools, by name. A project can't switch on one that the user has switched off.",
		each: &key{kind: "boolean", about: "false switches the tool off.",
			tighter: func(_, user any) bool { return user != false },
			set:     func(s *Settings, path []string, value any) { s.Tools[path[1]] = value.(bool) }}},
	{name: "titles", kind: "boolean", usual: true, about: "Whether a model names each session.",
		set: to(func(s *Settings) *bool { return &s.Titles })},
	{name: "editor", kind: "string", in: general, about: "The command that opens a file, such as code, or kitty nvim.",
		set: to(func(s *Settings) *string { return &s.Editor })},
	{name: "limits", kind: "object", about: "Limits on a run and its commands.", keys: []key{
		{name: "steps", kind: "integer", max: most, tighter: lower, about: "A run pauses after this many steps. 0 is no limit. A project can only lower it.",
			set: toInt(func(s *Settings) *int { return &s.MaxSteps })},
		{name: "cost", kind: "number", max: most, tighter: lower, about: "A run pauses once it has cost this many US dollars. 0 is no limit. A project can only lower it.",
			set: to(func(s *Settings) *float64 { return &s.MaxCost })},
		{name: "idleSeconds", kind: "integer", max: most, about: "How long a model's server may be silent. 0 is the default.",
			set: func(s *Settings, _ []string, value any) { s.Idle = time.Duration(value.(float64)) * time.Second }},
		{name: "processes", kind: "integer", in: usersOnly, max: most, about: "How many processes a session's commands may have together. 0 is the default.",
			set: toInt(func(s *Settings) *int { return &s.Limits.Processes })},
		{name: "memoryMB", kind: "integer", in: usersOnly, max: most, about: "How much memory a session's commands may use together. 0 is the default.",
			set: toInt(func(s *Settings) *int { return &s.Limits.MemoryMB })},
		{name: "outputMB", kind: "integer", in: usersOnly, max: most, about: "How much one command may print. 0 is the default.",
			set: toInt(func(s *Settings) *int { return &s.Limits.OutputMB })},
	}},
	{name: "compaction", kind: "object", about: "How a session makes room when the model's window fills.", keys: []key{
		{name: "strategy", kind: "string", usual: "hybrid", about: "hybrid, summary, mask, or an installed plugin's name.",
			set: to(func(s *Settings) *string { return &s.Compaction.Strategy })},
		{name: "model", kind: "string", about: "The PROVIDER/MODEL that writes summaries. By default, the session's.",
			set: to(func(s *Settings) *string { return &s.Compaction.Model })},
		{name: "threshold", kind: "number", min: 0.1, max: 0.95, usual: 0.7, about: "The fraction of the window at which to compact.",
			set: to(func(s *Settings) *float64 { return &s.Compaction.Threshold })},
		{name: "keepTokens", kind: "integer", max: most, about: "How many of the latest tokens stay as they are. 0 is the default.",
			set: toInt(func(s *Settings) *int { return &s.Compaction.KeepTokens })},
	}},
	{name: "checkpoints", kind: "object", in: usersOnly, about: "The copies of a project's files that a rewind restores.", keys: []key{
		{name: "enabled", kind: "boolean", usual: true, about: "Whether to make checkpoints.",
			set: to(func(s *Settings) *bool { return &s.Checkpoints.Enabled })},
		{name: "maxFileMB", kind: "integer", min: 1, max: most, usual: 10.0, about: "A larger file is left out.",
			set: toInt(func(s *Settings) *int { return &s.Checkpoints.MaxFileMB })},
		{name: "keepDays", kind: "integer", min: 1, max: most, usual: 30.0, about: "How long a checkpoint is kept.",
			set: toInt(func(s *Settings) *int { return &s.Checkpoints.KeepDays })},
		{name: "maxMB", kind: "integer", min: 1, max: most, usual: 2048.0, about: "How much room checkpoints may take.",
			set: toInt(func(s *Settings) *int { return &s.Checkpoints.MaxMB })},
	}},
	{name: "worktree", kind: "object", about: "How a session's new git worktree is made ready.", keys: []key{
		{name: "copy", kind: "array", about: "Globs, from the project's folder, for the ignored files to copy, such as .env.",
			set: to(func(s *Settings) *[]string { return &s.Worktree.Copy })},
		{name: "setup", kind: "string", in: inProject | perProject, about: "A command to run there first, in the sandbox. A project's own holds once the user approves.",
			set: to(func(s *Settings) *string { return &s.Worktree.Setup }), ask: to(func(s *Settings) *string { return &s.Request.Setup })},
	}},
	{name: "plugins", kind: "object", in: usersOnly, about: "Each plugin's own settings, by its name. That plugin alone reads and checks them.",
		each: &key{kind: "object", each: &key{set: setForPlugin}}},
	{name: "unconfinedShell", kind: "boolean", in: perProject, about: "Runs this project's commands with no sandbox.",
		set: to(func(s *Settings) *bool { return &s.UnconfinedShell })},
	{name: "permissions", kind: "object", in: inProject, keys: permissionKeys(), about: "Grants that the project asks for. They hold once the user approves."},
	{name: "wantedPlugins", kind: "object", in: inProject, about: "Plugins that the project wants, by name. Those that the user has installed are on once they approve.",
		each: &key{kind: "string", about: "Where to get it. Skep only shows this.",
			set: func(s *Settings, path []string, value any) { s.Request.Plugins[path[1]] = value.(string) }}},
	{name: "providers", kind: "object", in: inProject, about: "Other addresses for the user's providers. They hold once the user approves.",
		each: &key{kind: "object", keys: []key{{name: "baseUrl", kind: "string", about: "The provider's address.",
			set: func(s *Settings, path []string, value any) { s.Request.Providers[path[1]] = Address{value.(string)} }}}}},
}

const projectsKey = "projects"

// top is a whole file.
var top = key{kind: "object", keys: append([]key{
	{name: "$schema", kind: "string", about: "Where an editor finds this schema."},
	{name: projectsKey, kind: "object", in: general, about: "Your own settings for one project, by its real path.",
		each: &key{kind: "object", in: perProject, keys: choices}},
}, choices...)}

// keysIn returns those of an object's keys that can be written in a layer.
func (k key) keysIn(in layer) (keys []key) {
	for _, child := range k.keys {
		if child.in == 0 || child.in&in != 0 {
			keys = append(keys, child)
		}
	}
	return keys
}
