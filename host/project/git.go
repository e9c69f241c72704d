package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skep-agent/skep/host/machine"
)

// gitTimeout ends a git that waits on a FIFO.
const gitTimeout = 10 * time.Second

// A setting is one line of a git config. Its key is as git lists it: lower case, but for a subsection.
type setting struct{ key, value string }

type settings []setting

// unreadable stands for a config that can't be parsed. No allow-list has its key.
var unreadable = settings{{key: "(a config that can't be read)"}}

func (s settings) values(key string) []string {
	var values []string
	for _, setting := range s {
		if setting.key == key {
			values = append(values, setting.value)
		}
	}
	return values
}

var (
	quoteValue      = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	quoteSubsection = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// String returns the settings as a config file.
func (s settings) String() string {
	var file strings.Builder
	last := ""
	for _, setting := range s {
		dot := strings.LastIndexByte(setting.key, '.')
		if dot < 0 {
			continue
		}
		header := setting.key[:dot]
		if section, subsection, ok := strings.Cut(header, "."); ok {
			header = section + ` "` + quoteSubsection.Replace(subsection) + `"`
		}
		if header != last {
			fmt.Fprintf(&file, "[%s]\n", header)
		}
		fmt.Fprintf(&file, "\t%s = \"%s\"\n", setting.key[dot+1:], quoteValue.Replace(setting.value))
		last = header
	}
	return file.String()
}

// A change is a key's values before and after.
type change struct {
	key      string
	from, to []string
}

func diff(before, after settings) []change {
	var changes []change
	index := map[string]int{}
	at := func(key string) *change {
		if _, ok := index[key]; !ok {
			index[key], changes = len(changes), append(changes, change{key: key})
		}
		return &changes[index[key]]
	}
	for _, s := range before {
		c := at(s.key)
		c.from = append(c.from, s.value)
	}
	for _, s := range after {
		c := at(s.key)
		c.to = append(c.to, s.value)
	}
	return slices.DeleteFunc(changes, func(c change) bool { return slices.Equal(c.from, c.to) })
}

// git runs git config, which starts no other program. It is the only git command that the host runs.
type git struct {
	ctx context.Context
	// program is empty if git is not installed.
	program     string
	home, state string
	env         []string
}

func findGit(ctx context.Context, o Options) git {
	g := git{ctx: ctx, home: o.Home, state: o.State, env: []string{"HOME=" + o.Home, "LC_ALL=C"}}
	g.program, _ = machine.Program("git", o.Root)
	for _, name := range []string{"XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"} {
		if value, ok := os.LookupEnv(name); ok {
			g.env = append(g.env, name+"="+value)
		}
	}
	return g
}

// userFile returns the path of one of git's files in the user's config folder.
func (g git) userFile(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(g.home, ".config")), "git", name)
}

func (g git) userConfigs() []string {
	return []string{
		cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
		g.userFile("config"),
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(g.home, ".gitconfig")),
	}
}

func (g git) expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return relativeTo(g.home, rest)
	}
	return path
}

// config runs git config for the repository at gitDir, or with os.DevNull for none.
// With no gitDir it leaves the user's settings out too.
func (g git) config(gitDir, stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(g.ctx, gitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, g.program, append([]string{"--no-pager", "config"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin = "/", append(slices.Clip(g.env), "GIT_DIR="+gitDir), strings.NewReader(stdin)
	if gitDir == "" {
		cmd.Env = []string{"GIT_DIR=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git config failed: %w", err)
	}
	return string(out), nil
}

// parse returns the settings in a file's content, never nil. It follows no include.
func (g git) parse(content string) (settings, error) {
	parsed := settings{}
	if content == "" {
		return parsed, nil
	}
	out, err := g.config("", content, "--file", "-", "--no-includes", "--list", "-z")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() || g.program == "" {
		return unreadable, nil
	}
	for _, item := range splitNUL(out) {
		parsed = append(parsed, parseSetting(item))
	}
	return parsed, err
}

func parseSetting(item string) setting {
	key, value, ok := strings.Cut(item, "\n")
	if !ok {
		value = "true"
	}
	return setting{key, value}
}

func splitNUL(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == 0 })
}

// maxEdits bounds the runs of git for one file.
const maxEdits = 1000

// edit returns a file's content with the changes made. Git keeps the comments.
func (g git) edit(content string, changes []change) (string, error) {
	var edits [][]string
	for _, c := range changes {
		if len(c.to) == 0 {
			edits = append(edits, []string{"--unset-all", "--", c.key})
		}
		action := "--replace-all"
		for _, value := range c.to {
			edits, action = append(edits, []string{action, "--", c.key, value}), "--add"
		}
	}
	if len(edits) > maxEdits {
		return "", errors.New("there are too many changes")
	}
	dir, err := os.MkdirTemp(g.state, "config-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	draft := filepath.Join(dir, "config")
	if err := os.WriteFile(draft, []byte(content), 0o600); err != nil {
		return "", err
	}
	for _, edit := range edits {
		if _, err := g.config("", "", append([]string{"--file", draft}, edit...)...); err != nil {
			return "", err
		}
	}
	edited, err := os.ReadFile(draft)
	return string(edited), err
}
