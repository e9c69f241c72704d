package machine_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/host/machine"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk"
)

// A user has a home folder at ~, a project at ~/code/app, and another disk at ^.
type user struct {
	*testing.T
	paths *strings.Replacer
}

// newUser makes the files, where NAME>TARGET is a link, and sets these variables alone.
func newUser(t *testing.T, files, env string) user {
	top := hosttest.Must(filepath.EvalSymlinks(t.TempDir()))
	u := user{t, strings.NewReplacer("~", top+"/home", "^", top+"/disk")}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		t.Setenv(name, "")
		_ = os.Unsetenv(name)
	}
	for _, variable := range u.list("HOME=~ " + env) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	for _, file := range u.list("~/code/app/.git/HEAD ~/.ssh/key ~/.local/share/skep/db " + files) {
		name, target, isLink := strings.Cut(file, ">")
		hosttest.Write(t, name, "#!secret")
		if isLink && (os.Remove(name) != nil || os.Symlink(target, name) != nil) {
			t.Fatal("can't make", file)
		}
	}
	return u
}

func (u user) path(text string) string   { return u.paths.Replace(text) }
func (u user) list(text string) []string { return strings.Fields(u.path(text)) }

func (u user) survey() policy.Machine {
	return hosttest.Must(machine.Survey(sdk.Permissions{Commands: true}, u.list("~/.local/share/skep"), u.path("~/code/app")))
}

// reads reports whether a command could read what the user has at path.
func (u user) reads(m policy.Machine, path string) bool {
	asked := sdk.Permissions{Commands: true, Project: sdk.Write}
	p := policy.Resolve(policy.Request{Asked: asked, Dir: "/plugin", Machine: m, Project: &policy.Project{Root: u.path("~/code/app")}})
	return p.Access(path) != policy.Hidden ||
		slices.ContainsFunc(m.Caches, func(c policy.Cache) bool { return c.Shared && policy.Within(path, c.Path) })
}

func TestWhatCommandsCanRead(t *testing.T) {
	for name, c := range map[string]struct{ env, links, shown, hidden string }{
		"nvm": {
			shown:  "~/.nvm/nvm.sh ~/.nvm/versions/node/v22/bin/node",
			hidden: "~/.nvm/versions/node/v22/etc/npmrc ~/.npmrc ~/.cargo/config.toml",
		},
		"managers that were moved": {
			env:    "NVM_DIR=^/nvm PYENV_ROOT=^/py RUSTUP_HOME=^/rustup CARGO_HOME=^/cargo XDG_DATA_HOME=^/data",
			shown:  "^/nvm/versions/node/v22/bin/node ^/py/versions/3/bin/python ^/rustup/toolchains/s/bin/rustc ^/cargo/bin/cargo ^/cargo/registry/a ^/data/mise/installs/go/1/bin/go ^/data/uv/tools/ruff/a",
			hidden: "^/cargo/credentials.toml ^/cargo/config.toml ^/py/vars ^/data/keyrings/a ^/data/uv/credentials/a",
		},
		"a manager that is a link": {
			links: "~/.pyenv>^/py", shown: "^/py/versions/3/bin/python", hidden: "^/py/versions/3/pip.conf",
		},
		"conda": {
			env:    "PATH=^/conda/condabin",
			shown:  "^/conda/condabin/conda ^/conda/conda-meta/history ^/conda/envs/a/bin/python ~/miniforge3/conda-meta/history",
			hidden: "^/conda/.condarc ^/conda/envs/a/conda-meta/state ^/conda/pkgs/urls.txt",
		},
		"an active virtualenv and its Python": {
			env: "VIRTUAL_ENV=~/venvs/a PATH=~/venvs/a/bin", links: "~/venvs/a/bin/python3>^/python/bin/python3",
			shown: "~/venvs/a/pyvenv.cfg ~/venvs/a/lib/a.py ^/python/bin/python3 ^/python/lib/os.py", hidden: "~/venvs/b/lib/b.py ~/venvs/a/notes",
		},
		"a link on PATH to an install": {
			env: "PATH=~/.local/bin", links: "~/.local/bin/go>^/go/bin/go ~/.local/bin/node>~/code/other/bin/node",
			shown: "^/go/bin/go ^/go/pkg/tool/compile ^/go/src/a.go", hidden: "~/.local/share/keyrings/a ~/code/other/bin/node ~/code/other/.git/HEAD",
		},
		"a prefix that .local is": {
			env: "npm_config_prefix=~/.local", shown: "~/.local/bin/tsc ~/.local/libexec/a", hidden: "~/.local/state/a ~/.local/share/skep/db",
		},
		"a bin folder at home": {env: "PATH=~/bin", shown: "~/bin/tool", hidden: "~/lib/notes"},
		"PATH naming wide folders and other projects": {
			env:    "PATH=/:~:~/code:~/work:~/code/other/bin:~/code/other/node_modules/.bin:.::bin",
			hidden: "~/notes ~/work/a/main.go ~/code/other/bin/tool ~/code/other/.git/HEAD ~/code/other/node_modules/.bin/a",
		},
		"variables naming them": {
			env:    "NVM_DIR=~/work GOMODCACHE=~/work UV_CACHE_DIR=~ JAVA_HOME=~/work GOROOT=~/code SSL_CERT_DIR=~/work SSL_CERT_FILE=~/.ssh/key CARGO_HOME=$CARGO_HOME VIRTUAL_ENV=~/code/other/.venv",
			hidden: "~/work/a/main.go ~/CACHEDIR.TAG ~/code/pkg/tool/a ~/code/other/.git/HEAD ~/code/other/.venv/bin/python3",
		},
		"links that the project controls": {
			env:    "PATH=~/code/app/bin:~/code/app/.venv/bin:~/via/bin:~/.local/bin VIRTUAL_ENV=~/code/app/.venv GOMODCACHE=~/via/mod",
			links:  "~/code/app/bin>^/a/bin ~/code/app/.venv>^/a ~/via>~/code/app/out ~/code/app/out>^/a ~/.nvm>~/via ~/.local/bin/node>~/via/bin/node",
			hidden: "^/a/bin/node ^/a/lib/a ^/a/mod/cache/download/a",
		},
		"links that another project left": {
			env: "PATH=~/work/a/bin:~/work/b/bin", links: "~/work/a/bin>~/.ssh ~/work/b/lib>~/.ssh", shown: "~/work/b/bin/a",
		},
		"package caches but not build caches": {
			shown:  "~/go/pkg/mod/a ~/.npm/_cacache/a ~/.cache/uv/a ~/.local/share/pnpm/store/v10/a ~/.local/share/pnpm/pnpm ~/.m2/repository/a",
			hidden: "~/.cache/go-build/a ~/.cache/huggingface/token ~/.npm/_logs/a ~/.m2/settings.xml ~/go/src/other/a ~/.gradle/gradle.properties",
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, c.shown+" "+c.hidden+" "+c.links, c.env)
			m := u.survey()
			for _, path := range u.list(c.shown + " " + c.hidden + " ~/.ssh/key") {
				if want := slices.Contains(u.list(c.shown), path); u.reads(m, path) != want {
					t.Errorf("reading %s: want %v, with %v and %v", path, want, m.Toolchains, m.Caches)
				}
			}
			for _, cache := range m.Caches {
				if slices.ContainsFunc(m.Toolchains, func(dir string) bool { return policy.Within(cache.Path, dir) }) {
					t.Errorf("%s is in a read-only folder", cache.Path)
				}
			}
			if !reflect.DeepEqual(m, u.survey()) {
				t.Error("a second survey differs")
			}
		})
	}
}

func TestOnlyHarmlessVariablesAreInherited(t *testing.T) {
	u := newUser(t, "", `LC_ALL=C GOFLAGS=-race NPM_TOKEN=secret CARGO_REGISTRIES_A_TOKEN=secret https_proxy=http://secret UV_INDEX_A_PASSWORD=secret
		GOPROXY=https://me:secret@a.test,me:secret@b.test|direct PIP_INDEX_URL=https://me:se/secret@a.test/simple UV_INDEX_URL=https://a.test/?key=secret
		NODE_EXTRA_CA_CERTS=~/ca.pem CURL_CA_BUNDLE=~/secret.pem`)
	hosttest.Write(t, u.path("~/ca.pem"), "-----BEGIN CERTIFICATE-----")
	hosttest.Write(t, u.path("~/secret.pem"), "-----BEGIN CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----")
	m := u.survey()
	for _, want := range u.list(`LC_ALL=C GOFLAGS=-race GOPROXY=https://a.test,b.test|direct PIP_INDEX_URL=https://a.test/simple NODE_EXTRA_CA_CERTS=~/ca.pem`) {
		if !slices.Contains(m.Env, want) {
			t.Errorf("no %s in %v", want, m.Env)
		}
	}
	if strings.Contains(strings.Join(m.Env, " "), "secret") || !u.reads(m, u.path("~/ca.pem")) || u.reads(m, u.path("~/secret.pem")) {
		t.Errorf("got %v, with %v", m.Env, m.Toolchains)
	}
}

func TestSettingsAreCopiedLessSecrets(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		".npmrc": {
			"; _authToken=secret\n@a:registry = https://me:secret@a.test/\n//a.test/:_authToken=${NPM_TOKEN}\n//b.test/:_authToken=secret\n_auth=${A:-secret}\nsave-exact=true # secret\n",
			"@a:registry=https://a.test/\n//a.test/:_authToken=${NPM_TOKEN}\nsave-exact=true\n",
		},
		".config/pnpm/config.yaml": {"storeDir: /store\nsaveExact: true\n_auth: {a: secret}\n", "saveExact: true\nstoreDir: \"/store\"\n"},
		".yarnrc":                  {"registry \"https://a.test\"\n\"//a.test/:_authToken\" secret\n", "registry \"https://a.test\"\n"},
		".yarnrc.yml":              {"npmAuthToken: secret\nnpmScopes:\n  a: {npmAuthToken: \"${T}\", npmAuthIdent: secret}\n", "npmScopes:\n    a:\n        npmAuthToken: ${T}\n"},
		".config/go/env":           {"GOPRIVATE=a.test\nGOAUTH=echo secret\n", "GOPRIVATE=a.test\n"},
		".config/pip/pip.conf": {
			"[global]\nproxy = a\n  secret\nextra-index-url:\n  https://secret@a.test\n  https://b.test:8080/@x\n",
			"[global]\nextra-index-url=\n\thttps://a.test\n\thttps://b.test:8080/@x\n",
		},
		".config/uv/uv.toml": {"[[index]]\nurl = \"https://me:secret@a.test\"\ndefault = true\n", "[[index]]\ndefault = true\nurl = 'https://a.test'\n"},
		".condarc":           {"channels:\n  - https://a.test/t/secret/main\n", "channels:\n    - https://a.test/main\n"},
		".cargo/config.toml": {
			"env.KEY = \"secret\"\nregistries.a = {index = \"ssh://git@a.test/i\", token = \"secret\"}\n",
			"[registries]\n[registries.a]\nindex = 'ssh://git@a.test/i'\n",
		},
		".config/mise/config.toml": {"[env]\nKEY = \"secret\"\n[tools]\n\"npm:@a/b\" = \"1\"\n", "[tools]\n'npm:@a/b' = '1'\n"},
		".tool-versions":           {"nodejs 22.1.0 20.0.0 # secret\n", "nodejs 22.1.0 20.0.0\n"},
		".cargo/config":            {"[registry\ntoken = \"secret\"", ""},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, "", "")
			for _, text := range []string{c.text, "\ufeff" + strings.ReplaceAll(c.text, "\n", "\r\n")} {
				hosttest.Write(t, u.path("~/"+name), text)
				if got := u.survey().HomeFiles[name]; got != c.want {
					t.Errorf("from %q\ngot  %q\nwant %q", text, got, c.want)
				}
			}
		})
	}
}

func TestSettingsMovePlacesUnlessTheProjectWritesThem(t *testing.T) {
	u := newUser(t, "^/mod/cache/download/a ^/npm/bin/a ~/code/app/npmrc ~/.npmrc>~/code/app/npmrc", "XDG_CONFIG_HOME=^/config")
	hosttest.Write(t, u.path("^/config/go/env"), u.path("GOMODCACHE=^/mod\n"))
	hosttest.Write(t, u.path("~/code/app/npmrc"), u.path("prefix=^/npm\n"))
	m := u.survey()
	if !u.reads(m, u.path("^/mod/a")) || m.HomeFiles[".config/go/env"] == "" || u.reads(m, u.path("^/npm/bin/a")) {
		t.Errorf("got %+v", m)
	}
}

func TestSettingsBesideAToolchainShowIfHarmless(t *testing.T) {
	const npmrc = "~/.nvm/versions/node/v22/etc/npmrc"
	u := newUser(t, "", "")
	for text, want := range map[string]bool{"fund=false": true, "_auth=a": false, "registry=https://a@b.test": false, "# _auth=a": false} {
		if hosttest.Write(t, u.path(npmrc), text); u.reads(u.survey(), u.path(npmrc)) != want {
			t.Errorf("reading %q: want %v", text, want)
		}
	}
}

func TestCargosOwnSettingsShowIfHarmless(t *testing.T) {
	u := newUser(t, "", "")
	if hosttest.Write(t, u.path("~/.cargo/config.toml"), "net.retry = 1"); !u.reads(u.survey(), u.path("~/.cargo/config.toml")) {
		t.Error("they are hidden")
	}
}

func TestProgramIsNeverTheProjects(t *testing.T) {
	u := newUser(t, "~/code/app/bin/tool ~/links/tool>~/code/app/bin/tool ~/bin/tool", "PATH=~/code/app/bin:~/links:~/bin")
	if got, err := machine.Program("tool", u.path("~/code/app")); got != u.path("~/bin/tool") {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestALauncherGetsTheLoginShellsPath(t *testing.T) {
	u := newUser(t, "~/tools/bin/tool", "PATH=/usr/bin:/bin SHELL=/bin/bash")
	hosttest.Write(t, u.path("~/.bash_profile"), "echo Welcome; export PATH=$HOME/tools/bin:/usr/bin:/bin TOKEN=secret")
	if u.reads(u.survey(), u.path("~/tools/bin/tool")) {
		t.Fatal("it shows without the login shell")
	}
	if err := machine.AdoptLogin(t.Context()); err != nil {
		t.Fatal(err)
	}
	m := u.survey()
	if !slices.Contains(m.Env, u.path("PATH=~/tools/bin:/usr/bin:/bin")) || !u.reads(m, u.path("~/tools/bin/tool")) || os.Getenv("TOKEN") != "" {
		t.Errorf("got %v, with %v", m.Env, m.Toolchains)
	}
}

func BenchmarkSurvey(b *testing.B) {
	for project := b.TempDir(); b.Loop(); {
		hosttest.Must(machine.Survey(sdk.Permissions{Commands: true}, nil, project))
	}
}
