//go:build projects

package projects

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/skep-agent/skep/host/hosttest"
)

func goUser(t testing.TB) (*user, *registry) {
	proxy := serve(t, direct, http.FileServer(http.Dir(tools+"/go/cache/download")))
	u := newUser(t, "go", "REGISTRY", proxy.address)
	u.addToPath(strings.TrimSpace(string(hosttest.Must(exec.Command("go", "env", "GOROOT").Output()))) + "/bin")
	return u, proxy
}

// startPostgres returns the port of a new server. The tests have their loopback to themselves.
func startPostgres(t *testing.T) string {
	const port, nobody = "54329", 65534
	servers := hosttest.Must(filepath.Glob("/usr/lib/postgresql/*/bin"))
	if len(servers) == 0 {
		t.Fatal("This test needs Postgres, which `make test-projects` installs.")
	}
	bin, data := servers[0], t.TempDir()
	// Postgres refuses to run as root, so it gets a user namespace in which it isn't.
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, program), append(args, "-D", data)...)
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: syscall.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: syscall.Getgid(), Size: 1}},
		}
		return cmd
	}
	if out, err := command("initdb", "--no-sync", "--auth=trust", "--username=app").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	server := command("postgres", "-p", port, "-k", "")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGINT)
		_ = server.Wait()
	})
	hosttest.Eventually(t, "Postgres is up", func() bool {
		return exec.Command(bin+"/pg_isready", "-h", "127.0.0.1", "-p", port).Run() == nil
	})
	return port
}

func TestGoServiceWithPostgres(t *testing.T) {
	u, proxy := goUser(t)
	port := startPostgres(t)
	test := fmt.Sprintf("make test DATABASE_URL='postgres://app@localhost:%s/postgres?sslmode=disable'", port)

	u.outside("go mod tidy")
	proxy.unused(t, func() { u.inside("make build; go run . -version; go vet ./...") })
	u.fails(test, "skep allow net localhost:"+port)
	u.allow("net", "localhost:"+port)
	u.inside(test)
	if rows := u.outside("psql -At -h 127.0.0.1 -U app -d postgres -c 'select text from notes' -p " + port); rows != "from the test\n" {
		t.Errorf("the host's database has %q", rows)
	}

	u.poison("~/go/pkg/mod/github.com", "~/go/pkg/mod")
	u.fails("go mod verify", "modified")
	u.install(u.project, "other")
	u.project = filepath.Join(u.home, "other")
	u.inside("go mod verify; go list -deps ./... >/dev/null")
}

func TestGoDownloadsStayWithTheProject(t *testing.T) {
	u, proxy := goUser(t)
	u.fails("go mod tidy", "skep allow net "+proxy.address)
	u.allow("net", proxy.address)
	u.inside("go mod tidy; go mod download")
	proxy.unused(t, func() { u.inside("go list -deps ./... >/dev/null; go mod verify") })
	u.outside("test ! -e ~/go/pkg/mod/github.com")
}
