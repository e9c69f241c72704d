package install

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A plugin's limits. An archive may also grow to maxRatio times its size, or to anyRatio.
const (
	maxFiles = 50_000
	maxBytes = 1 << 30
	maxDepth = 40
	maxRatio = 100
	anyRatio = 32 << 20
)

var errTooMany = fmt.Errorf("it has over %d files", maxFiles)

// leftOut reports whether a name is no part of a plugin. A .env is its author's, and private.
func leftOut(name string) bool {
	return name == ".git" || name == "__MACOSX" || name == ".DS_Store" || strings.HasPrefix(name, "._") || strings.HasPrefix(name+".", ".env.")
}

// A budget is how much more may be read.
type budget struct{ left, whole int64 }

func (b *budget) limit(r io.Reader) io.Reader { return budgeted{r, b} }

type budgeted struct {
	io.Reader
	*budget
}

func (b budgeted) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.left -= int64(n); b.left < 0 {
		return 0, fmt.Errorf("it comes to more than %d MB", b.whole>>20)
	}
	return n, err
}

// A tree is a new folder that a stranger's files go into.
type tree struct {
	root    *os.Root
	budget  budget
	count   int
	folders map[string]bool
	// links are made last, so that nothing is written through one.
	links [][2]string
}

// fill makes the folder dir, and has add put at most this many bytes in it.
func fill(dir string, most int64, add func(*tree) error) (err error) {
	t := &tree{budget: budget{most, most}, folders: map[string]bool{".": true}}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if t.root, err = os.OpenRoot(dir); err != nil {
		return err
	}
	defer t.root.Close()
	if err := add(t); err != nil {
		return err
	}
	for _, link := range t.links {
		if err := t.root.Symlink(link[1], link[0]); err != nil {
			return fmt.Errorf("it has %q twice", link[0])
		}
	}
	return nil
}

// add takes one entry. A link's content is where it leads.
func (t *tree) add(name string, mode fs.FileMode, content io.Reader) error {
	parts := strings.Split(path.Clean(name), "/")
	switch t.count++; {
	case t.count+len(t.folders) > maxFiles:
		return errTooMany
	case !filepath.IsLocal(name):
		return fmt.Errorf("its entry %.200q leads outside its folder", name)
	case len(parts) > maxDepth:
		return fmt.Errorf("its entry %.200q is over %d folders deep", name, maxDepth)
	case slices.ContainsFunc(parts, leftOut):
		return nil
	}
	name = path.Clean(name)
	if mode.IsDir() {
		return t.folder(name)
	}
	if err := t.folder(path.Dir(name)); err != nil {
		return err
	}
	switch mode.Type() {
	case fs.ModeSymlink:
		target, err := io.ReadAll(io.LimitReader(content, 4096))
		t.links = append(t.links, [2]string{name, string(target)})
		return err
	case 0:
		file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644|mode&0o100)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("it has %q twice", name)
		} else if err != nil {
			return err
		}
		_, err = io.Copy(file, t.budget.limit(content))
		return errors.Join(err, file.Close())
	}
	return fmt.Errorf("its entry %q is not a file, a folder or a link", name)
}

func (t *tree) folder(name string) error {
	if t.folders[name] {
		return nil
	}
	if err := t.folder(path.Dir(name)); err != nil {
		return err
	}
	t.folders[name] = true
	return t.root.Mkdir(name, 0o755)
}

// copyFolder follows no link out of the source, which may be changing.
func copyFolder(source, dir string) error {
	from, err := os.OpenRoot(source)
	if err != nil {
		return err
	}
	defer from.Close()
	return fill(dir, maxBytes, func(t *tree) error {
		return fs.WalkDir(from.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case name != "." && leftOut(entry.Name()):
				return pass(entry)
			case entry.Type() == fs.ModeSymlink:
				target, err := from.Readlink(name)
				return errors.Join(err, t.add(name, fs.ModeSymlink, strings.NewReader(target)))
			case !entry.Type().IsRegular():
				return t.add(name, entry.Type(), nil)
			}
			return t.copy(name, from, name)
		})
	})
}

func (t *tree) copy(name string, from *os.Root, source string) error {
	file, err := from.OpenFile(source, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return t.add(name, info.Mode(), file)
}

// unpack fills dir from a tar.gz or a zip, whatever the file is called.
func unpack(archive *os.File, dir string) error {
	info, err := archive.Stat()
	if err != nil {
		return err
	}
	whole := bufio.NewReader(io.NewSectionReader(archive, 0, info.Size()))
	magic, _ := whole.Peek(2)
	return fill(dir, min(maxBytes, max(anyRatio, maxRatio*info.Size())), func(t *tree) error {
		switch string(magic) {
		case "\x1f\x8b":
			return t.untar(whole)
		case "PK":
			return t.unzip(archive, info.Size())
		}
		return errors.New("it is not a folder, a tar.gz or a zip")
	})
}

func (t *tree) untar(archive io.Reader) error {
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	stream := t.budget // Entries that are left out have to be read past too.
	entries := tar.NewReader(stream.limit(plain))
	for {
		header, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, stream.limit(plain)) // Its checksum is at the very end.
			return err
		case err != nil:
			return fmt.Errorf("its archive can't be read: %w", err)
		case header.Typeflag == tar.TypeXGlobalHeader:
		case header.Typeflag == tar.TypeSymlink:
			err = t.add(header.Name, fs.ModeSymlink, strings.NewReader(header.Linkname))
		case header.Typeflag == tar.TypeLink && !filepath.IsLocal(header.Linkname):
			err = fmt.Errorf("its link %q leads outside its folder", header.Name)
		case header.Typeflag == tar.TypeLink:
			err = t.copy(header.Name, t.root, header.Linkname)
		default:
			err = t.add(header.Name, header.FileInfo().Mode(), entries)
		}
		if err != nil {
			return err
		}
	}
}

func (t *tree) unzip(archive io.ReaderAt, size int64) error {
	entries, err := zip.NewReader(archive, size)
	if err != nil {
		return fmt.Errorf("its archive can't be read: %w", err)
	}
	for _, entry := range entries.File {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		name, mode := strings.ReplaceAll(entry.Name, `\`, "/"), entry.Mode() // PowerShell writes Windows's own slash.
		if strings.HasSuffix(name, "/") {
			mode = fs.ModeDir
		}
		if err := errors.Join(t.add(name, mode, content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// top returns the one folder that an archive holds, if that is all that it holds.
func top(dir string) string {
	if entries, _ := os.ReadDir(dir); len(entries) == 1 && entries[0].IsDir() {
		return filepath.Join(dir, entries[0].Name())
	}
	return dir
}

// checkLinks refuses a link that leaves the folder, by however many others.
func checkLinks(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink {
			return err
		}
		if _, err := root.Stat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("its link %q leads outside its folder", name)
		}
		return nil
	})
}
