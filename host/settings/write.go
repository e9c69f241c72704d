package settings

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/skep-agent/skep/sdk/pb"
)

const (
	// schemaFile lies beside the user's settings, where an editor finds it with no network.
	schemaFile = "settings.schema.json"
	lockWait   = 30 * time.Second
)

// Set writes one key of the user's settings.json, and keeps the rest as it is. A nil value removes the key.
func (f Folders) Set(value any, path ...string) error {
	target, err := behindLink(f.Settings())
	if err != nil {
		return err
	}
	err = destination{
		dir: filepath.Dir(target), name: filepath.Base(target), path: f.Settings(),
		in: general, mode: 0o600, fresh: "{\n  \"$schema\": \"./" + schemaFile + "\"\n}\n",
	}.set(value, path)
	if err == nil {
		// The setting holds without it, and the folder may be read-only where the file is a link.
		_ = renameio.WriteFile(filepath.Join(f.Config, schemaFile), Schema(false), 0o644, renameio.WithTempDir(f.Config))
	}
	return err
}

// behindLink returns where one of the user's own files really is.
func behindLink(path string) (string, error) {
	link, notLink := os.Readlink(path)
	target, err := filepath.EvalSymlinks(path)
	switch {
	case notLink != nil:
		target = path
	case err != nil:
		return "", pb.Setupf("Can't write %s: it is a link to %s, which can't be found.", path, link).WithFix("Make that file, or remove the link.")
	}
	return target, nil
}

// SetProject is [Folders.Set] for a project's own file.
func SetProject(project string, value any, path ...string) error {
	return destination{
		dir: project, name: ProjectFile, path: filepath.Join(project, ProjectFile),
		in: inProject, mode: 0o644, fresh: "{\n}\n",
	}.set(value, path)
}

// A destination is a settings file, by its name within dir. The user knows it as path.
type destination struct {
	dir, name, path string
	in              layer
	// anyKeys is set for a [Document].
	anyKeys bool
	// mode and fresh are for a file that is new.
	mode  fs.FileMode
	fresh string
}

func (d destination) set(value any, path []string) error {
	change, err := newChange(value, path, d.in)
	if err != nil {
		return err
	}
	return d.write(func(saved []byte) ([]byte, error) { return d.edit(saved, change) })
}

// write replaces the file with what edit makes of it.
func (d destination) write(edit func(saved []byte) ([]byte, error)) error {
	err := d.rewrite(edit)
	if err != nil && !errors.As(err, new(*pb.Error)) {
		return pb.Setupf("Can't write %s: %v.", d.path, err).WithFix("Nothing was changed. Edit the file yourself.")
	}
	return err
}

func (d destination) rewrite(edit func(saved []byte) ([]byte, error)) error {
	// The lock is on the folder, since the file is replaced.
	lock := flock.New(d.dir, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return errors.New("another program has its folder locked")
	} else if err != nil {
		return err
	}
	root, err := os.OpenRoot(d.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Lstat(d.name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return errors.New("it is a link")
	} else if err == nil && info.Mode()&0o200 == 0 {
		return errors.New("it is read-only")
	}
	saved, err := contents(root.OpenFile, d.name, d.path)
	if err != nil {
		return err
	}
	edited, err := edit(saved)
	if err != nil || bytes.Equal(edited, saved) {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(d.name), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(d.name, edited, d.mode, renameio.WithRoot(root))
}

// edit returns a file's new bytes, in its own encoding.
func (d destination) edit(saved []byte, change change) ([]byte, error) {
	code := encodingOf(saved)
	text, _ := code.NewDecoder().Bytes(saved)
	if again, _ := code.NewEncoder().Bytes(text); !bytes.Equal(again, saved) {
		return nil, pb.Setupf("Can't write %s without losing letters: it is not UTF-8.", d.path).WithFix("Save it as UTF-8.")
	}
	file, err := parse(d.path, text)
	if err != nil {
		return nil, err
	}
	if file.tree.Value == nil && change.value == nil {
		return saved, nil
	}
	edited, err := change.apply(file, string(text), d.fresh)
	if err != nil {
		return nil, err
	}
	after, err := parse(d.path, []byte(edited))
	if err == nil && !d.anyKeys {
		_, err = after.check(d.in)
	}
	if err == nil && edited != string(text) {
		return code.NewEncoder().Bytes([]byte(edited))
	}
	// The user needs the line as it is in their file.
	if _, before := file.check(d.in); before != nil && !d.anyKeys {
		return nil, before
	}
	return saved, err
}

func encodingOf(saved []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(saved, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(saved, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(saved, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return unicode.UTF8
}
