package settings

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/skep-agent/skep/sdk/pb"
)

// A Document is a user's JSON file whose keys another package knows.
type Document struct {
	// Project, if set, is the folder that Name is relative to. No link is followed out of it.
	Project, Name string
}

// Path is how the user knows it.
func (d Document) Path() string { return filepath.Join(d.Project, d.Name) }

// Text returns it as UTF-8, and nothing if it is missing.
func (d Document) Text() (string, error) {
	with := opener(os.OpenFile)
	if d.Project != "" {
		root, err := os.OpenRoot(d.Project)
		if err != nil {
			return "", err
		}
		defer root.Close()
		with = root.OpenFile
	}
	saved, err := contents(with, d.Name, d.Path())
	if saved == nil {
		return "", err
	}
	text, err := io.ReadAll(Text(bytes.NewReader(saved)))
	return string(text), err
}

// Parse decodes a text of the document into value, as [Read] does.
func (d Document) Parse(text string, value any) (*File, error) {
	f, err := parse(d.Path(), []byte(text))
	if err != nil || f.tree.Value == nil {
		return f, err
	}
	return f, f.decode(value)
}

// Set writes one key, and keeps the rest as it is. A nil value removes the key.
func (d Document) Set(value json.RawMessage, path ...string) error {
	to, err := d.destination()
	if err != nil {
		return err
	}
	return to.write(func(saved []byte) ([]byte, error) { return to.edit(saved, change{path: path, value: value}) })
}

// Replace writes a whole new text in the file's own encoding, if the old one is still there.
func (d Document) Replace(old, text string) error {
	to, err := d.destination()
	if err != nil {
		return err
	}
	return to.write(func(saved []byte) ([]byte, error) {
		code := encodingOf(saved)
		if now, _ := code.NewDecoder().Bytes(saved); string(now) != old {
			return nil, pb.BadRequestf("Nothing was saved: %s has changed since you opened it.", d.Path()).WithFix("Copy your text, and open the file again.")
		}
		return code.NewEncoder().Bytes([]byte(text))
	})
}

func (d Document) destination() (destination, error) {
	if d.Project != "" {
		return destination{dir: d.Project, name: d.Name, path: d.Path(), mode: 0o644, fresh: "{\n}\n", anyKeys: true}, nil
	}
	target, err := behindLink(d.Name)
	return destination{dir: filepath.Dir(target), name: filepath.Base(target), path: d.Name, mode: 0o600, fresh: "{\n}\n", anyKeys: true}, err
}

// Decode decodes the value at path, and leaves value as it is if there is none.
func (f *File) Decode(value any, path ...string) error {
	found := f.find(path)
	if found == nil {
		return nil
	}
	part := &File{path: f.path, text: f.text, tree: *found}
	// Blanks stand in for what comes before, so that an error has its true line.
	part.tree.BeforeExtra, part.tree.AfterExtra = bytes.Repeat([]byte{' '}, found.StartOffset), nil
	return part.decode(value)
}
