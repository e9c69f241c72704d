package project

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A survey pays for its work from a budget, so that no tree can make it take more than seconds.
const (
	budget    = 256 << 20 // a byte read costs 1
	statCost  = 1 << 10
	parseCost = 64 << 10
	maxLinks  = 40
)

// An entry is a file, folder or link that bears on what git runs.
type entry struct {
	stamp
	// content is a link's target, or what a file holds unless it is opaque.
	content string
	opaque  bool
	// risk says why a command must not be its author.
	risk string

	isHook, isConfig bool
	// gitWrites is set for a repository's own config, as against one that it includes.
	gitWrites bool
	settings  settings
	// steps matches the lines that run a program, in the plan of a rebase or the like.
	steps *regexp.Regexp

	// users is set once it is known to be the user's.
	users bool
	// kept is a copy of an opaque file, to restore it from.
	kept *os.File
}

func (e *entry) sameContent(other *entry) bool {
	if e.isFolder() || e.opaque || other.opaque {
		return e.isFolder() && other.isFolder() || e.stamp == other.stamp
	}
	return e.mode == other.mode && e.content == other.content
}

func (e *entry) mountable() bool { return e.steps == nil && (e.isFile() || e.isFolder()) }

// A survey reads the project's repositories once, and has the notifier report a change to anything it looked at.
type survey struct {
	opts   Options
	git    git
	layout layout
	tree   *tree
	known  map[string]*entry

	// found has the entries that commands could write.
	found map[string]*entry
	// unsure is set if something could change unreported.
	unsure bool
	err    error

	spent             int
	stamps            map[string]stamp
	visited           map[[2]string]bool
	parsed, parsedOld map[string]settings
}

func (w *Watch) newSurvey() *survey {
	s := &survey{
		opts: w.opts, git: w.git, layout: w.layout, tree: w.tree, known: w.known,
		found: map[string]*entry{}, stamps: map[string]stamp{}, visited: map[[2]string]bool{}, parsed: map[string]settings{},
	}
	if w.survey != nil {
		s.parsedOld = w.survey.parsed
	}
	w.tree.notifier.forgetNeeds()
	return s
}

func (s *survey) spend(cost int) bool {
	if s.spent += cost; s.spent > budget {
		s.err = errTooMany
	}
	return s.spent <= budget
}

// once reports whether this is the first visit to a path for a purpose.
func (s *survey) once(path, purpose string) bool {
	first := !s.visited[[2]string{path, purpose}]
	s.visited[[2]string{path, purpose}] = true
	return first && s.spend(statCost)
}

// note takes the outcome of looking at path. A command can take a permission away, and give it back unseen.
func (s *survey) note(path string, err error) {
	s.unsure = s.unsure || errors.Is(err, fs.ErrPermission) && s.layout.canWrite(path)
}

// present returns those of the marks that still exist, and drops the others.
func (s *survey) present(marks map[string]bool, wanted func(path string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(marks)), func(path string) bool {
		if !wanted(path) || !s.spend(statCost) {
			return true
		}
		_, err := realStat(path)
		if s.note(path, err); isGone(err) {
			delete(marks, path)
		}
		return err != nil
	})
}

// stat returns the stamp of a path whose folder is real.
func (s *survey) stat(path string) stamp {
	st, ok := s.stamps[path]
	if !ok && s.spend(statCost) {
		if !s.layout.leadsIn(path) {
			s.note(path, s.tree.notifier.needName(filepath.Dir(path), filepath.Base(path)))
		}
		var err error
		st, err = lstat(path)
		s.note(path, err)
		s.stamps[path] = st
	}
	return st
}

// version returns a stamp that changes with the content at a real path.
func (s *survey) version(path string) stamp {
	if !s.stat(path).isFile() {
		return s.stat(path)
	}
	s.note(path, s.tree.notifier.needContent(path))
	st, _ := lstat(path)
	return st
}

// trace resolves path as the kernel would, also through parts that don't exist yet. It returns ""
// if pass refuses a link. Strayed says that the way led through a place that isn't watched.
func (s *survey) trace(path string, pass func(link, target string) bool) (resolved string, strayed bool) {
	resolved, links := "/", 0
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		if len(next) > maxPath+128 || !s.spend(len(next)) {
			return "", true
		}
		strayed = strayed || !s.layout.canWrite(next) && !s.layout.leadsIn(next)
		if !s.stat(next).isLink() {
			resolved = next
			continue
		}
		target, err := os.Readlink(next)
		if links++; err != nil || links > maxLinks || !pass(next, target) {
			return "", strayed
		}
		if rest = target + "/" + rest; filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, strayed
}

// follow resolves a path that git uses. No mount can hold a link, so each one on the way is an entry.
func (s *survey) follow(path string) string {
	resolved, _ := s.trace(path, s.accepted)
	return resolved
}

func (s *survey) accepted(link, target string) bool {
	if !s.layout.canWrite(link) {
		return true
	}
	s.found[link] = &entry{stamp: s.stat(link), content: target, risk: "it is a link that would lead git to other hooks or settings"}
	was := s.known[link]
	return was != nil && was.sameContent(s.found[link])
}

// read returns the entry at a real path, or nil if there is none.
func (s *survey) read(path string) *entry {
	if e := s.found[path]; e != nil || path == "" {
		return e
	}
	e := &entry{stamp: s.version(path)}
	if !e.exists() || !s.spend(int(min(e.size, maxFile))) {
		return nil
	}
	if !e.isFolder() {
		var err error
		if e.content, err = readFile(path); isGone(err) && !e.isLink() {
			return nil
		}
		e.opaque = err != nil
	}
	if s.layout.canWrite(path) {
		s.found[path] = e
	}
	return e
}

// names lists a real folder.
func (s *survey) names(dir string) []string {
	s.note(dir, s.tree.notifier.needName(dir, ""))
	folder, err := open(dir, os.O_RDONLY, 0)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(budget / statCost)
	s.spend(len(names) * statCost)
	return names
}

// parse runs git only on content that the last survey didn't see.
func (s *survey) parse(e *entry) settings {
	if e.opaque {
		return unreadable
	}
	parsed, ok := s.parsed[e.content]
	if !ok {
		parsed, ok = s.parsedOld[e.content]
	}
	if !ok {
		err := errTooMany
		if s.spend(parseCost) {
			parsed, err = s.git.parse(e.content)
		}
		if err != nil {
			s.err = err
			return nil
		}
	}
	s.parsed[e.content] = parsed
	return parsed
}
