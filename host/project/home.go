package project

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skep-agent/skep/host/policy"
)

// Where the sandbox's home has the user's global ignore and attributes files.
const (
	homeIgnore     = ".config/git/ignore"
	homeAttributes = ".config/git/attributes"
)

// homeFiles returns the user's git settings for this project, as far as they are harmless.
func (s *survey) homeFiles() map[string]string {
	users := s.userSettings()
	kept := slices.DeleteFunc(withoutSecrets(users), func(setting setting) bool {
		if setting.key == "core.hookspath" { // A folder outside the checkout is not there in the sandbox.
			return !policy.Within(filepath.Clean(relativeTo(s.layout.top, s.git.expand(setting.value))), s.layout.top)
		}
		return !preferences.MatchString(setting.key) && !personal.MatchString(setting.key)
	})
	// In the sandbox the user's other worktrees seem to be gone, and git gc would forget them.
	kept = append(kept, setting{"gc.worktreepruneexpire", "never"})

	files := map[string]string{}
	for _, file := range []struct{ key, name string }{{"core.excludesfile", homeIgnore}, {"core.attributesfile", homeAttributes}} {
		path := s.git.userFile(filepath.Base(file.name))
		for _, value := range users.values(file.key) {
			path = relativeTo(s.layout.top, s.git.expand(value))
		}
		if resolved := s.follow(path); resolved != "" && s.version(resolved).isFile() {
			files[file.name], _ = readFile(resolved)
			kept = append(kept, setting{file.key, "~/" + file.name})
		}
	}
	files[".gitconfig"] = kept.String()
	return files
}

// userSettings returns the system and global settings. Git decides which conditional includes apply.
func (s *survey) userSettings() settings {
	gitDirs := []string{s.layout.gitDir, os.DevNull}
	head, _ := realStat(filepath.Join(s.layout.gitDir, "HEAD"))
	isSpecial := func(e *entry) bool { return e.opaque && !e.isFile() }
	if !head.isFile() || slices.ContainsFunc(slices.Collect(maps.Values(s.found)), isSpecial) {
		gitDirs = gitDirs[1:] // Git would wait on a FIFO.
	}
	for _, gitDir := range gitDirs {
		out, err := s.git.config(gitDir, "", "--list", "-z", "--show-scope")
		if err != nil {
			continue
		}
		var users settings
		for pair := range slices.Chunk(splitNUL(out), 2) {
			if len(pair) == 2 && (pair[0] == "system" || pair[0] == "global") {
				users = append(users, parseSetting(pair[1]))
			}
		}
		return users
	}
	return nil
}
