package project

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/policy"
)

// keys matches whole keys by any of the patterns.
func keys(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(patterns, "|") + `)$`)
}

var (
	// preferences are harmless whatever their value, in any config.
	preferences = keys(
		`(user|author|committer)\.(name|email)`, `user\.useconfigonly`, `init\.defaultbranch`,
		`core\.(autocrlf|safecrlf|eol|filemode|ignorecase|precomposeunicode|symlinks|quotepath|whitespace|abbrev|commentchar)`,
		`core\.(compression|logallrefupdates|longpaths|preloadindex|untrackedcache|sparsecheckout|sparsecheckoutcone)`,
		`(advice|color|column|i18n|index|feature|pack|rerere|status|log|grep|blame)\.[a-z0-9]+`, `(color|pretty)\..+`,
		`branch\.(autosetupmerge|autosetuprebase|sort)`, `tag\.sort`, `checkout\.(defaultremote|guess)`, `apply\.whitespace`,
		`commit\.(verbose|cleanup)`, `pull\.(rebase|ff)`, `push\.(default|autosetupremote|followtags)`,
		`fetch\.(prune|prunetags|parallel|writecommitgraph)`, `gc\.(auto|autodetach)`, `maintenance\.auto`,
		`merge\.(ff|conflictstyle|log|renames|renamelimit|autostash)`,
		`rebase\.(autosquash|autostash|updaterefs|abbreviatecommands|missingcommitscheck)`,
		`diff\.(algorithm|renames|renamelimit|colormoved|colormovedws|context|mnemonicprefix|noprefix|indentheuristic|submodule)`,
	)
	// bookkeeping is what git and its usual companions note in a repository's config.
	bookkeeping = keys(
		`core\.repositoryformatversion`, `extensions\.worktreeconfig`, `lfs\.(repositoryformatversion|.+\.(access|locksverify))`,
		`branch\..+\.(merge|rebase|description|vscode-merge-base|gh-merge-base|github-pr-[a-z-]+)`,
		`remote\..+\.(fetch|tagopt|prune|promisor|partialclonefilter|gh-resolved)`,
		`submodule\.(active|.+\.(active|branch|ignore|shallow))`,
	)
	// founding run nothing, but in the user's own repository they would change what it is or what a push does.
	founding = keys(
		`core\.(bare|sharedrepository)`, `extensions\.(objectformat|refstorage|relativeworktrees)`,
		`(commit|tag)\.gpgsign`, `remote\..+\.(mirror|push)`, `receive\.deny[a-z]+`, `uploadpack\.allow[a-z0-9]+`,
	)
	// personal are taken from the user's own settings besides. What they run, they run confined.
	personal = keys(`alias\..+`, `(commit|tag)\.gpgsign`, `tag\.forcesignannotated`, `gpg\.format`, `user\.signingkey`, `submodule\.recurse`)

	remoteKey   = keys(`remote\..+\.(url|pushurl)`, `remote\.pushdefault`, `branch\..+\.(remote|pushremote)`, `submodule\..+\.url`)
	remoteURL   = keys(`remote\..+\.url`)
	remoteFetch = keys(`remote\..+\.fetch`) // It stays with the URL.
	pushTarget  = keys(`remote\..+\.pushurl`, `remote\.pushdefault`, `branch\..+\.pushremote`)
	updateKey   = keys(`submodule\..+\.update`)
	includeKey  = keys(`include\.path`, `includeif\..+\.path`)
	secretKey   = keys(`(http|credential|sendemail|imap)\..+`, `.+\.[a-z0-9-]*(token|password|secret|apikey)[a-z0-9-]*`)

	// networkURL leaves out the forms that name a helper program, or could pass ssh an option.
	networkURL = regexp.MustCompile(`^((https?|ssh|git)://(\w[^/@\s]*@)?[\w\[]|(\w[\w.-]*@)?\w[\w.-]*:([^:/]|/[^/]))[^\x00-\x1f]*$`)
	// userinfo matches a password in a URL, and the user of an HTTP one, which may be a token.
	userinfo   = regexp.MustCompile(`(?i)(https?://)[^/\s]*@|(://)[^/\s:]*:[^/\s]*@`)
	secretText = regexp.MustCompile(`(?i)(token|password|secret|api_?key)\w*\s*[=:]|authorization:|bearer\s|\b(gh[pousr]_|github_pat_|glpat-)`)
)

// mayCarry reports whether a command may make this change to a config of the user's.
func (l layout) mayCarry(c change) bool {
	if pushTarget.MatchString(c.key) || remoteURL.MatchString(c.key) && len(c.from) > 0 || remoteFetch.MatchString(c.key) && len(c.to) == 0 {
		return false // The user's next push would go somewhere else.
	}
	return l.allSafe(c.key, c.from) && l.allSafe(c.key, c.to)
}

func (l layout) allSafe(key string, values []string) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return !l.isSafe(setting{key, value}) })
}

func (l layout) isSafe(s setting) bool {
	switch {
	case remoteKey.MatchString(s.key):
		path, local := localRemote(s)
		return local && l.isSafeRemote(path) || networkURL.MatchString(s.value)
	case updateKey.MatchString(s.key):
		return slices.Contains([]string{"checkout", "rebase", "merge", "none"}, s.value)
	}
	return preferences.MatchString(s.key) || bookkeeping.MatchString(s.key)
}

// isHarmless reports whether git runs no program for the new values in the config at path.
func (l layout) isHarmless(path string, c change) bool {
	return !slices.ContainsFunc(c.to, func(value string) bool {
		switch c.key {
		case "core.worktree": // A checkout writes wherever this says.
			dir := filepath.Clean(relativeTo(filepath.Dir(path), value))
			return !policy.Within(dir, l.root) || !l.canWrite(dir) || strings.Contains(strings.ToLower(dir[len(l.root):])+"/", "/.git/")
		case "core.hookspath":
			return value != "/dev/null"
		case "core.fsmonitor":
			return value != "false"
		}
		return !founding.MatchString(c.key) && !l.isSafe(setting{c.key, value})
	})
}

// localRemote returns the path that a setting names as a remote, if it does.
func localRemote(s setting) (string, bool) {
	path := strings.TrimPrefix(s.value, "file://")
	before, _, hasColon := strings.Cut(path, ":")
	return path, remoteKey.MatchString(s.key) && (!hasColon || strings.Contains(before, "/")) && (path == s.value || filepath.IsAbs(path))
}

// isSafeRemote refuses the paths where a command can leave a repository unwatched. A push would run its hooks.
func (l layout) isSafeRemote(path string) bool {
	if strings.ContainsAny(path, "%\n") || strings.HasPrefix(path, "~") || strings.HasPrefix(path, "-") {
		return false
	}
	if path = filepath.Clean(path); !filepath.IsAbs(path) {
		return filepath.IsLocal(path) || filepath.Dir(path) == ".."
	}
	return rootOf(l.skeps, path) == "" && rootOf([]string{"/proc", "/dev"}, path) == ""
}

// withoutSecrets leaves out the settings that are credentials, and takes those out of URLs.
func withoutSecrets(all settings) settings {
	var kept settings
	for _, s := range all {
		if !secretKey.MatchString(s.key) && !userinfo.MatchString(s.key) && (preferences.MatchString(s.key) || !secretText.MatchString(s.value)) {
			kept = append(kept, setting{s.key, userinfo.ReplaceAllString(s.value, "$1$2")})
		}
	}
	return kept
}
