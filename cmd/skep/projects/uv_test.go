//go:build projects

package projects

import "testing"

func uvUser(t testing.TB) (*user, *registry) {
	index := serve(t, proxied, pythonIndex())
	u := newUser(t, "uv", "REGISTRY", index.address)
	u.install(tools+"/uv/bin/uv", ".local/bin/uv")
	return u, index
}

const (
	uvWork      = "uv sync; uv run python -m unittest"
	uvInstalled = ".venv/pyvenv.cfg .venv/lib/*/site-packages/greet* -name __pycache__ -prune -o"
)

func TestUvInstallsInside(t *testing.T) {
	u, index := uvUser(t)
	u.fails("uv sync", "skep allow net "+index.address)
	u.allow("net", index.address)
	u.inside(uvWork)
	index.unused(t, func() { u.alternate(uvWork, uvInstalled) })
}

func TestUvReusesTheCacheAndCannotPoisonIt(t *testing.T) {
	u, index := uvUser(t)
	const greet = ".venv/lib/*/site-packages/greet"
	u.outside("uv sync")
	index.unused(t, func() {
		u.alternate(uvWork, uvInstalled)
		u.inside("rm -rf .venv; " + uvWork)
	})
	u.outside("uv sync --reinstall --link-mode=hardlink; test $(stat -c %h " + greet + "/__init__.py) -gt 1")
	u.poison(greet+" ~/.cache/uv/archive-*", "~/.cache/uv")
}
