package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/mcp/config"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk/pb"
)

// A launch is what a stdio server's entry comes to on this machine.
type launch struct {
	policy.Server
	command, env []string
}

// state is Skep's folder for the server. It has its private folder, home and caches, which last between hosts.
func (s *Server) state() string {
	return filepath.Join(s.all.Guard.Folders.Data, "mcp", fmt.Sprintf("%s-%.6x", fit(s.Name, maxServerName, true), sha256.Sum256([]byte(s.Source.Project+"\x00"+s.Name))))
}

// scripts are the endings of an argument that is the real program.
var scripts = []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".rb"}

// plan works out the launch. It runs nothing.
func (s *Server) plan(e config.Entry) (l launch, err error) {
	at := s.all.Guard.Place(s.folder)
	l.Own, l.Limits = filepath.Join(s.state(), "folder"), s.limits
	l.Dir = l.Own
	base, named := s.folder, []string(nil)
	if e.Cwd != "" {
		base = at.Absolute(e.Cwd)
		if l.Dir, err = filepath.EvalSymlinks(base); err != nil {
			return l, pb.Setupf("The MCP server %s can't start in %s: there is no such folder.", s.Name, base).WithFix(`Mend its "cwd" in %s.`, s.Source.Path())
		}
		named = append(named, base)
	}
	// locate notes a word that is a path, and returns it in a form that works from where the server starts.
	locate := func(word string) string {
		path := filepath.Join(base, word)
		switch {
		case filepath.IsAbs(word):
			named = append(named, filepath.Clean(word))
		case !s.isRelative(word) || !exists(path):
		case e.Cwd != "":
			named = append(named, path)
		default:
			named, word = append(named, path), path
		}
		return word
	}

	program, err := s.program(e, base)
	if err != nil {
		return l, err
	}
	l.command = []string{program}
	programs := []string{program}
	for _, arg := range e.Args {
		flag, value, joined := strings.Cut(string(arg), "=")
		if joined && strings.HasPrefix(flag, "-") {
			l.command = append(l.command, flag+"="+locate(value))
			continue
		}
		before := len(named)
		if l.command = append(l.command, locate(string(arg))); len(named) > before && len(programs) == 1 && slices.Contains(scripts, filepath.Ext(string(arg))) {
			programs = append(programs, named[before])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		l.env = append(l.env, name+"="+locate(string(e.Env[name])))
	}

	// Keys stay hidden below a named folder. Only the user's own entry can name them outright.
	keys := slices.DeleteFunc(at.KeyFolders(), func(keys string) bool {
		return s.Source.Project == "" && slices.ContainsFunc(named, func(path string) bool { return policy.Within(path, keys) })
	})
	if l.Machine, err = machine.SurveyForServer(at.Private, s.folder, keys); err != nil {
		return l, err
	}
	l.Named = machine.Named(named, at.Private, s.folder, at.Home)
	l.Tree = machine.Named(machine.PackageTrees(programs, l.Machine, s.folder), at.Private, s.folder, at.Home)
	return l, nil
}

// isRelative reports whether a word may be a relative path. In the user's own entry it must
// say so, or a project could supply the program that gets the user's secrets.
func (s *Server) isRelative(word string) bool {
	if word == "." || word == ".." || strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../") {
		return true
	}
	return (s.Source.Project != "" || s.Cwd != "") && strings.ContainsAny(word, "/.")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// program finds the entry's command. A bare name is looked for on PATH, outside the project.
func (s *Server) program(e config.Entry, base string) (string, error) {
	dirs := filepath.SplitList(cmp.Or(string(e.Env["PATH"]), os.Getenv("PATH")))
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return !machine.Outside(dir, s.folder) })
	where := " on PATH"
	if filepath.IsAbs(e.Command) {
		dirs, where = []string{"/"}, ""
	} else if strings.Contains(e.Command, "/") {
		dirs, where = []string{base}, " in "+base
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, e.Command)); err == nil {
			return path, nil
		}
	}
	fix := fmt.Sprintf(`Install it, or mend its "command" in %s.`, s.Source.Path())
	if strings.Contains(e.Command, " ") {
		fix = `"command" is the program alone. The rest goes in "args".`
	}
	return "", pb.Setupf("The MCP server %s can't start: there is no program %q%s.", s.Name, s.Command, where).WithFix("%s", fix)
}

// confine returns what the launch is held to now. It can't go ahead while any private file is bare.
func (s *Server) confine(ctx context.Context, l launch) (c plugin.Confinement, bare []string, err error) {
	grants, err := s.Grants()
	if err != nil {
		return c, nil, err
	}
	l.Grants = grant.Expand(grants)
	return s.all.Guard.ServerConfinement(ctx, s.folder, l.Server)
}

// Confinement returns the runner and the permissions with which the server would start now. Those of a remote one are the plugin's.
func (s *Server) Confinement(ctx context.Context) (c plugin.Confinement, err error) {
	link, err := s.link()
	if err != nil {
		return c, err
	}
	if link.remote != nil {
		return link.spec.Confine(ctx)
	}
	l, err := s.plan(link.filled)
	if err == nil {
		c, _, err = s.confine(ctx, l)
	}
	return c, err
}
