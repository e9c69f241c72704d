// Package settings finds Skep's folders, and reads and changes the files that users write there.
package settings

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/skep-agent/skep/sdk/pb"
)

// Folders are where Skep keeps things, as real paths.
type Folders struct {
	// Config has the files that the user writes.
	Config string
	// Data has the database, the log and the sandboxes' private folders.
	Data string
}

// MakeFolders returns the platform's usual folders, or $SKEP_HOME for both, and creates them.
func MakeFolders() (Folders, error) {
	f, err := FindFolders()
	for _, dir := range []*string{&f.Config, &f.Data} {
		if err == nil {
			*dir, err = makeFolder(*dir)
		}
	}
	if err != nil {
		return f, pb.Setupf("Can't make Skep's folders: %v.", err).WithFix("Set SKEP_HOME to a folder that you can write.")
	}
	return f, nil
}

// FindFolders returns where the folders belong. They may not exist, and the paths may have links.
func FindFolders() (Folders, error) {
	if home := os.Getenv("SKEP_HOME"); home != "" {
		home, err := filepath.Abs(home)
		return Folders{home, home}, err
	}
	config, err := os.UserConfigDir()
	data := config
	if runtime.GOOS == "linux" {
		data = cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(os.Getenv("HOME"), ".local", "share"))
	}
	return Folders{filepath.Join(config, "skep"), filepath.Join(data, "skep")}, err
}

func makeFolder(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// Private returns what no plugin may see: both folders, and any file elsewhere that one of the user's is a link to.
func (f Folders) Private() []string {
	paths := slices.Compact([]string{f.Config, f.Data})
	for _, file := range []string{f.Models(), f.Settings(), f.MCP()} {
		if target, err := filepath.EvalSymlinks(file); err == nil && target != file {
			paths = append(paths, target)
		}
	}
	return paths
}

// Settings is the path of the user's settings.json.
func (f Folders) Settings() string { return filepath.Join(f.Config, "settings.json") }

// Models is the path of models.json.
func (f Folders) Models() string { return filepath.Join(f.Config, "models.json") }

// Worktrees is the folder for sessions' worktrees. It lies beside Data, since no sandbox shows what is in that.
func (f Folders) Worktrees() string { return f.Data + "-worktrees" }

// MCP is the path of the user's mcp.json.
func (f Folders) MCP() string { return filepath.Join(f.Config, "mcp.json") }

// Log is the path of the log.
func (f Folders) Log() string { return filepath.Join(f.Data, "skep.log") }
