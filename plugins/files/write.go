package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// A change has no diff past these sizes: one is slow to compute, the other to store and show.
const (
	maxDiffInput = 8 << 20
	maxDiff      = 256 << 10
)

// A writer serves the tools that change files. The host runs them one at a time.
type writer struct{ seen *versions }

type writeArgs struct{ Path, Content string }

func (w writer) write(_ context.Context, _ *sdk.Call, args writeArgs) (*pb.ToolResult, error) {
	p, err := locate(args.Path)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(args.Path, "/") {
		return nil, fmt.Errorf("%s names a folder; give the path of a file", p.name)
	}
	old, err := w.load(p)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, p.explain(err)
	}
	content := conform(args.Content, old.content)
	if old.stale && content != old.content {
		return nil, fmt.Errorf("%s has changed since you last read it, so nothing was written; read it again, and keep those changes", p.name)
	}
	summary := fmt.Sprintf("Wrote %d bytes to %s.", len(content), p.name)
	if content != args.Content {
		summary += " Its CRLF line endings or byte order mark were kept; use bash to change those."
	}
	result, err := commit(p, old, content, summary)
	if err == nil {
		w.seen.record(p, w.seen.of(content))
	}
	return result, err
}

// conform gives content the marks of the file it replaces that a model doesn't reproduce.
func conform(content, old string) string {
	if isBinary(old) {
		return content
	}
	if n := strings.Count(old, "\r\n"); n > 0 && n == strings.Count(old, "\n") && !strings.Contains(content, "\r") {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	if strings.HasPrefix(old, bom) && content != "" && !strings.HasPrefix(content, bom) {
		content = bom + content
	}
	return content
}

// An original is a file before a change. The zero value is a file that doesn't exist.
type original struct {
	info    fs.FileInfo
	content string // empty if large
	large   bool
	stale   bool // the model last saw other content
}

func (w writer) load(p place) (original, error) {
	file, info, err := p.open()
	if err != nil {
		return original{}, err
	}
	defer file.Close()
	if info.Size() > maxFile {
		return original{info: info, large: true, stale: w.seen.changed(p, largeVersion(info))}, nil
	}
	var content strings.Builder
	content.Grow(int(info.Size()))
	if _, err := io.Copy(&content, file); err != nil {
		return original{}, err
	}
	return original{info: info, content: content.String(), stale: w.seen.changed(p, w.seen.of(content.String()))}, nil
}

// commit replaces old with content, and reports the change.
func commit(p place, old original, content, summary string) (*pb.ToolResult, error) {
	if old.info != nil && !old.large && content == old.content {
		return &pb.ToolResult{Text: p.name + " already has this content, so nothing changed."}, nil
	}
	if err := save(p.path, old.info, content); err != nil {
		return nil, p.explain(err)
	}
	path := p.short(p.path)
	return &pb.ToolResult{Text: summary, Diff: diff(path, old, content), ChangedPaths: []string{path}}, nil
}

func diff(path string, old original, content string) string {
	if old.large || len(old.content)+len(content) > maxDiffInput || isBinary(old.content) || isBinary(content) {
		return ""
	}
	path = strings.TrimPrefix(path, "/")
	from := printable("a/" + path)
	if old.info == nil {
		from = "/dev/null"
	}
	if text := udiff.Unified(from, printable("b/"+path), old.content, content); len(text) <= maxDiff {
		return text
	}
	return ""
}
