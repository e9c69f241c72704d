package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skep-agent/skep/sdk/pb"
)

const maxFileSize = 16 << 20

// A File is a JSON file that a user wrote, kept to say where a mistake is.
type File struct {
	path string
	text []byte
	tree hujson.Value
}

// Read decodes a JSON file into value. It takes comments, trailing commas and
// a byte order mark. A file that is missing or blank leaves value as it is.
func Read(path string, value any) (*File, error) { return read(os.OpenFile, path, path, value) }

func read(open func(string, int, fs.FileMode) (*os.File, error), name, path string, value any) (*File, error) {
	f := &File{path: path}
	file, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // A named pipe must not hang the host.
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return f, nil
	}
	if err == nil {
		defer file.Close()
		f.text, err = readText(file)
	}
	if err != nil {
		return nil, pb.Setupf("Can't read %s: %v.", path, err).WithFix("Make it an ordinary file that you can read, or remove it.")
	}
	if len(bytes.TrimSpace(f.text)) == 0 {
		return f, nil
	}
	return f, f.decode(value)
}

func readText(file *os.File) ([]byte, error) {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, errors.Join(err, fmt.Errorf("it is not a file of at most %d MiB", maxFileSize>>20))
	}
	return io.ReadAll(Text(io.LimitReader(file, maxFileSize)))
}

// Text decodes what a user's editor or shell wrote: UTF-8, or whatever its byte order mark says.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

const mendIt = "Mend it there. The file is JSON, and may have comments and trailing commas."

func (f *File) decode(value any) (err error) {
	// The newline ends a comment on the last line.
	if f.tree, err = hujson.Parse(append(f.text, '\n')); err != nil {
		cause := strings.TrimPrefix(err.Error(), "hujson: ")
		if where, _, found := strings.Cut(cause, "invalid literal"); found {
			cause = where + "this is not a JSON value; text needs double quotes" // It could be a key, so it isn't quoted.
		}
		return pb.Setupf("%s, %s.", f.path, cause).WithFix(mendIt)
	}
	standard := f.tree.Clone()
	standard.Standardize() // Offsets stay as they are.
	err = json.Unmarshal(standard.Pack(), value)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		what := "this"
		if field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]; field != "" {
			what = fmt.Sprintf("%q", field)
		}
		if before := bytes.TrimSpace(standard.Pack()[:f.start(int(wrong.Offset))]); bytes.HasSuffix(before, []byte("[")) || bytes.HasSuffix(before, []byte(",")) {
			what = "each of " + what
		}
		return f.errorAt(int(wrong.Offset), "%s must be %s, but is a JSON %s", what, describe(wrong.Type), wrong.Value).WithFix(mendIt)
	}
	return err
}

// start returns where the innermost value that holds the byte before offset begins.
func (f *File) start(offset int) (start int) {
	for value := range f.tree.All() {
		if value.StartOffset < offset && offset <= value.EndOffset {
			start = value.StartOffset
		}
	}
	return start
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text in double quotes"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list in [ ]"
	case reflect.Map, reflect.Struct:
		return "an object in { }"
	default:
		return "a whole number, not negative"
	}
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func (f *File) find(path []string) *hujson.Value {
	var pointer strings.Builder
	for _, name := range path {
		pointer.WriteString("/" + pointerEscapes.Replace(name))
	}
	return f.tree.Find(pointer.String())
}

// Keys returns the keys of the object at path, in the order written.
func (f *File) Keys(path ...string) []string {
	var keys []string
	if found := f.find(path); found != nil {
		if object, ok := found.Value.(*hujson.Object); ok {
			for _, member := range object.Members {
				keys = append(keys, member.Name.Value.(hujson.Literal).String())
			}
		}
	}
	return keys
}

// onlyKeys refuses an unknown key of the object at path, since a misspelt restriction would otherwise not hold.
func (f *File) onlyKeys(path []string, known ...string) error {
	for _, key := range f.Keys(path...) {
		if !slices.Contains(known, key) {
			return f.Errorf(append(path, key), "there is no setting %q", key).WithFix("The keys here are %s.", strings.Join(known, ", "))
		}
	}
	return nil
}

// Errorf returns an error that names the file, and the line of path or of as much of it as is there.
func (f *File) Errorf(path []string, format string, args ...any) *pb.Error {
	for ; len(path) > 0; path = path[:len(path)-1] {
		if found := f.find(path); found != nil {
			return f.errorAt(found.StartOffset, format, args...)
		}
	}
	return f.errorAt(0, format, args...)
}

func (f *File) errorAt(offset int, format string, args ...any) *pb.Error {
	line := 1 + bytes.Count(f.text[:min(offset, len(f.text))], []byte("\n"))
	return pb.Setupf("%s, line %d: %s.", f.path, line, fmt.Sprintf(format, args...))
}
