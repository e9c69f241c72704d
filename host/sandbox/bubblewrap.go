package sandbox

import (
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// Bubblewrap is the native runner on Linux. A process gets namespaces of its
// own, with an empty root, no capabilities and no network but a private loopback.
type Bubblewrap struct {
	// Program is the path of bwrap, and Init of skep-init.
	Program, Init string
}

// Name implements [Runner].
func (Bubblewrap) Name() string { return "bubblewrap" }

// Gaps implements [Runner].
func (Bubblewrap) Gaps() []Gap { return nil }

// Diagnose implements [Runner].
func (Bubblewrap) Diagnose(stderr string) error {
	line, _, _ := strings.Cut(stderr, "\n")
	if !strings.HasPrefix(line, "bwrap: ") {
		return nil
	}
	err := pb.Setupf("bubblewrap can't start: %s.", strings.TrimSuffix(line[len("bwrap: "):], "."))
	if strings.Contains(line, "namespace") || strings.Contains(line, "uid map") || strings.Contains(line, "loopback") {
		return err.WithFix("It needs unprivileged user namespaces. On Ubuntu 24.04 and later, " +
			"`make build` in Skep's source folder installs an AppArmor profile that allows them. In a container, its runtime must allow them.")
	}
	return err.WithFix("`skep doctor` checks the sandbox.")
}
