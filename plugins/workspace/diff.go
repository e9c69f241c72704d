package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/skep-agent/skep/sdk/pb"
)

const (
	// maxShown is the longest diff that is sent, and maxMeasured the most that one comparison reads to count lines.
	maxShown    = 8 << 20
	maxMeasured = 256 << 20
)

func (*workspace) Diff(ctx context.Context, req *pb.DiffRequest) (*pb.DiffResponse, error) {
	r, err := newReview(ctx, req.GetTerms())
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := checkPaths(req.GetFile()); err != nil {
		return &pb.DiffResponse{Refusal: err.Error()}, nil
	}
	before, after, err := r.sides(req.GetFile())
	if err != nil {
		return &pb.DiffResponse{Refusal: err.Error()}, nil
	}
	hunks, err := r.hunks(before, after)
	if len(hunks) > maxShown {
		return &pb.DiffResponse{Refusal: fmt.Sprintf("its diff is over %d MB", maxShown>>20)}, nil
	}
	return &pb.DiffResponse{Diff: pb.ValidText(spelled(hunks))}, err
}

// spelled writes each byte that isn't UTF-8 as \xNN, so that two of them don't look alike.
func spelled(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out []byte
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		if c == utf8.RuneError && size == 1 {
			out = fmt.Appendf(out, `\x%02x`, text[0])
		} else {
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return string(out)
}

// hunks returns a unified diff without its heading.
func (r *review) hunks(before, after []byte) (string, error) {
	out, err := r.diffAll(map[string][]byte{"a/0": before, "b/0": after}, "--unified=3")
	if _, hunks, found := strings.Cut(out, "\n@@ "); found {
		return "@@ " + hunks, err
	}
	return "", err
}

// diffAll has one git compare the files below a with those below b. It sees no config of the project's.
func (r *review) diffAll(files map[string][]byte, options ...string) (string, error) {
	dir, err := os.MkdirTemp(r.terms.GetScratch(), "diff")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	err = errors.Join(os.Mkdir(filepath.Join(dir, "a"), 0o700), os.Mkdir(filepath.Join(dir, "b"), 0o700))
	for name, data := range files {
		err = cmp.Or(err, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	if err != nil {
		return "", err
	}
	blank := repository{ctx: r.ctx, home: r.home, dir: dir}
	cmd := blank.command("", append(append([]string{"diff", "--no-index", "--no-renames"}, options...), "a", "b")...)
	cmd.Stderr = io.Discard
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		err = nil // They differ.
	}
	return string(out), err
}

// A size is what is known of a diff without its lines.
type size struct {
	added, removed  uint32
	binary, endings bool
}

var sizes memo[[2]objectID, size]

func pairOf(f *pb.ChangedFile) [2]objectID {
	return [2]objectID{toID(f.GetBefore().GetId()), toID(f.GetAfter().GetId())}
}

// measure counts each file's lines.
func (r *review) measure(files []*pb.ChangedFile) error {
	const batchBytes = 16 << 20
	m := measuring{review: r, files: files, known: map[int]size{}, batch: map[string][]byte{}}
	for i, f := range files {
		if pair := pairOf(f); f.GetUnshown() != "" || pair[0] == pair[1] {
			continue
		}
		if s, found := sizes.get(pairOf(f)); found {
			m.known[i] = s
		} else if m.read > maxMeasured {
			f.Note = "Its lines are yet to be counted."
		} else if m.add(i); m.read-m.counted > batchBytes {
			if err := m.count(); err != nil {
				return err
			}
		}
	}
	if err := m.count(); err != nil {
		return err
	}
	for i, s := range m.known {
		f := files[i]
		sizes.set(pairOf(f), s)
		if f.Added, f.Removed = s.added, s.removed; s.binary {
			f.Unshown = "It isn't text."
		} else if s.endings {
			f.Note = cmp.Or(f.GetNote(), "Its line endings have changed.")
		}
	}
	return nil
}

type measuring struct {
	*review
	files []*pb.ChangedFile
	known map[int]size
	// batch is what git has yet to count. Its names end in the files' places.
	batch         map[string][]byte
	read, counted int
}

func (m *measuring) add(i int) {
	before, after, err := m.sides(m.files[i])
	m.read += len(before) + len(after)
	switch {
	case err != nil:
		m.files[i].Unshown = fmt.Sprintf("It isn't shown, since %v.", err)
	case isBinary(before) || isBinary(after):
		m.known[i] = size{binary: true}
	case len(before) == 0 || len(after) == 0:
		m.known[i] = size{added: countLines(after), removed: countLines(before)}
	default:
		m.known[i] = size{endings: bytes.Contains(before, crlf) != bytes.Contains(after, crlf)}
		m.batch[fmt.Sprint("a/", i)], m.batch[fmt.Sprint("b/", i)] = before, after
	}
}

func countLines(data []byte) (count uint32) {
	for range bytes.Lines(data) {
		count++
	}
	return count
}

func (m *measuring) count() error {
	if m.counted = m.read; len(m.batch) == 0 {
		return m.ctx.Err()
	}
	out, err := m.diffAll(m.batch, "--numstat")
	clear(m.batch)
	for line := range strings.Lines(out) { // ADDED REMOVED {a => b}/PLACE
		if i, err := strconv.Atoi(strings.TrimSpace(line[strings.LastIndexByte(line, '/')+1:])); err == nil {
			s := m.known[i]
			_, _ = fmt.Sscan(line, &s.added, &s.removed)
			m.known[i] = s
		}
	}
	return err
}
