//go:build projects

package projects

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/skep-agent/skep/host/hosttest"
)

func rustUser(t testing.TB) (*user, *registry) {
	crates := serve(t, proxied, crateRegistry("testdata/crates"))
	u := newUser(t, "rust", "REGISTRY", crates.address)
	u.install(hosttest.Must(exec.LookPath("rustup")), ".cargo/bin/rustup")
	// The toolchains are too large to copy.
	toolchains := strings.TrimSpace(string(hosttest.Must(exec.Command("rustup", "show", "home").Output())))
	u.outside("ln -s '" + toolchains + "' ~/.rustup; for name in cargo rustc rustdoc; do ln -s rustup ~/.cargo/bin/$name; done")
	u.addToPath(u.home + "/.cargo/bin")
	return u, crates
}

func TestRustDownloadsInside(t *testing.T) {
	u, crates := rustUser(t)
	u.inside("test ! -e ~/.cargo/credentials.toml; if grep canary ~/.cargo/config.toml; then false; fi")
	u.fails("cargo test", "skep allow net "+crates.address)
	u.allow("net", crates.address)
	u.inside("cargo test")
}

func TestRustReusesTheRegistryAndCannotPoisonIt(t *testing.T) {
	u, crates := rustUser(t)
	u.outside("cargo test")
	crates.unused(t, func() { u.alternate("cargo test", "target/debug/deps") })
	u.poison("~/.cargo/registry/src", "~/.cargo/registry")
}
