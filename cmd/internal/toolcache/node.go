package toolcache

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const oldestNode = 22

// PiPackage is the peer that the benchmark runs, and whose sessions the live tests import.
const PiPackage, piVersion = "@earendil-works/pi-coding-agent", "1.11.0"

// Pi installs that package, and returns a Node that can run it and the node_modules that has it.
func Pi() (node, modules string, err error) {
	if node, err = Node(); err != nil {
		return "", "", err
	}
	dir, err := Ensure("pi-"+piVersion, func(dir string) error {
		// Under an older Node, npm would leave out optional packages.
		path := "PATH=" + filepath.Dir(node) + ":" + os.Getenv("PATH")
		return Run("env", path, "npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", PiPackage+"@"+piVersion)
	})
	return node, filepath.Join(dir, "node_modules"), err
}

// Node returns a recent one. It asks Node for its own path, since a version manager's shim would be timed with it.
func Node() (string, error) {
	script := fmt.Sprintf("if (parseInt(process.versions.node) >= %d) process.stdout.write(process.execPath)", oldestNode)
	if path, err := exec.Command("node", "--eval", script).Output(); err == nil && len(path) > 0 {
		return string(path), nil
	}
	bin, err := Conda(fmt.Sprint("node-", oldestNode), fmt.Sprint("nodejs=", oldestNode))
	if err != nil {
		return "", fmt.Errorf("PATH has no Node %d or later, and %w", oldestNode, err)
	}
	return filepath.Join(bin, "node"), nil
}
