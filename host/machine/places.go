package machine

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// places says where tools keep things unless told otherwise. A name in capitals is also the variable that tells them.
var places = map[string]struct{ usual, mac string }{
	"XDG_CONFIG_HOME": {usual: "~/.config"},
	"XDG_CACHE_HOME":  {usual: "~/.cache"},
	"XDG_DATA_HOME":   {usual: "~/.local/share"},
	"config":          {"$XDG_CONFIG_HOME", "~/Library/Application Support"},
	"preferences":     {"$XDG_CONFIG_HOME", "~/Library/Preferences"},
	"cache":           {"$XDG_CACHE_HOME", "~/Library/Caches"},
	"data":            {"$XDG_DATA_HOME", "~/Library/Application Support"},

	"GOENV":      {usual: "$config/go/env"},
	"GOPATH":     {usual: "~/go"},
	"GOMODCACHE": {usual: "$GOPATH/pkg/mod"},
	"GOCACHE":    {usual: "$cache/go-build"},

	"NPM_CONFIG_USERCONFIG":    {usual: "~/.npmrc"},
	"NPM_CONFIG_CACHE":         {usual: "~/.npm"},
	"NPM_CONFIG_PREFIX":        {},
	"PNPM_HOME":                {"$XDG_DATA_HOME/pnpm", "~/Library/pnpm"},
	"PNPM_CONFIG_HOME":         {usual: "$preferences/pnpm"},
	"PNPM_CONFIG_STORE_DIR":    {usual: "$PNPM_HOME/store"},
	"YARN_CACHE_FOLDER":        {"$cache/yarn", "$cache/Yarn"},
	"COREPACK_HOME":            {usual: "$XDG_CACHE_HOME/node/corepack"},
	"PLAYWRIGHT_BROWSERS_PATH": {usual: "$cache/ms-playwright"},
	"BUN_INSTALL":              {usual: "~/.bun"},
	"NVM_DIR":                  {usual: "~/.nvm"},
	"FNM_DIR":                  {usual: "$data/fnm"},
	"VOLTA_HOME":               {usual: "~/.volta"},

	"PIP_CONFIG_FILE":       {usual: "$XDG_CONFIG_HOME/pip/pip.conf"},
	"PIP_CACHE_DIR":         {usual: "$cache/pip"},
	"PIPX_HOME":             {usual: "$data/pipx"},
	"PYENV_ROOT":            {usual: "~/.pyenv"},
	"PYTHONUSERBASE":        {usual: "~/.local"},
	"UV_CONFIG_FILE":        {usual: "$XDG_CONFIG_HOME/uv/uv.toml"},
	"UV_CACHE_DIR":          {usual: "$XDG_CACHE_HOME/uv"},
	"UV_PYTHON_INSTALL_DIR": {usual: "$XDG_DATA_HOME/uv/python"},

	"CARGO_HOME":       {usual: "~/.cargo"},
	"CARGO_TARGET_DIR": {},
	"RUSTUP_HOME":      {usual: "~/.rustup"},

	"GRADLE_USER_HOME": {usual: "~/.gradle"},
	"SDKMAN_DIR":       {usual: "~/.sdkman"},
	"RBENV_ROOT":       {usual: "~/.rbenv"},
	"ASDF_DATA_DIR":    {usual: "~/.asdf"},
	"MISE_DATA_DIR":    {usual: "$XDG_DATA_HOME/mise"},
	"MISE_CONFIG_DIR":  {usual: "$XDG_CONFIG_HOME/mise"},
}

// locate returns where a path such as $CARGO_HOME/bin is for the user, or "" if nowhere.
func (s *survey) locate(path string) string {
	return s.expand(path, func(name string) string {
		if name != strings.ToUpper(name) {
			return ""
		}
		return cmp.Or(getenv(name), s.told[name])
	})
}

// usual returns where it is for a user who has moved nothing.
func (s *survey) usual(path string) string {
	return s.expand(path, func(string) string { return "" })
}

// inside returns where a confined tool looks for it.
func (s *survey) inside(path string) string {
	return s.expand(path, func(name string) string { return s.env[name] })
}

func (s *survey) expand(path string, moved func(name string) string) string {
	first, rest, _ := strings.Cut(path, "/")
	switch name, isPlace := strings.CutPrefix(first, "$"); {
	case first == "~":
		first = s.Home
	case isPlace:
		first, _, _ = strings.Cut(moved(name), string(filepath.ListSeparator)) // GOPATH is a list.
		if first == "" {
			first = places[name].usual
			if runtime.GOOS == "darwin" {
				first = cmp.Or(places[name].mac, first)
			}
		} else if first[0] == '$' {
			return "" // Left unexpanded by a shell, it could refer to itself.
		}
		first = s.expand(first, moved)
	case first == "" && rest != "":
		first = "/"
	}
	if !filepath.IsAbs(first) {
		return ""
	}
	return filepath.Join(first, rest)
}

// getenv takes npm's and pnpm's variables in lower case too, as they do.
func getenv(name string) string {
	if strings.Contains(name, "NPM_CONFIG_") {
		return cmp.Or(os.Getenv(strings.ToLower(name)), os.Getenv(name))
	}
	return os.Getenv(name)
}

// A folder is one that a tool keeps.
type folder struct {
	path string
	// sign matches something in it. A folder that the user has moved counts only with
	// that, since a variable may name one that holds much else.
	sign string
}

// find returns where the folder is, and whether it is the tool's.
func (s *survey) find(f folder) (string, bool) {
	path := s.locate(f.path)
	return path, path != "" && (f.sign == "" || path == s.usual(f.path) || len(existing(path, f.sign)) > 0)
}
