package machine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/mcp/config"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk"
)

// forServers are those of a command's variables that say where programs, packages and certificates are.
var forServers = append(strings.Fields(`PATH LANG LC_* TZ *_DIR *_HOME *_ROOT *CACHE *_cache *REGISTRY *_registry *_INDEX *_INDEX_URL
	GOPATH GOPROXY UV_LINK_MODE UV_NATIVE_TLS UV_SYSTEM_CERTS PLAYWRIGHT_BROWSERS_PATH`), certificates...)

// SurveyForServer is [Survey] for an MCP server. Its caches start empty, and keys are hidden wherever its entry leads.
func SurveyForServer(private []string, project string, keys []string) (policy.Machine, error) {
	m, err := Survey(sdk.Permissions{Commands: true}, private, project)
	m.Env = slices.DeleteFunc(m.Env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !matches(name, forServers)
	})
	for i := range m.Caches {
		m.Caches[i].Shared = m.Caches[i].Shared && strings.Contains(m.Caches[i].Path, "playwright") // Its browsers are installed apart.
	}
	if npx := filepath.Join(m.Home, ".npm", "_npx"); !slices.ContainsFunc(m.Caches, func(c policy.Cache) bool { return policy.Within(npx, c.Path) }) {
		m.Caches = append(m.Caches, policy.Cache{Path: npx})
	}
	for _, path := range keys {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			m.Credentials = append(m.Credentials, target)
		}
	}
	return m, err
}

// closed are folders that naming doesn't open.
var closed = []string{"/proc", "/sys", "/dev", "/run", "/var/run", "/etc", "/private/etc"}

// Named returns what to open for the paths that an entry names. Skep's private folders stay shut.
// The projects are the folder that is worked in and, for a worktree, its project.
func Named(paths, private []string, home string, projects ...string) (open []string) {
	for _, path := range paths {
		project := projectOf(path, projects)
		open = append(open, slices.DeleteFunc(named(path, project, home), func(path string) bool {
			target, _ := filepath.EvalSymlinks(path)
			return below(target, private)
		})...)
	}
	return slices.Compact(slices.Sorted(slices.Values(open)))
}

// projectOf returns the one that the path leads through, or else the last.
func projectOf(path string, projects []string) (project string) {
	for _, project = range projects {
		if !Outside(path, project) {
			break
		}
	}
	return project
}

// named returns the real path, and the path itself if it is a link. A link in the
// project opens nothing outside, and the home folder stands for what isn't hidden in it.
func named(path, project, home string) []string {
	target, ok := resolve(path, project)
	if !ok {
		if target, _ = filepath.EvalSymlinks(path); !policy.Within(target, project) {
			return nil
		}
		path = target
	}
	info, err := os.Stat(target)
	switch {
	case err != nil || !info.IsDir() && !info.Mode().IsRegular():
		return nil
	case target == home:
		var parts []string
		for _, part := range existing(home, "[^.]*") {
			if info, err := os.Lstat(part); err == nil && (info.IsDir() || info.Mode().IsRegular()) && info.Name() != "Library" {
				parts = append(parts, part)
			}
		}
		return parts
	case holds(target, append([]string{home}, shared...)) || below(target, closed):
		return nil
	}
	return slices.Compact([]string{target, path})
}

// packageSigns mark the top of a package.
var packageSigns = []string{"package.json", "pyproject.toml", "setup.py", "requirements.txt", "deno.json", "Gemfile"}

// PackageTrees returns the programs and the folders that they need, but for those that are among the machine's own.
func PackageTrees(programs []string, m policy.Machine, projects ...string) (trees []string) {
	for _, program := range programs {
		project := projectOf(program, projects)
		// A virtual environment's python is a link, so its own place counts too.
		for _, path := range append(named(program, project, m.Home), program) {
			if !below(path, m.System) && !below(path, m.Toolchains) || below(path, []string{project}) {
				trees = append(append(trees, path), packageTree(path, m.Home, project)...)
			}
		}
	}
	return trees
}

// packageTree returns a program's package, and each node_modules that Node would look in.
// That of a program in the project ends at the project.
func packageTree(program, home, project string) (tree []string) {
	if before, _, ok := strings.Cut(program, "/node_modules/"); ok {
		return []string{before + "/node_modules"}
	}
	found, wide := false, append([]string{home}, shared...)
	for dir := filepath.Dir(program); !holds(dir, wide); dir = filepath.Dir(dir) {
		switch {
		case found || policy.Within(program, project) && !policy.Within(dir, project):
			tree = append(tree, existing(dir, "node_modules")...)
		case len(existing(dir, packageSigns...)) > 0:
			tree, found = append(tree, dir), true
		default:
			if tree = append(tree, existing(dir, "node_modules")...); exists(filepath.Join(dir, "pyvenv.cfg")) {
				tree = append(tree, dir)
			}
		}
	}
	// A script with no package may import what lies beside it, unless that is a folder of all sorts, or of projects.
	dir := filepath.Dir(program)
	if !found && config.IsScript(program) && !holds(dir, append(wide, existing(home, "Desktop", "Documents", "Downloads")...)) &&
		(policy.Within(dir, project) || !policy.Within(project, dir) && len(existing(dir, "*/.git", "*/.env")) == 0) {
		tree = append(tree, dir)
	}
	return tree
}
