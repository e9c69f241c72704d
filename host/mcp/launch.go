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
	"github.com/skep-agent/skep/host/guard"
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

// states is Skep's folder for the servers that have had this name.
func (s *Server) states() string {
	return filepath.Join(s.all.Guard.Folders.Data, "mcp", fmt.Sprintf("%s-%.6x", fit(s.Name, maxServerName, true), sha256.Sum256([]byte(s.Source.Project+"\x00"+s.Name))))
}

// state has the server's private folder, home and caches, which last between hosts. A program that a project chose shares them with no other.
func (s *Server) state() string {
	if !guard.Waits(s.Server) {
		return filepath.Join(s.states(), "own")
	}
	return filepath.Join(s.states(), fmt.Sprintf("%.6x", sha256.Sum256([]byte(s.project+"\x00"+s.key().Program))))
}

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
		if flag, value := config.SplitFlag(arg); flag != "" {
			l.command = append(l.command, flag+locate(value))
			continue
		}
		before := len(named)
		if l.command = append(l.command, locate(string(arg))); len(named) > before && len(programs) == 1 && config.IsScript(string(arg)) {
			programs = append(programs, named[before])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		value := string(e.Env[name])
		if config.NamesPath(name) {
			value = locate(value)
		}
		l.env = append(l.env, name+"="+value)
	}
	// Outside the project, a project's entry opens only what the user was shown, and a program from their own PATH.
	if s.Source.Project != "" {
		outside := func(path string) bool { return !policy.Within(path, s.folder) && !policy.Within(path, s.project) }
		usual := !strings.Contains(e.Command, "/") && e.Env["PATH"] == ""
		programs = slices.DeleteFunc(programs, func(path string) bool { return outside(path) && (path != program || !usual) })
		named = append(slices.DeleteFunc(named, outside), guard.Beyond(s.all.Guard.Place(s.project), s.Entry)...)
	}

	// Keys stay hidden below a named folder. Only the user's own entry can name them outright.
	keys := slices.DeleteFunc(at.KeyFolders(), func(keys string) bool {
		return s.Source.Project == "" && slices.ContainsFunc(named, func(path string) bool { return policy.Within(path, keys) })
	})
	if l.Machine, err = machine.SurveyForServer(at.Private, s.folder, keys); err != nil {
		return l, err
	}
	l.Named = machine.Named(named, at.Private, at.Home, s.folder, s.project)
	l.Tree = machine.Named(machine.PackageTrees(programs, l.Machine, s.folder, s.project), at.Private, at.Home, s.folder, s.project)
	return l, nil
}

// isRelative reports whether a word may be a relative path. In the user's own entry it must
// say so, or a project could supply the program that gets the user's secrets.
func (s *Server) isRelative(word string) bool {
	return config.IsDotted(word) || (s.Source.Project != "" || s.Cwd != "") && strings.ContainsAny(word, "/.")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// program finds the entry's command. A bare name is looked for on PATH, outside the project.
func (s *Server) program(e config.Entry, base string) (string, error) {
	dirs := filepath.SplitList(cmp.Or(string(e.Env["PATH"]), os.Getenv("PATH")))
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return !machine.Outside(dir, s.folder) || !machine.Outside(dir, s.project) })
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

// enters fails if the sandbox wouldn't have the folder to start in. It has a /tmp and a home of its own.
func (s *Server) enters(l launch, p policy.Permissions) error {
	if p.Access(l.Dir) != policy.Hidden || policy.Within(l.Machine.Home, l.Dir) || l.Dir == "/tmp" {
		return nil
	}
	return pb.Setupf("The MCP server %s can't start in %s, which its entry alone doesn't open.", s.Name, l.Dir).
		WithFix(`Mend its "cwd" in %s, or run `+"`%s read %s`.", s.Source.Path(), s.command("allow"), l.Dir)
}

// withFolderHint adds a likely cause to the failure of a project's server that died as it started: other agents start those in the project.
func (s *Server) withFolderHint(err error) error {
	crash := pb.AsError(err)
	if crash.GetKind() != pb.ErrorKind_ERROR_KIND_CRASH || s.Source.Project == "" || s.Cwd != "" || slices.Contains([]string{"", "npx", "uvx"}, s.Command) {
		return err
	}
	hint := "\n" + `It started in a private folder. If it is meant to start in the project, add "cwd": "." to its entry.`
	return &pb.Error{Kind: crash.GetKind(), Message: crash.GetMessage() + hint, Fix: crash.GetFix()}
}

// confine returns what the launch is held to now. It can't go ahead while any private file is bare.
func (s *Server) confine(ctx context.Context, l launch) (c plugin.Confinement, bare []string, err error) {
	grants, err := s.Grants()
	if err != nil {
		return c, nil, err
	}
	for _, g := range grants {
		if s.readOnly && g.GetPermission().GetKind() == grant.Write {
			g.Permission.Kind = grant.Read
		}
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
