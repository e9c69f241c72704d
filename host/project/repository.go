package project

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var configNames = []string{"config", "config.worktree"}

// plans are the files from which git goes on with a rebase or cherry-pick, and their lines that run a program.
// A merge strategy with a slash in its name is run as a path.
var plans = map[string]*regexp.Regexp{
	"rebase-merge/git-rebase-todo": regexp.MustCompile(`^\s*(x|exec)\s`),
	"rebase-merge/strategy":        regexp.MustCompile(`/`),
	"sequencer/opts":               regexp.MustCompile(`/`),
}

const riskOpaque = "git would read it, and it is not a plain file that can be checked"

// project finds all that git or Skep would run, or that names it. The project's own repository comes first.
func (s *survey) project() {
	var users settings
	for _, path := range s.git.userConfigs() {
		users = append(users, s.config(path, false)...)
	}
	if s.layout.repository != nil {
		s.repository(s.layout.gitDir, s.layout.top, users)
	}
	s.checkout(s.layout.root, users)
	for _, path := range s.opts.Installed {
		if s.layout.canWrite(path) {
			s.guard(s.follow(path), nil)
		}
	}
	for _, dotGit := range s.present(s.tree.dotGits, s.layout.canWrite) {
		s.checkout(filepath.Dir(dotGit), users)
	}
	for _, head := range s.present(s.tree.heads, s.layout.canWrite) {
		dir := s.follow(filepath.Dir(head))
		has := func(name string) bool { return s.stat(filepath.Join(dir, name)).exists() }
		if dir != "" && (has("commondir") || has("objects") && has("refs")) {
			s.repository(dir, dir, users)
		}
	}
}

func (s *survey) checkout(top string, users settings) {
	dotGit := filepath.Join(top, ".git")
	gitDir := s.follow(dotGit)
	if gitDir == "" || !s.layout.canWrite(gitDir) {
		return
	}
	if !s.stat(gitDir).isFolder() {
		e := s.read(gitDir)
		if e == nil {
			return
		}
		if gitDir = s.target(dotGit, e, gitfilePrefix); gitDir == "" {
			return
		}
	}
	s.repository(gitDir, top, users)
}

// target returns the folder that a gitfile or commondir names, if that is watched.
func (s *survey) target(path string, e *entry, prefix string) string {
	if e.opaque {
		e.risk = riskOpaque
	}
	named := pointer(path, e.content, prefix)
	if named == "" {
		return ""
	}
	dir, strayed := s.trace(named, s.accepted)
	if strayed || dir != "" && !s.layout.canWrite(dir) {
		e.risk = "it points git at a repository outside the project"
	}
	if dir == "" || !s.layout.canWrite(dir) {
		return ""
	}
	return dir
}

// repository surveys the git folder gitDir, as it is used from the folder top.
func (s *survey) repository(gitDir, top string, users settings) {
	if !s.once(gitDir, "repository of "+top) {
		return
	}
	common := gitDir
	if e := s.read(s.follow(gitDir + "/commondir")); e != nil {
		dir := s.target(gitDir+"/commondir", e, "")
		if dir != "" && dir != commonOf(gitDir) {
			e.risk = "it points git at another folder's hooks and settings"
		}
		if dir != "" && (e.risk == "" || s.known[gitDir+"/commondir"] != nil) {
			common = dir
		}
		s.read(s.follow(gitDir + "/gitdir"))
	}
	for name, steps := range plans {
		if e := s.read(s.follow(gitDir + "/" + name)); e != nil {
			e.steps = steps
		}
	}
	s.hooks(common+"/hooks", top)

	all := slices.Concat(users, s.config(common+"/config", true), s.config(gitDir+"/config.worktree", true))
	// Git resolves relative paths from where it runs: the checkout, or for a push the git folder.
	dirs := []string{top, gitDir}
	for _, dir := range all.values("core.worktree") {
		dirs = append(dirs, s.follow(relativeTo(gitDir, dir)))
	}
	for _, dir := range slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" }) {
		for _, setting := range all {
			if setting.key == "core.hookspath" && setting.value != "" {
				s.hooks(relativeTo(dir, s.git.expand(setting.value)), dir)
			} else if path, ok := localRemote(setting); ok {
				// A push to a path runs the hooks there, so a new link must not lead it elsewhere.
				s.follow(relativeTo(dir, path))
				s.follow(relativeTo(dir, path+".git"))
			}
		}
	}
}

// config returns the accepted settings of a file and of all that it includes, on whatever condition.
func (s *survey) config(path string, gitWrites bool) settings {
	return s.include(path, gitWrites, nil)
}

func (s *survey) include(path string, gitWrites bool, from []string) settings {
	resolved := s.follow(path)
	e := s.read(resolved)
	if e == nil || e.isFolder() || slices.Contains(from, resolved) {
		return nil
	}
	own := s.parse(e)
	e.isConfig, e.gitWrites, e.settings = true, e.gitWrites || gitWrites, own
	if s.layout.canWrite(resolved) {
		own = nil
		if was := s.known[resolved]; was != nil {
			own = was.settings
		}
	}
	var all settings
	for _, setting := range own {
		if all = append(all, setting); includeKey.MatchString(setting.key) && s.spend(statCost) {
			dir, _ := filepath.Split(path)
			all = append(all, s.include(relativeTo(dir, s.git.expand(setting.value)), false, append(from, resolved))...)
		}
	}
	s.spend(len(all) * statCost / 16)
	return all
}

// hooks surveys a folder of hooks for the checkout at top.
func (s *survey) hooks(path, top string) {
	dir := s.follow(path)
	if dir == "" || !s.once(dir, "hooks") {
		return
	}
	runs := (*entry).isExecutable
	// Husky's hooks lie in .husky/_, and have a shell read the files of the same names above.
	if parent := filepath.Dir(dir); filepath.Base(dir) == "_" && parent != top && !s.layout.leadsIn(parent) {
		runs = (*entry).isFile
		s.guard(parent, runs)
	}
	if !s.stat(dir).isFolder() {
		return
	}
	if dir != top && !s.layout.leadsIn(dir) && s.layout.canWrite(dir) {
		s.guard(dir, runs)
		return
	}
	// This folder is out of reach, or holds the work itself. Its hooks are guarded one by one.
	for _, name := range s.names(dir) {
		if hook := filepath.Join(dir, name); isHookName(name) && (s.stat(hook).isLink() || s.version(hook).isExecutable()) {
			s.hook(s.follow(hook), runs)
		}
	}
}

// guard surveys a real path and all below it. In a folder of hooks, runs tells which files git would run.
func (s *survey) guard(path string, runs func(*entry) bool) {
	if path == "" || !s.layout.canWrite(path) || s.layout.leadsIn(path) {
		return
	}
	if e := s.read(path); e == nil || !e.isFolder() {
		return
	}
	for _, name := range s.names(path) {
		if strings.HasSuffix(name, ".sample") {
			continue
		}
		child := s.follow(filepath.Join(path, name))
		if runs != nil && isHookName(name) {
			s.hook(child, runs)
		}
		if s.once(child, "guard") {
			s.guard(child, nil)
		}
	}
}

func (s *survey) hook(path string, runs func(*entry) bool) {
	if path == "" || !s.layout.canWrite(path) || s.stat(path).isFolder() {
		return
	}
	if e := s.read(path); e != nil && runs(e) && (e.content != "" || e.opaque) {
		e.isHook, e.risk = true, "it is a hook that git would run outside the sandbox"
	}
}

// isHookName allows for hooks that git has yet to invent. None has a dot in its name.
func isHookName(name string) bool { return !strings.Contains(name, ".") }
