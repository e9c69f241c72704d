package grant

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk/pb"
)

// engines are the sockets of programs that run whatever they are asked to, outside the sandbox.
var engines = []string{"docker.sock", "podman.sock", "containerd.sock", "libvirt-sock", "bus", "system_bus_socket"}

// keyFolders are the usual places of credentials below the home folder.
var keyFolders = []string{".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".npmrc", ".pypirc", ".git-credentials", ".config/gh", ".config/gcloud"}

// KeyFolders returns those places.
func (at Place) KeyFolders() (paths []string) {
	for _, name := range keyFolders {
		paths = append(paths, filepath.Join(at.Home, name))
	}
	return paths
}

// Meaning says in plain words what a permission opens, with anything to beware of.
func (at Place) Meaning(p *pb.Permission) string {
	return strings.TrimSpace(opens(p) + " " + at.Caution(p))
}

func opens(p *pb.Permission) string {
	target := p.GetTarget()
	switch p.GetKind() {
	case Net:
		if hosts := policy.PackageHosts(target); hosts != nil {
			return fmt.Sprintf("Commands can reach %s.", strings.Join(hosts, ", "))
		}
		if port, ok := policy.LoopbackPort(target); ok {
			return fmt.Sprintf("Commands can use whatever listens on port %d of this machine.", port)
		}
		return fmt.Sprintf("Commands can reach %s, and send it anything that they can read.", target)
	case Env:
		return fmt.Sprintf("Commands get $%s, as it is where Skep starts.", target)
	case Device:
		return fmt.Sprintf("Commands can use %s.", strings.Replace(target, GPU, "the GPU, and read /sys", 1))
	case Socket:
		if target == SSHAgent {
			return "Commands can sign and log in with the keys in your ssh agent, but can't copy them."
		}
		return fmt.Sprintf("Commands can use whatever listens on %s.", target)
	case Write:
		return fmt.Sprintf("Tools can read and change %s.", target)
	default:
		return fmt.Sprintf("Tools can read %s, and so the model can.", target)
	}
}

// Caution is what to beware of, for a permission that opens more than it seems to.
func (at Place) Caution(p *pb.Permission) string {
	path, write := p.GetTarget(), p.GetKind() == Write
	switch {
	case p.GetKind() == Socket && slices.Contains(engines, filepath.Base(path)):
		return "That is full access to this machine."
	case p.GetKind() != Read && !write:
	case slices.ContainsFunc(at.KeyFolders(), func(keys string) bool { return policy.Within(path, keys) || policy.Within(keys, path) }):
		return "That has your credentials in it."
	case write && strings.HasPrefix(path, at.Home+"/.") && !strings.HasPrefix(path, at.Home+"/.cache/") && !policy.Within(path, at.Project):
		return "Your own programs may run what is written there, outside the sandbox."
	case write && (strings.Contains(path+"/", "/.git/") || strings.Contains(path, "hooks") || strings.Contains(path, ".husky")):
		return "Git may run what is written there, outside the sandbox."
	}
	return ""
}
