package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/skep-agent/skep/host/policy"
)

// A layout says which folders make up a project. It is settled when the project
// is opened, so that nothing a command writes can widen what commands reach.
type layout struct {
	root string
	// worktree and repository are as in [policy.Project].
	worktree   string
	repository []string
	// top is that of the checkout, or else root. gitDir is where git looks for its repository.
	top, gitDir string
	// writable are root and repository, and skeps Skep's own folders.
	writable, skeps []string
}

func findLayout(o Options, g git) layout {
	l := layout{root: o.Root, top: o.Root, gitDir: filepath.Join(o.Root, ".git"), skeps: append([]string{o.State}, o.Private...)}
	home := realPath(o.Home)
	for top := o.Root; top != "/" && !policy.Within(home, top); top = filepath.Dir(top) {
		info, err := os.Lstat(filepath.Join(top, ".git"))
		if err != nil {
			continue
		}
		// Anyone can leave a .git in a shared folder above the project.
		if top != o.Root && !sameOwner(info, o.Root) {
			break
		}
		if gitDir, common := repositoryOf(top, g); gitDir != "" && !policy.Within(home, common) {
			l.top, l.gitDir = top, gitDir
			if top != o.Root {
				l.worktree = top
			}
			if !policy.Within(common, o.Root) {
				l.repository = []string{common}
			}
		}
		break
	}
	l.writable = append([]string{l.root}, l.repository...)
	return l
}

// repositoryOf returns the git folder of the checkout at top, and the one that its worktrees share.
// A .git file can name any repository, so it counts only if that names the checkout in turn.
func repositoryOf(top string, g git) (gitDir, common string) {
	dotGit := filepath.Join(top, ".git")
	if head, _ := realStat(filepath.Join(dotGit, "HEAD")); head.exists() {
		return dotGit, dotGit
	}
	named := func(path, prefix string) string {
		content, _ := readFile(path)
		if target := pointer(path, content, prefix); target != "" {
			return realPath(target)
		}
		return ""
	}
	if gitDir = named(dotGit, gitfilePrefix); gitDir == "" {
		return "", ""
	}
	if common = commonOf(gitDir); named(filepath.Join(gitDir, "gitdir"), "") == dotGit && named(filepath.Join(gitDir, "commondir"), "") == common {
		return gitDir, common
	}
	for _, name := range configNames {
		content, _ := readFile(filepath.Join(gitDir, name))
		settings, _ := g.parse(content)
		if slices.ContainsFunc(settings.values("core.worktree"), func(dir string) bool { return realPath(relativeTo(gitDir, dir)) == top }) {
			return gitDir, gitDir
		}
	}
	return "", ""
}

const gitfilePrefix = "gitdir: "

// pointer returns the path that a file such as commondir names, or "".
func pointer(path, content, prefix string) string {
	target, ok := strings.CutPrefix(strings.TrimRight(content, "\r\n"), prefix)
	if !ok || target == "" {
		return ""
	}
	target, _, _ = strings.Cut(target, "\x00") // Git reads it as a C string.
	return relativeTo(filepath.Dir(path), target)
}

// commonOf returns the repository that holds a linked worktree's git folder. Any other stands for itself.
func commonOf(gitDir string) string {
	if dir := filepath.Dir(gitDir); filepath.Base(dir) == "worktrees" {
		return filepath.Dir(dir)
	}
	return gitDir
}

func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func sameOwner(info os.FileInfo, path string) bool {
	other, err := os.Stat(path)
	return err == nil && info.Sys().(*syscall.Stat_t).Uid == other.Sys().(*syscall.Stat_t).Uid
}

// canWrite reports whether commands can write to path, guards aside.
func (l layout) canWrite(path string) bool {
	return rootOf(l.writable, path) != "" && rootOf(l.skeps, path) == ""
}

// leadsIn reports whether path is a writable folder or lies above one. No command can replace those.
func (l layout) leadsIn(path string) bool {
	return slices.ContainsFunc(l.writable, func(dir string) bool { return policy.Within(dir, path) })
}
