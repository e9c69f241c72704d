package machine

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/policy"
)

// managers are shown whole. The sign of each matches its installs.
var managers = []folder{
	{"$NVM_DIR", "versions/node/*"},
	{"$FNM_DIR", "node-versions/*/installation"},
	{"~/.fnm", "node-versions/*/installation"},
	{"$VOLTA_HOME", "tools/image/node/*"},
	{"$PNPM_HOME", "pnpm"},
	{"$PNPM_HOME", "global/*"},
	{"$PYENV_ROOT", "versions/*"},
	{"$UV_PYTHON_INSTALL_DIR", "*python-*"},
	{"$PIPX_HOME/venvs", "*"},
	{"~/.local/pipx/venvs", "*"},
	{"$RUSTUP_HOME", "toolchains/*"},
	{"$SDKMAN_DIR/candidates", "*/*"},
	{"$RBENV_ROOT", "versions/*"},
	{"$ASDF_DATA_DIR", "installs/*/*"},
	{"$MISE_DATA_DIR", "installs/*/*"},
	{"~/.conda/envs", "*"},
	{"~/.jdks", "*"},
}

// tools are more that is shown, as patterns below a place. The place itself stays writable, for a tool's locks.
var tools = map[string][]string{
	"~":               {".local/bin", ".local/lib/node_modules", "sdk/go*", ".yarn/bin", ".deno/bin", "Library/Python", "Library/Java/JavaVirtualMachines"},
	"$GOPATH":         {"bin"},
	"$CARGO_HOME":     {"bin", "env"},
	"$BUN_INSTALL":    {"bin", "install/global"},
	"$PIPX_HOME":      {"shared"},
	"$PYTHONUSERBASE": {"lib/python3*"},
	"$XDG_DATA_HOME":  {"uv/tools/*"},
}

// homes are variables that name one install. A conda is in condaFolders, and on PATH only while active.
var (
	homes        = []string{"$GOROOT", "$JAVA_HOME", "$MAVEN_HOME", "$VIRTUAL_ENV", "$CONDA_PREFIX", "$NPM_CONFIG_PREFIX"}
	condaFolders = []string{"miniconda*", "anaconda*", "miniforge*", "mambaforge", "micromamba/envs/*", ".local/share/mamba/envs/*"}
)

var (
	// programs are followed to their installs, since PATH often has only a link to one.
	programs = []string{"go", "node", "pnpm", "yarn", "bun", "python3", "uv", "conda", "cargo", "java", "mvn", "gradle", "ruby", "cc", "make", "cmake"}
	// binFolders are the names that a folder on PATH must have to be shown.
	binFolders = []string{"bin", "sbin", "shims", "condabin"}
	// wholeSigns mark an install that has its folder to itself. Of any other, only parts are shown.
	wholeSigns = []string{"pkg/tool", "conda-meta", "lib/jvm.cfg", "jre/lib", "bin/m2.conf"}
	parts      = []string{"bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg", "share/cmake*"}
	// snaps can't start through /snap/bin, which needs snapd, so their own folders go before it on PATH.
	snaps = []string{"go", "node", "rustup", "astral-uv", "cmake"}
)

func (s *survey) findToolchains() {
	for _, manager := range managers {
		path, ok := s.find(manager)
		if !ok || !s.show(path) {
			continue
		}
		s.hideCredentials(append(existing(path, manager.sign), path)...)
		// A runner with no mounts moves HOME, and the tool must still find this.
		if name := manager.path[1:]; places[name].usual != "" && name != "PNPM_HOME" {
			s.env[name] = path
		}
	}
	for _, place := range sortedKeys(tools) {
		if dir := s.locate(place); dir != "" {
			for _, path := range existing(dir, tools[place]...) {
				s.show(path)
			}
		}
	}
	for _, variable := range homes {
		s.showInstall(s.locate(variable))
	}
	for _, dir := range existing(s.Home, condaFolders...) {
		if exists(filepath.Join(dir, "conda-meta")) {
			s.showInstall(dir)
		}
	}
	s.showSnaps()
	s.showPath()
	s.hideSystemCredentials()
	if s.project != "" {
		// mise remembers trust in the home folder, and what it runs here is confined.
		s.env["MISE_TRUSTED_CONFIG_PATHS"] = cmp.Or(s.checkout(s.project), s.project)
	}
}

func (s *survey) showSnaps() {
	dirs := filepath.SplitList(s.env["PATH"])
	at := slices.Index(dirs, "/snap/bin")
	if at < 0 {
		return
	}
	for _, snap := range existing("/snap", snaps...) {
		dirs = slices.Insert(dirs, at, filepath.Join(snap, "current", "bin"))
		for _, dir := range append(existing("/snap", "core*"), snap) {
			s.show(dir)
		}
	}
	s.env["PATH"] = strings.Join(dirs, string(filepath.ListSeparator))
}

// showPath shows the folders on PATH, with the installs that they and their chief programs belong to.
func (s *survey) showPath() {
	wanted := slices.Clone(programs)
	for _, dir := range filepath.SplitList(s.env["PATH"]) {
		// WSL adds many folders of Windows, where each lstat takes a millisecond.
		if dir = filepath.Clean(dir); matches(dir[:min(len(dir), len("/mnt/c/"))], []string{"/mnt/?/"}) {
			continue
		}
		target, ok := s.admit(dir)
		if !ok || !s.visible(target) && (s.checkout(dir) != "" || !s.showBin(target)) {
			continue
		}
		s.show(dir)
		wanted = slices.DeleteFunc(wanted, func(name string) bool {
			path := filepath.Join(target, name)
			if _, err := os.Lstat(path); err != nil {
				return false
			}
			if program, ok := s.admit(path); ok && !s.visible(program) && !s.showBin(filepath.Dir(program)) && s.checkout(program) == "" {
				s.show(program)
			}
			return true
		})
	}
}

// showBin shows a folder of programs and the install around it, unless it is part of some project.
func (s *survey) showBin(dir string) bool {
	if !slices.Contains(binFolders, filepath.Base(dir)) || s.checkout(dir) != "" {
		return false
	}
	s.showInstall(filepath.Dir(dir))
	return s.show(dir)
}

func (s *survey) showInstall(dir string) {
	target, ok := resolve(dir, s.project)
	if !ok || holds(target, s.offLimits) || !s.visible(target) && (s.checkout(dir) != "" || s.checkout(target) != "") {
		return
	}
	if s.visible(target) || len(existing(dir, wholeSigns...)) > 0 {
		s.show(dir)
	} else if exists(filepath.Join(dir, "bin")) {
		for _, part := range existing(dir, parts...) {
			// A link here could have been left by a command in a project that git doesn't keep.
			if to, _ := resolve(part, s.project); policy.Within(to, target) {
				s.show(part)
			}
		}
	}
	s.hideCredentials(append(existing(dir, "envs/*"), dir)...)
}
