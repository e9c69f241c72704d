// Package machine looks at this computer and its projects, and gives policy the facts.
package machine

import (
	"os"
	"path/filepath"

	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk"
)

// Survey returns what a plugin with these permissions needs of the machine. It runs no program.
// Private are Skep's own folders, and project is empty for a provider.
func Survey(asked sdk.Permissions, private []string, project string) (policy.Machine, error) {
	m := policy.Machine{Private: private, Programs: map[string]string{}}
	for _, name := range asked.Programs {
		path, err := Program(name, project)
		if err != nil {
			return m, err
		}
		m.Programs[name], m.Libraries = path, Libraries()
	}
	if !asked.Commands {
		return m, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return m, err
	}
	m.Home, m.System, m.HomeFiles = filepath.Clean(home), existing("/", system...), map[string]string{}
	s := survey{Machine: m, project: project, env: inherit(os.Environ()), told: map[string]string{}}
	realHome, _ := resolve(m.Home, "")
	s.offLimits = append([]string{m.Home, realHome, project}, shared...)

	s.copySettings()
	s.pinPnpmStore()
	s.findCaches()
	s.findToolchains()
	s.findCertificates()
	s.Env = s.environment()
	return s.Machine, nil
}

// Libraries returns what a program that isn't static needs to be loaded.
func Libraries() []string { return existing("/", libraries...) }

// A survey is the facts for commands, as they are gathered.
type survey struct {
	policy.Machine
	project string
	// offLimits are paths that nothing shown may hold.
	offLimits []string
	env       map[string]string
	// told has what the user's settings files say of places, by the name in [places].
	told map[string]string
}
