// Package plugin finds plugins, and launches, restarts and stops their processes.
// Bundled plugins take the same path as any other: manifest, permissions, sandbox.
package plugin

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Plugin is a folder with a manifest and a binary.
type Plugin struct {
	*sdk.Manifest
	Dir string
	// Bundled says that it came with Skep. Only such a plugin shares the user's grants, skills and settings.
	Bundled bool
	// Pin is set for one that the user installed, and Project is then where it was found to be on.
	Pin     Pin
	Project string
}

// A Pin ties an installed plugin to what the user approved.
type Pin interface {
	// Hash is of all the plugin's files.
	Hash() string
	// Verify fails if they have changed.
	Verify() error
	// Current fails once the plugin has been removed, turned off or replaced, by any host.
	Current() error
}

// Find reads the manifest of each bundled plugin in dir, in order of name. It runs nothing.
func Find(dir string) ([]*Plugin, error) {
	const fix = "Build Skep again with `make build`, and keep the files in bin/ together."
	folders, err := os.ReadDir(dir)
	if err != nil {
		return nil, pb.Setupf("Can't find Skep's plugins: %v.", err).WithFix(fix)
	}
	var plugins []*Plugin
	tools := map[string]string{}
	for _, folder := range folders {
		if !folder.IsDir() {
			continue
		}
		p := &Plugin{Dir: filepath.Join(dir, folder.Name()), Bundled: true}
		data, err := os.ReadFile(filepath.Join(p.Dir, sdk.ManifestFile))
		if err == nil {
			p.Manifest, err = sdk.ParseManifest(data)
		}
		if err != nil {
			return nil, pb.Setupf("Can't read the manifest in %s: %v.", p.Dir, err).WithFix(fix)
		}
		for _, tool := range p.Tools {
			if other, taken := tools[tool.Name]; taken {
				return nil, pb.Setupf("The plugins %s and %s both have a tool %q.", other, p.Name, tool.Name).
					WithFix("Remove one of them from %s.", dir)
			}
			tools[tool.Name] = p.Name
		}
		plugins = append(plugins, p)
	}
	return plugins, nil
}

// Binary is the path of what the plugin runs.
func (p *Plugin) Binary() string { return filepath.Join(p.Dir, p.Command[0]) }

// Hash returns the SHA-256 of the binary.
func (p *Plugin) Hash() (string, error) {
	file, err := os.Open(p.Binary())
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}
