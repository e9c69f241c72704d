package machine

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/policy"
)

// buildCaches start empty for each project, since the user's own hold other projects' code.
var buildCaches = []struct{ path, env string }{
	{"$XDG_CACHE_HOME", "XDG_CACHE_HOME"},
	{"$cache", ""},
	{"$GOCACHE", "GOCACHE"},
	{"$CARGO_TARGET_DIR", "CARGO_TARGET_DIR"},
}

// toolHomes are written to by their tools. Within the home folder, the private one serves for that.
var toolHomes = []string{"XDG_DATA_HOME", "CARGO_HOME", "NPM_CONFIG_CACHE", "GRADLE_USER_HOME"}

// packageCaches hold downloads, and none of the logs and logins that are kept beside those.
var packageCaches = []struct {
	folder
	env string
}{
	{folder{"$GOMODCACHE", "cache/download"}, "GOMODCACHE"},
	{folder{"$GOPATH/pkg/sumdb", ""}, ""},
	{folder{"$NPM_CONFIG_CACHE/_cacache", ""}, ""},
	{folder{"$PNPM_CONFIG_STORE_DIR", "v*/files"}, "npm_config_store_dir"},
	{folder{"$cache/pnpm", ""}, ""},
	{folder{"$YARN_CACHE_FOLDER", "v*/npm-*"}, "YARN_CACHE_FOLDER"},
	{folder{"~/.yarn/berry/cache", ""}, ""},
	{folder{"$BUN_INSTALL/install/cache", ""}, "BUN_INSTALL_CACHE_DIR"},
	{folder{"$COREPACK_HOME", "lastKnownGood.json"}, "COREPACK_HOME"},
	{folder{"$cache/node-gyp", ""}, ""},
	{folder{"$PLAYWRIGHT_BROWSERS_PATH", ".links"}, ""},
	{folder{"$PIP_CACHE_DIR", "http*"}, "PIP_CACHE_DIR"},
	{folder{"$UV_CACHE_DIR", "CACHEDIR.TAG"}, "UV_CACHE_DIR"},
	{folder{"$cache/pypoetry/artifacts", ""}, ""},
	{folder{"$CARGO_HOME/registry", ""}, ""},
	{folder{"$CARGO_HOME/git", "db"}, ""},
	{folder{"~/.m2/repository", ""}, ""},
	{folder{"~/.m2/wrapper", ""}, ""},
	{folder{"$GRADLE_USER_HOME/caches/modules-2", ""}, ""},
	{folder{"$GRADLE_USER_HOME/wrapper", "dists"}, ""},
}

func (s *survey) findCaches() {
	for _, cache := range buildCaches {
		s.addCache(policy.Cache{Path: s.locate(cache.path), Env: cache.env})
	}
	for _, name := range toolHomes {
		if path := s.locate("$" + name); !policy.Within(path, s.Home) {
			s.addCache(policy.Cache{Path: path, Env: name})
		} else if path == s.usual("$"+name) {
			delete(s.env, name) // It then follows HOME, where a runner moves that.
		}
	}
	for _, cache := range packageCaches {
		path, known := s.find(cache.folder)
		_, admitted := s.admit(path)
		s.addCache(policy.Cache{Path: path, Shared: known && admitted, Env: cache.env})
	}
}

func (s *survey) addCache(cache policy.Cache) {
	switch path := cache.Path; {
	case path == "" || below(path, []string{s.project}):
	case cache.Shared:
		s.Caches = append(s.Caches, cache)
	case below(path, s.cachePaths()) && (policy.Within(path, s.Home) && s.env[cache.Env] == "" || slices.Contains(s.cachePaths(), path)):
		// One above it serves, and saves a mount.
	case holds(path, s.offLimits) || below(path, s.System) && !exists(path) && !below(path, s.cachePaths()):
		delete(s.env, cache.Env) // Nothing can be mounted there, so the tool is better off with its usual place.
	default:
		s.Caches = append(s.Caches, cache)
	}
}

func (s *survey) cachePaths() []string {
	paths := make([]string, len(s.Caches))
	for i, cache := range s.Caches {
		paths[i] = cache.Path
	}
	return paths
}

// pinPnpmStore names the store that pnpm uses outside. Left to choose, it would find that it can't
// link from there, start another in the project, and reinstall at each crossing.
func (s *survey) pinPnpmStore() {
	const name = "PNPM_CONFIG_STORE_DIR"
	s.told[name] = cmp.Or(getenv("NPM_CONFIG_STORE_DIR"), s.told[name], s.storeOnProjectDisk())
	store := cmp.Or(s.locate("$"+name), getenv(name), s.told[name]) // It may be relative to the project.
	if rest, ok := s.belowHome(store); ok {
		store = "~/" + rest
	}
	// pnpm reads the first up to version 10, and the second since.
	dir, _ := s.belowHome(s.inside("$PNPM_CONFIG_HOME"))
	s.HomeFiles[dir+"/rc"] = withoutReferences(s.HomeFiles[".npmrc"]) + s.HomeFiles[dir+"/rc"] + fmt.Sprintf("store-dir=%q\n", store)
	s.HomeFiles[dir+"/config.yaml"] += fmt.Sprintf("storeDir: %q\n", store)
}

// withoutReferences is for pnpm 10, which ignores all of a file that names an unset
// variable. Until that is granted, it would look for private packages in the public registry.
func withoutReferences(npmrc string) string {
	lines := slices.Collect(strings.Lines(npmrc))
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "${") }), "")
}

// storeOnProjectDisk returns the store that pnpm has made for a project on another disk than the home folder.
func (s *survey) storeOnProjectDisk() (store string) {
	home, err := os.Stat(s.Home)
	project, projectErr := os.Stat(s.project)
	if err != nil || projectErr != nil || inodeOf(home).device == inodeOf(project).device {
		return ""
	}
	for dir := s.project; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		path := filepath.Join(dir, ".pnpm-store")
		if info, err := os.Lstat(path); err == nil && info.IsDir() && inodeOf(info).device == inodeOf(project).device {
			store = path
		}
	}
	return store
}

func (s *survey) belowHome(path string) (string, bool) {
	return strings.CutPrefix(path, strings.TrimSuffix(s.Home, "/")+"/")
}
