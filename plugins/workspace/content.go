package workspace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

var (
	errLarge = errors.New("it is too large")
	errStale = errors.New("it has changed since it was shown")

	crlf, lf = []byte("\r\n"), []byte("\n")
)

// sides returns the content of both versions.
func (r *review) sides(f *pb.ChangedFile) (before, after []byte, err error) {
	if r.isPrivate(f) {
		return nil, nil, errors.New("it is private")
	}
	if v := versionOf(f.GetBefore()); v.exists() && f.GetGit() != nil {
		before, err = r.head(f.GetGit())
	} else if v.exists() {
		before, err = r.copyOf(v)
	}
	if v := versionOf(f.GetAfter()); v.exists() && err == nil {
		if after, err = r.working(string(f.GetPath()), v); err != nil && f.GetGit() == nil {
			after, err = r.copyOf(v)
		}
	}
	return before, after, err
}

func (r *review) copyOf(v version) ([]byte, error) {
	data, err := r.objects.get(v.id)
	if err != nil {
		return nil, errors.New("its copy is gone")
	}
	return data, nil
}

// working returns a file's content, if that is still this version's.
func (r *review) working(file string, v version) ([]byte, error) {
	if e := lstat(file); v.hasContent() && e != nil && uint64(e.Size) <= r.terms.GetMaxFileBytes() {
		if data, err := read(file, e); err == nil && idOf(data) == v.id {
			return data, nil
		}
	}
	return nil, errStale
}

// head returns HEAD's version, with the line endings that it has in the folder.
func (r *review) head(state *pb.GitState) (data []byte, err error) {
	if r.heads == nil {
		if r.heads, err = openBlobs(repositoryAt(r.ctx, r.home, ".")); err != nil {
			return nil, err
		}
	}
	data, err = r.heads.read(state.GetBlob(), int64(r.terms.GetMaxFileBytes()))
	if state.GetCrlf() && !isBinary(data) && !bytes.Contains(data, crlf) {
		data = bytes.ReplaceAll(data, lf, crlf)
	}
	return data, err
}

func isBinary(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }

// blobs reads git's objects one by one. The sizes come from a process of their own, so that a huge one is never unpacked.
type blobs struct{ sizes, contents *batch }

type batch struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func openBlobs(git *repository) (_ *blobs, err error) {
	b := new(blobs)
	if b.sizes, err = startBatch(git, "--batch-check"); err == nil {
		b.contents, err = startBatch(git, "--batch")
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

func startBatch(git *repository, option string) (*batch, error) {
	cmd := git.command("", "cat-file", option)
	cmd.Stdin, cmd.Stderr = nil, io.Discard
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &batch{cmd, in, bufio.NewReader(out)}, cmd.Start()
}

// ask returns an object's size.
func (b *batch) ask(name string) (int64, error) {
	_, _ = fmt.Fprintf(b.in, "%.64s\n", strings.ReplaceAll(name, "\n", "")) // A failure leaves no answer.
	header, _ := b.out.ReadString('\n')
	_, length, _ := strings.Cut(strings.TrimSpace(header), " blob ")
	size, err := strconv.ParseInt(length, 10, 64)
	if err != nil {
		return 0, errors.New("git doesn't have its earlier version")
	}
	return size, nil
}

func (b *blobs) read(name string, most int64) ([]byte, error) {
	if size, err := b.sizes.ask(name); err != nil {
		return nil, err
	} else if size > most {
		return nil, errLarge
	}
	size, err := b.contents.ask(name)
	if err != nil {
		return nil, err
	}
	data := make([]byte, size+1)
	_, err = io.ReadFull(b.contents.out, data)
	return data[:size], err
}

func (b *blobs) close() {
	if b == nil {
		return
	}
	for _, one := range []*batch{b.sizes, b.contents} {
		if one != nil {
			_, _ = one.in.Close(), one.cmd.Wait()
		}
	}
}
