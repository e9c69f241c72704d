//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/skep-agent/skep/cmd/internal/toolcache"
)

const oldestNode = 22

// nodeProgram installs the npm package that has the program called name.
func nodeProgram(name, pkg, version string) func() ([]string, error) {
	return func() ([]string, error) {
		node, err := findNode()
		if err != nil {
			return nil, err
		}
		dir, err := toolcache.Ensure(name+"-"+version, func(dir string) error {
			// Under an older Node, npm would leave out optional packages.
			path := "PATH=" + filepath.Dir(node) + ":" + os.Getenv("PATH")
			return toolcache.Run("env", path, "npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", pkg+"@"+version)
		})
		return []string{node, filepath.Join(dir, "node_modules", ".bin", name)}, err
	}
}

// findNode asks Node for its own path, since a version manager's shim would be timed with it.
func findNode() (string, error) {
	script := fmt.Sprintf("if (parseInt(process.versions.node) >= %d) process.stdout.write(process.execPath)", oldestNode)
	if path, err := exec.Command("node", "--eval", script).Output(); err == nil && len(path) > 0 {
		return string(path), nil
	}
	bin, err := toolcache.Conda(fmt.Sprint("node-", oldestNode), fmt.Sprint("nodejs=", oldestNode))
	if err != nil {
		return "", fmt.Errorf("PATH has no Node %d or later, and %w", oldestNode, err)
	}
	return filepath.Join(bin, "node"), nil
}
