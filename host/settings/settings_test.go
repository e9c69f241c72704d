package settings_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
)

type world struct {
	settings.Folders
	project, own string
}

// newWorld writes the two files, unless they are empty. PROJECT in the user's stands for the project's path.
func newWorld(t testing.TB, user, project string) world {
	dir := hosttest.Must(filepath.EvalSymlinks(t.TempDir()))
	w := world{settings.Folders{Config: dir + "/config", Data: dir + "/data"}, dir + "/project", dir + "/project/" + settings.ProjectFile}
	hosttest.Write(t, w.project+"/README", "")
	hosttest.Write(t, w.Models(), "")
	if user != "" {
		hosttest.Write(t, w.Settings(), strings.ReplaceAll(user, "PROJECT", w.project))
	}
	if project != "" {
		hosttest.Write(t, w.own, project)
	}
	return w
}

func load(t *testing.T, user, project string) settings.Settings {
	t.Helper()
	w := newWorld(t, user, project)
	s, err := w.Load(w.project)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func said(err error) string {
	if err == nil {
		return "no error"
	}
	return pb.AsError(err).GetMessage() + " " + pb.AsError(err).GetFix()
}

func TestWithNoFilesTheDefaultsHold(t *testing.T) {
	s := load(t, "", "")
	if s.Mode != pb.Mode_MODE_DEFAULT || !s.Titles || s.MaxSteps != 0 || s.Thinking != 0 ||
		s.Compaction != (settings.Compaction{Strategy: "hybrid", Threshold: 0.7}) ||
		s.Checkpoints != (settings.Checkpoints{Enabled: true, MaxFileMB: 10, KeepDays: 30, MaxMB: 2048}) {
		t.Errorf("got %+v", s)
	}
}

func TestTheProjectOverridesTheUserAndTheirEntryOverridesBoth(t *testing.T) {
	s := load(t, `{"model": "a/user", "thinking": "low", "enabledModels": ["a/*"], "titles": false, "mode": "ask",
		"limits": {"idleSeconds": 90, "processes": 7, "memoryMB": 8}, "checkpoints": {"enabled": false, "keepDays": 2},
		"compaction": {"strategy": "mask", "keepTokens": 500},
		"projects": {"PROJECT/": {"thinking": "max", "limits": {"memoryMB": 9}, "unconfinedShell": true}, "/elsewhere": {"model": "a/other"}}}`,
		`{"model": "a/project", "thinking": "high", "compaction": {"threshold": 0.5, "model": "a/small"}, "enabledModels": null,
		"permissions": {"net": ["@npm"]}, "providers": {"a": {"baseUrl": "http://box"}}, "wantedPlugins": {"p": "./p"}}`)
	want := settings.Settings{
		Model: "a/project", Mode: pb.Mode_MODE_ASK, Thinking: pb.ThinkingLevel_THINKING_LEVEL_MAX, EnabledModels: []string{"a/*"},
		Idle: 90 * time.Second, UnconfinedShell: true, Tools: map[string]bool{},
		Compaction:  settings.Compaction{Strategy: "mask", Model: "a/small", Threshold: 0.5, KeepTokens: 500},
		Checkpoints: settings.Checkpoints{MaxFileMB: 10, KeepDays: 2, MaxMB: 2048},
		Request:     settings.Request{Permissions: map[string][]string{"net": {"@npm"}}, Providers: map[string]settings.Address{"a": {BaseURL: "http://box"}}},
	}
	want.Request.Plugins = map[string]string{"p": "./p"}
	want.Limits.Processes, want.Limits.MemoryMB = 7, 9
	if !reflect.DeepEqual(s, want) {
		t.Errorf("got  %+v\nwant %+v", s, want)
	}
}

func TestAProjectCanTightenButNotLoosen(t *testing.T) {
	const user = `{"tools": {"bash": false, "edit": true}, "limits": {"steps": 50, "cost": 2}`
	for _, c := range []struct {
		user, project string
		steps         int
		cost          float64
		bash, edit    bool
	}{
		{user + "}", `{"tools": {"bash": true, "edit": false}, "limits": {"steps": 51, "cost": 0.5}}`, 50, 0.5, false, false},
		{user + "}", `{"limits": {"steps": 0, "cost": 0}}`, 50, 2, false, true},
		{`{"limits": {"cost": 0}}`, `{"tools": {"bash": true, "edit": true}, "limits": {"steps": 9, "cost": 9}}`, 9, 9, true, true},
		{user + `, "projects": {"PROJECT": {"tools": {"bash": true}, "limits": {"steps": 0}}}}`, `{"limits": {"steps": 9}}`, 0, 2, true, true},
	} {
		if s := load(t, c.user, c.project); s.MaxSteps != c.steps || s.MaxCost != c.cost || s.Tools["bash"] != c.bash || s.Tools["edit"] != c.edit {
			t.Errorf("%s then %s: got %+v", c.user, c.project, s)
		}
	}
}

func TestAMistakeNamesItsFileItsLineAndWhatToDo(t *testing.T) {
	for _, c := range []struct{ user, project, want string }{
		{"{\n\"modle\": 1}", "", `config/settings.json, line 2: there is no setting "modle". Did you mean "model"?`},
		{"", "{\"limits\": {\n\n\"stpes\": 1}}", `.skep/settings.json, line 3: there is no setting "limits.stpes". Did you mean "steps"?`},
		{`{"Model": "a/b"}`, "", `Did you mean "model"?`},
		{`{"enabled_models": []}`, "", `Did you mean "enabledModels"?`},
		{`{"limits.steps": 3}`, "", `Did you mean "limits": {"steps": …}?`},
		{`{"projects": {"/other": {"limits": {"cots": 1}}}}`, "", `Did you mean "cost"?`},
		{"", `{"providers": {"a": {"baseURL": "x"}}}`, `Did you mean "baseUrl"?`},
		{"", `{"permissions": {"nett": []}}`, `Did you mean "net"?`},
		{`{"colour": 1}`, "", `The keys here are projects, model, thinking,`},
		{"", `{"mode": "ask"}`, `"mode" can't be set here. It belongs in your own settings.json`},
		{"", `{"limits": {"memoryMB": 1}}`, `It belongs in your own settings.json`},
		{"", `{"checkpoints": {"enabled": false}}`, `It belongs in your own settings.json`},
		{"", `{"projects": {"/": {"unconfinedShell": true}}}`, `It belongs in your own settings.json`},
		{"", `{"unconfinedShel": true}`, `Did you mean "unconfinedShell"? It belongs in your own settings.json, under "projects"`},
		{`{"unconfinedShell": true}`, "", `under "projects" and the project's path`},
		{`{"permissions": {}}`, "", `It belongs in a project's .skep/settings.json`},
		{"{\"tools\": {\"bash\": false},\n\"tools\": {}}", "", `line 2: "tools" is set on line 1 too`},
		{`{"projects": {"code/big": {}}}`, "", `Start it with / or ~/.`},
		{`{"thinking": "hihg"}`, "", `must be one of off, minimal, low, medium, high, xhigh, max. Did you mean "high"?`},
		{`{"tools": {"bash": "false"}}`, "", `"tools.bash" must be true or false. Take off the quotes.`},
		{`{"tools": ["read"]}`, "", `"tools" must be an object`},
		{`{"limits": {"steps": 1.5}}`, "", `must be a whole number`},
		{`{"limits": {"cost": -1}}`, "", `must be a number from 0`},
		{`{"limits": {"idleSeconds": 1e999}}`, "", `must be a whole number`},
		{`{"compaction": {"threshold": 80}}`, "", `from 0.1 to 0.95`},
		{`{"enabledModels": ["a", 1]}`, "", `must be a list of texts`},
		{"", strings.Repeat("[", 15<<20), `has more than 50000 lists and objects`},
		{`[]`, "", `the file must be an object`},
		{"{\r\"model\": \"a/b\"\r\"mode\": 1}", "", `line 3, column 1`},
		{"{\x00}\x00", "", `UTF-16 with no byte order mark`},
	} {
		w := newWorld(t, c.user, c.project)
		if _, err := w.Load(w.project); !strings.Contains(said(err), c.want) {
			t.Errorf("%.80s%.80s: got %s\nwant %s", c.user, c.project, said(err), c.want)
		}
	}
}

// savings are the ways in which editors save one text.
var savings = map[string]func(string) string{
	"plain": func(s string) string { return s },
	"BOM":   func(s string) string { return "\uFEFF" + s },
	"CRLF":  func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"CR":    func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	"UTF-16LE": func(s string) string {
		return hosttest.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n")))
	},
	"UTF-16BE": func(s string) string {
		return hosttest.Must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(s))
	},
}

func TestSettingsAreTheSameHoweverTheyAreSaved(t *testing.T) {
	for name, save := range savings {
		text := save("// mine\n{\n  \"model\": \"café/m\", // why \n  /* and */ \"limits\": {\"steps\": 3,},\n}\n// end")
		if user, project := load(t, text, ""), load(t, "", text); user.Model != "café/m" || user.MaxSteps != 3 || !reflect.DeepEqual(user, project) {
			t.Errorf("%s: got %+v and %+v", name, user, project)
		}
		if s := load(t, save("// {\"model\": \"a/b\"}\n\n"), ""); s.Model != "" {
			t.Errorf("%s: a comment set %q", name, s.Model)
		}
	}
}

func TestAProjectsFileCannotBeAPipeOrLeadOutward(t *testing.T) {
	w := newWorld(t, `{"model": "a/b"}`, "{}")
	for _, replace := range []func() error{
		func() error { return syscall.Mkfifo(w.own, 0o600) },
		func() error { return os.Symlink("../../config/settings.json", w.own) },
	} {
		if os.Remove(w.own) != nil || replace() != nil {
			t.Fatal("can't replace the file")
		}
		if _, err := w.Load(w.project); !strings.Contains(said(err), "Can't read") {
			t.Error(said(err))
		}
		if err := settings.SetProject(w.project, "c/d", "model"); err == nil || text(w.Settings()) != `{"model": "a/b"}` {
			t.Error("it was written")
		}
	}
}

func TestNearestSuggestsOnlyWhatIsNear(t *testing.T) {
	for word, want := range map[string]string{
		"bsah": "bash", "Read": "read", "gerp": "grep", "finds": "find", "LS": "ls", "": "", "x": "", "cd": "", "cat": "", "python": "",
	} {
		if got := settings.Nearest(word, []string{"read", "write", "edit", "bash", "grep", "find", "ls"}); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
