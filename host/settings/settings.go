package settings

import (
	"os"
	"path/filepath"
)

// Settings are the keys of settings.json.
type Settings struct {
	// Model is the PROVIDER/MODEL of a new session.
	Model string `json:"model"`
}

// Load returns the user's settings, overlaid with the project's if project isn't empty.
func (f Folders) Load(project string) (Settings, error) {
	var s Settings
	if _, err := Read(filepath.Join(f.Config, "settings.json"), &s); err != nil || project == "" {
		return s, err
	}
	root, err := os.OpenRoot(project)
	if err != nil {
		return s, err
	}
	defer root.Close()
	const name = ".skep/settings.json"
	_, err = read(root.OpenFile, name, filepath.Join(project, name), &s)
	return s, err
}
