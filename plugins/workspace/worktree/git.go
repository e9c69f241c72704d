package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// A git runs commands in one checkout. After a failure it runs no more, and keeps the error in err.
type git struct {
	ctx context.Context
	top string
	env []string
	err *error
}

// settings keep git from starting other programs, and from writing what wasn't asked for.
var settings = []string{
	"core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false", "core.safecrlf=false", "gc.auto=0",
	"maintenance.auto=false", "rerere.enabled=false", "submodule.recurse=false", "merge.autoStash=false", "core.ignoreStat=false",
}

func gitAt(ctx context.Context, home, top string, err *error) git {
	return git{ctx: ctx, top: top, err: err, env: []string{
		// The sandbox runs one git, which is the one on PATH.
		"PATH=" + os.Getenv("PATH"), "GIT_EXEC_PATH=" + home, "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(top),
	}}
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) withIndex(path string) git { return g.with("GIT_INDEX_FILE=" + path) }

// try runs a command that may answer no, with an exit status up to worst.
func (g git) try(worst int, stdin string, args ...string) (out string, yes bool) {
	if *g.err != nil {
		return "", false
	}
	var options []string
	for _, setting := range settings {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(g.ctx, "git", append(options, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin = g.top, g.env, strings.NewReader(stdin)
	stdout, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok {
		*g.err = err
	} else if code := exit.ExitCode(); code < 0 || code > worst {
		*g.err = explain(exit.Stderr)
	}
	return string(stdout), err == nil
}

var requiredFilter = regexp.MustCompile(`(?m)^fatal: .*: (clean|smudge) filter .* failed$`)

func explain(stderr []byte) error {
	if requiredFilter.Match(stderr) {
		return pb.BadRequestf("The repository's config requires a git filter, and Skep runs none for a worktree.").
			WithFix("Work in the folder, or make a worktree with git and open that as a project.")
	}
	return fmt.Errorf("git says %.400q", strings.TrimSpace(string(stderr)))
}

// fatal is the exit status of a git that gives up.
const fatal = 128

// run returns what a command prints, less the last line's end.
func (g git) run(args ...string) string {
	out, _ := g.try(0, "", args...)
	return strings.TrimSuffix(out, "\n")
}

// ask is run for a command that prints nothing if it has no answer.
func (g git) ask(args ...string) string {
	out, _ := g.try(1, "", args...)
	return strings.TrimSuffix(out, "\n")
}

// list returns the records of a command that has -z.
func (g git) list(args ...string) []string { return splitNUL(g.run(args...)) }

// feed gives records to a command that has -z, and returns its own.
func (g git) feed(records []string, args ...string) []string {
	if len(records) == 0 {
		return nil
	}
	out, _ := g.try(0, strings.Join(records, "\x00")+"\x00", args...)
	return splitNUL(out)
}

func splitNUL(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}

func (g git) check(err error) {
	if *g.err == nil {
		*g.err = err
	}
}

// commitAt returns the commit that a name stands for, or "".
func (g git) commitAt(name string) string {
	return g.ask("rev-parse", "-q", "--verify", name+"^{commit}")
}

const heads = "refs/heads/"

// branch returns the one that is checked out, or "".
func (g git) branch() string {
	return strings.TrimPrefix(g.ask("symbolic-ref", "-q", "HEAD"), heads)
}

func (g git) isAncestor(commit, of string) bool {
	_, yes := g.try(1, "", "merge-base", "--is-ancestor", commit, of)
	return yes
}

// countCommits counts those that tip has and other lacks.
func (g git) countCommits(tip, other string) uint32 {
	count, _ := strconv.ParseUint(g.run("rev-list", "--count", tip, "^"+other, "--"), 10, 32)
	return uint32(count)
}

func (g git) gitDir() string { return g.run("rev-parse", "--absolute-git-dir") }

// operations are those that git may be in the middle of, each with the file that says so.
var operations = [][2]string{
	{"rebase", "rebase-merge"}, {"rebase", "rebase-apply"}, {"cherry-pick", "CHERRY_PICK_HEAD"}, {"revert", "REVERT_HEAD"}, {"merge", "MERGE_HEAD"},
}

// unfinished names the operation that the checkout is in the middle of, if any.
func (g git) unfinished() string {
	dir := g.gitDir()
	for _, operation := range operations {
		if _, err := os.Lstat(filepath.Join(dir, operation[1])); err == nil {
			return operation[0]
		}
	}
	return ""
}

// conflicts lists the paths that the index has as unmerged.
func (g git) conflicts() (paths []string) {
	for _, record := range g.list("ls-files", "-z", "--unmerged") {
		_, path, _ := strings.Cut(record, "\t")
		paths = append(paths, path)
	}
	return slices.Compact(paths)
}

// uncommitted lists the paths that git status would. A nested repository's ends in a slash.
func (g git) uncommitted() (paths []string) {
	for _, record := range g.list("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty") {
		paths = append(paths, record[len("XY "):])
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// has reports whether a commit has anything at path.
func (g git) has(commit, path string) bool {
	return g.run("--literal-pathspecs", "ls-tree", commit, "--", path) != ""
}

// doubt has git look at the files that it was told to assume unchanged, as core.ignoreStat tells it of all.
func (g git) doubt() {
	var assumed []string
	for _, record := range g.list("ls-files", "-z", "-v") {
		if path, is := strings.CutPrefix(record, "h "); is {
			assumed = append(assumed, path)
		}
	}
	g.feed(assumed, "update-index", "--no-assume-unchanged", "-z", "--stdin")
}

// take has the index hold the paths as they are on disk.
func (g git) take(paths []string) {
	g.feed(paths, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
}

// copyIndex returns a git whose index is a copy, at path. Git needs the original's time to tell which files to read again.
func (g git) copyIndex(path string) git {
	index := filepath.Join(g.gitDir(), "index")
	if info, err := os.Stat(index); err == nil && info.Mode().IsRegular() {
		content, err := os.ReadFile(index)
		g.check(errors.Join(err, os.WriteFile(path, content, 0o600), os.Chtimes(path, info.ModTime(), info.ModTime())))
	}
	return g.withIndex(path)
}

// signed gives git a name to commit under, if the user has set none.
func (g git) signed() git {
	if _, known := g.try(fatal, "", "-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"); known {
		return g
	}
	return g.with("GIT_AUTHOR_NAME=Skep", "GIT_AUTHOR_EMAIL=skep@localhost", "GIT_COMMITTER_NAME=Skep", "GIT_COMMITTER_EMAIL=skep@localhost")
}

// commit makes a commit that no branch has yet.
func (g git) commit(tree, message string, parents ...string) string {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	out, _ := g.signed().try(0, strings.TrimSpace(message)+"\n", args...)
	return strings.TrimSpace(out)
}
