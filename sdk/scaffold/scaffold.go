// Package scaffold writes a new plugin's project. Each kind is a folder here, built and tested with the rest.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk"
)

// Kinds are those that [Write] takes.
var Kinds = []string{"tool", "provider", "strategy", "hook"}

var (
	//go:embed tool provider strategy hook
	starters embed.FS
	// requires is the end of a go.mod, and sums its go.sum. `go test ./sdk/scaffold -update` makes them from this module's.
	//
	//go:embed requires.txt
	requires string
	//go:embed sums.txt
	sums string
)

const (
	module = "github.com/skep-agent/skep"
	// standIn is the name that each starter has here.
	standIn = "starter"
	// sdkFolder can't be a binary's name, and ./... leaves it out.
	sdkFolder = "_sdk"
)

// Write makes a plugin called name in dir, which must be missing or empty. A plain `go build` builds it there.
func Write(dir, name, kind string) error {
	if !slices.Contains(Kinds, kind) {
		return fmt.Errorf("the kind %q is not one of %s", kind, strings.Join(Kinds, ", "))
	}
	if err := sdk.CheckName(name); err != nil {
		return err
	}
	if found, err := os.ReadDir(dir); len(found) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is already something at %s", dir)
	}
	files := map[string]string{
		"go.mod":              fmt.Sprintf("module plugin.example/%s\n\n%s\nrequire %s v0.0.0\n\nreplace %[3]s => ./%s\n", name, requires, module, sdkFolder),
		"go.sum":              sums,
		".gitignore":          "/" + name + "\n",
		sdkFolder + "/go.mod": fmt.Sprintf("module %s\n\n%s", module, requires),
	}
	for file, text := range contents(starters, kind) {
		files[path.Base(file)] = strings.ReplaceAll(text, standIn, name)
	}
	for file, text := range contents(sdk.Source, ".") {
		if file != "source.go" && !strings.HasSuffix(file, "_test.go") {
			files[path.Join(sdkFolder, "sdk", file)] = text
		}
	}
	for file, text := range files {
		file = filepath.Join(dir, file)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}

func contents(embedded embed.FS, root string) map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(embedded, root, func(file string, _ fs.DirEntry, _ error) error {
		if text, notFile := embedded.ReadFile(file); notFile == nil {
			files[file] = string(text)
		}
		return nil
	})
	return files
}
