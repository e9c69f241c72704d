//go:build projects

package projects

import (
	"bufio"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/skep-agent/skep/host/hosttest"
	"github.com/skep-agent/skep/sdk/scripted"
)

const nvmNode = ".nvm/versions/node/current"

// pnpms install it in two ways: version 10 with npm under nvm, and 12 as the one program that it has become.
var pnpms = map[string]func(*user){
	"10": func(u *user) {
		u.install(tools+"/node_modules/pnpm10", nvmNode+"/lib/node_modules/pnpm")
		u.outside("ln -s ../lib/node_modules/pnpm/bin/pnpm.cjs ~/" + nvmNode + "/bin/pnpm")
	},
	"12": func(u *user) {
		u.install(hosttest.Must(filepath.Glob(tools + "/node_modules/@pnpm/exe.*/pnpm"))[0], ".local/share/pnpm/pnpm")
		u.addToPath(u.home + "/.local/share/pnpm")
	},
}

func pnpmUser(t testing.TB, version string) (*user, *registry) {
	npm := serve(t, proxied, npmRegistry("testdata/npm", tools+"/node_modules"))
	u := newUser(t, "pnpm", "REGISTRY", npm.address)
	u.env = append(u.env, "NPM_TOKEN="+npmToken)
	u.install(hosttest.Must(exec.LookPath("node")), nvmNode+"/bin/node")
	u.addToPath(filepath.Join(u.home, nvmNode, "bin"))
	pnpms[version](u)
	return u, npm
}

func eachPnpm(t *testing.T, test func(*user, *registry)) {
	for version := range pnpms {
		t.Run(version, func(t *testing.T) { test(pnpmUser(t, version)) })
	}
}

const (
	pnpmWork      = "pnpm install; pnpm -r test; pnpm -r build"
	pnpmInstalled = "node_modules/.pnpm/*/node_modules -path '*/.bin' -prune -o"
)

func TestPnpmWithARegistryThatNeedsAToken(t *testing.T) {
	eachPnpm(t, func(u *user, npm *registry) {
		u.inside("command -v node | grep .nvm; grep -q registry ~/.npmrc; if grep -s canary ~/.npmrc ~/" + nvmNode + "/etc/npmrc; then false; fi")
		u.fails("pnpm install", "skep allow net "+npm.address)
		u.allow("net", npm.address)
		u.fails("pnpm install", "401")
		u.allow("env", "NPM_TOKEN")
		u.inside(pnpmWork)
		u.alternate(pnpmWork, pnpmInstalled)
	})
}

func TestPnpmReusesTheStoreAndCannotPoisonIt(t *testing.T) {
	eachPnpm(t, func(u *user, npm *registry) {
		const store, greet = "~/.local/share/pnpm/store", "packages/lib/node_modules/@acme/greet/"
		u.outside("pnpm install")
		npm.unused(u, func() {
			u.alternate(pnpmWork, pnpmInstalled)
			u.inside("rm -rf node_modules packages/*/node_modules; pnpm install --offline --frozen-lockfile; pnpm -r test")
		})
		u.outside("rm -rf node_modules packages/*/node_modules; pnpm install --package-import-method=hardlink; test $(stat -c %h " + greet + "index.js) -gt 1")
		u.poison(greet+" "+store+"/*/files/0*", store)
	})
}

func TestPreviewOfADevServer(t *testing.T) {
	u, _ := pnpmUser(t, "10")
	u.outside("pnpm install")
	u.model.Script(bash(`pnpm --filter web dev >/tmp/log 2>&1 &
		until curl -fs localhost:5173 >/dev/null; do kill -0 $!; sleep 0.1; done`), scripted.Reply{Text: "done"})
	skep := u.command(hosttest.Install(t)+"/skep", "run", "--preview", "5173", "go")
	progress := bufio.NewScanner(hosttest.Must(skep.StderrPipe()))
	if err := skep.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = skep.Wait() })
	var url string
	for progress.Scan() && !strings.Contains(progress.Text(), "until Ctrl-C") {
		if _, rest, ok := strings.Cut(progress.Text(), "of the sandbox is at "); ok {
			url = rest
		}
	}

	resp, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if page := hosttest.Must(io.ReadAll(resp.Body)); !strings.Contains(string(page), "/@vite/client") {
		t.Errorf("the page is %q", page)
	}
	conn, _, err := websocket.Dial(t.Context(), url, &websocket.DialOptions{Subprotocols: []string{"vite-hmr"}}) //nolint:bodyclose // The connection owns it.
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.CloseNow() }()
	// An edit by the user must reach Vite's watcher inside, and come back as a message.
	for _, want := range []string{"connected", "full-reload"} {
		if _, message, err := conn.Read(t.Context()); !strings.Contains(string(message), want) {
			t.Fatalf("want %s, got %q: %v", want, message, err)
		}
		u.outside("echo >>packages/web/index.html")
	}
}
