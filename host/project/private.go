package project

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/policy"
)

// maxPrivate bounds the mounts that a project can call for.
const maxPrivate = 2000

// privateRecord is the file, in the state folder, of those that are private for good.
const privateRecord = "private"

var (
	example    = regexp.MustCompile(`(?i)example|sample|template`)
	dependency = regexp.MustCompile(`/(node_modules|site-packages|\.git)/`)
)

func isEnv(name string) bool { return len(name) >= 4 && strings.EqualFold(name[:4], ".env") }

// privacy decides which files are private.
type privacy struct {
	// remembered are private for good. All hosts append them to one file.
	remembered map[string]bool
	// cleared has, for each file that git doesn't ignore, the state of the rules when it said so.
	cleared map[string]string
	// tracked are those of cleared that git would ignore but for the index.
	tracked map[string]bool
}

// files returns the private files of a project with the given facts.
func (p *privacy) files(s *survey, facts policy.Project) map[string]stamp {
	record := filepath.Join(s.opts.State, privateRecord)
	p.load(s, record)
	candidates := slices.DeleteFunc(s.present(s.tree.envs, func(path string) bool {
		return policy.Within(path, s.layout.top) && !dependency.MatchString(path[len(s.layout.top):])
	}), func(path string) bool { return s.stat(path).isFolder() }) // Such as a virtualenv.

	sure, unsure := p.decide(s, facts, candidates)
	files := map[string]stamp{}
	add := func(path string) string {
		resolved, _ := s.trace(path, func(_, _ string) bool { return true })
		if resolved == "" || !policy.Within(resolved, s.layout.top) || resolved != path && s.known[resolved] != nil || !s.stat(resolved).exists() || s.stat(resolved).isFolder() {
			return path
		}
		files[resolved] = s.stat(resolved)
		return resolved
	}
	for _, path := range unsure {
		add(path)
	}
	for _, path := range slices.Clone(sure) {
		sure = append(sure, add(path))
	}
	for path := range p.remembered {
		if !isEnv(filepath.Base(path)) || s.tree.envs[path] {
			add(path)
		}
	}
	if len(files) > maxPrivate {
		s.err = errTooMany
	} else if err := p.remember(record, sure); err != nil {
		s.err = fmt.Errorf("can't note its private files: %w", err)
	}
	return files
}

// decide returns the candidates that are private, and those that count as such because git didn't answer.
func (p *privacy) decide(s *survey, facts policy.Project, candidates []string) (sure, unsure []string) {
	cleared, asks := map[string]string{}, map[string][]string{}
	for _, path := range candidates {
		switch top := s.checkoutOf(path); {
		case p.remembered[path]:
			sure = append(sure, path)
		case top == "" || s.git.program == "":
			sure = append(sure, withoutExamples(path)...)
		default:
			if cleared[path] = s.ignoreRules(top, path, p.tracked[path]) + facts.HomeFiles[homeIgnore]; cleared[path] != p.cleared[path] {
				asks[top] = append(asks[top], path)
			}
		}
	}
	ctx, cancel := context.WithTimeout(s.git.ctx, gitTimeout)
	defer cancel()
	for _, top := range slices.Sorted(maps.Keys(asks)) {
		paths := asks[top]
		ignored, err := s.checkIgnore(ctx, facts, top, paths)
		if err != nil {
			s.opts.Log.Warn("can't tell which .env files git ignores, so all are private", "checkout", top, "error", err)
			unsure = append(unsure, withoutExamples(paths...)...)
			continue
		}
		sure = append(sure, ignored...)
		// For these, git rm --cached changes the answer. Others needn't be asked about after each commit.
		rest := slices.DeleteFunc(withoutExamples(paths...), func(path string) bool { return slices.Contains(ignored, path) })
		tracked, _ := s.checkIgnore(ctx, facts, top, rest, "--no-index")
		for _, path := range tracked {
			if !p.tracked[path] {
				p.tracked[path], s.unsure = true, true // The next survey starts to watch the index.
			}
		}
	}
	for _, path := range slices.Concat(sure, unsure) {
		delete(cleared, path)
	}
	p.cleared = cleared
	return sure, unsure
}

func withoutExamples(paths ...string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return example.MatchString(filepath.Base(path)) })
}

// checkoutOf returns the top of the nearest checkout that holds path, or "".
func (s *survey) checkoutOf(path string) string {
	for dir := filepath.Dir(path); policy.Within(dir, s.layout.top); dir = filepath.Dir(dir) {
		if s.stat(filepath.Join(dir, ".git")).exists() {
			return dir
		}
	}
	return ""
}

// ignoreRules returns a text that changes when a file does that decides whether git ignores path.
func (s *survey) ignoreRules(top, path string, withIndex bool) string {
	gitDir := filepath.Join(top, ".git")
	content, _ := readFile(gitDir)
	if named := pointer(gitDir, content, gitfilePrefix); named != "" {
		gitDir = realPath(named)
	}
	rules := []string{gitDir + "/config", commonOf(gitDir) + "/info/exclude"}
	if withIndex {
		rules = append(rules, gitDir+"/index")
	}
	for dir := filepath.Dir(path); policy.Within(dir, top); dir = filepath.Dir(dir) {
		rules = append(rules, dir+"/.gitignore")
	}
	var versions []stamp
	for _, rule := range rules {
		s.stat(filepath.Dir(rule)) // The folder may be yet to come.
		versions = append(versions, s.version(rule))
	}
	return fmt.Sprint(top, versions)
}

// checkIgnore returns those of the paths that git ignores in the checkout at top.
func (s *survey) checkIgnore(ctx context.Context, facts policy.Project, top string, paths []string, options ...string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	argv := slices.Concat([]string{s.git.program, "-c", "core.fsmonitor=false", "check-ignore", "-z", "--stdin"}, options)
	out, exit, err := s.opts.Confined(ctx, facts, top, strings.Join(paths, "\x00")+"\x00", argv...)
	if err == nil && exit != 0 && exit != 1 {
		err = fmt.Errorf("git check-ignore exited with %d", exit)
	}
	return splitNUL(out), err
}

func (p *privacy) load(s *survey, record string) {
	if p.remembered == nil {
		p.remembered, p.tracked = map[string]bool{}, map[string]bool{}
	}
	s.version(record)
	content, err := os.ReadFile(record)
	if err != nil && !isGone(err) {
		s.err = err
	}
	for _, path := range splitNUL(string(content)) {
		if filepath.IsAbs(path) {
			p.remembered[path] = true
		}
	}
}

func (p *privacy) remember(record string, paths []string) error {
	paths = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool { return p.remembered[path] })
	if len(paths) == 0 {
		return nil
	}
	file, err := os.OpenFile(record, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\x00" + strings.Join(paths, "\x00") + "\x00")
	return errors.Join(err, file.Close())
}
