package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

const maxLines = 2000

type reader struct{ seen *versions }

type readArgs struct {
	Path          string
	Offset, Limit int
}

func (r reader) read(ctx context.Context, _ *sdk.Call, args readArgs) (*pb.ToolResult, error) {
	p, err := locate(args.Path)
	if err != nil {
		return nil, err
	}
	file, info, err := p.open()
	if err != nil {
		return nil, p.explain(err)
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })() // That ends a long scan.

	var hash maphash.Hash
	hash.SetSeed(r.seen.seed)
	in := bufio.NewReaderSize(io.TeeReader(file, &hash), maxText+1)
	start, _ := in.Peek(sniffSize) // An error comes again on the next read.
	if isBinary(string(start)) {
		return nil, notText(p, string(start))
	}
	whole := info.Size() <= maxFile
	page, err := readPage(in, max(args.Offset, 1), min(cmp.Or(args.Limit, maxLines), maxLines), whole)
	if err != nil {
		return nil, p.explain(err)
	}
	if page.text == "" && page.first > 1 {
		return nil, fmt.Errorf("offset %d is past the end of %s, whose last line is %d", page.first, p.name, page.total)
	}
	if whole {
		r.seen.record(p, version{sum: hash.Sum64()})
	} else {
		r.seen.record(p, largeVersion(info))
	}
	return &pb.ToolResult{Text: page.String()}, nil
}

func notText(p place, content string) error {
	if strings.HasPrefix(content, "\xff\xfe") || strings.HasPrefix(content, "\xfe\xff") {
		return fmt.Errorf("%s is UTF-16, which this tool can't handle; use iconv in bash", p.name)
	}
	return fmt.Errorf("%s is binary, not text; use bash to work with it", p.name)
}

// A page is a run of a file's lines.
type page struct {
	text        string
	first, last int
	total       int  // the file's lines, or zero if they weren't counted
	cut         bool // text is the start of a line too long for a page
	more        bool
}

// readPage takes up to limit lines, from line first. With toEnd it goes on to count the rest.
// The buffer of in must be larger than a page, to show whether there is more.
func readPage(in *bufio.Reader, first, limit int, toEnd bool) (page, error) {
	skipped, err := skipLines(in, first-1)
	if err != nil {
		return page{}, err
	}
	window, err := in.Peek(in.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return page{}, err
	}
	p, size := page{first: first, last: skipped}, 0
	for line := range bytes.Lines(window) {
		if p.last-skipped == limit || size+len(line) > maxText {
			break
		}
		size += len(line)
		p.last++
	}
	p.text, p.more = string(window[:size]), size < len(window)
	if size == 0 && p.more {
		p.text, p.cut, p.last = clip(string(window), maxText), true, first
	}
	if toEnd || !p.more {
		rest, err := skipLines(in, math.MaxInt)
		if err != nil {
			return page{}, err
		}
		p.total = skipped + rest
		p.more = p.last < p.total
	}
	return p, nil
}

// skipLines discards up to n lines, and returns how many there were.
func skipLines(in *bufio.Reader, n int) (int, error) {
	skipped, midLine := 0, false
	for skipped < n {
		line, err := in.ReadSlice('\n')
		switch {
		case err == nil:
			skipped, midLine = skipped+1, false
		case errors.Is(err, bufio.ErrBufferFull):
			midLine = true
		case !errors.Is(err, io.EOF):
			return 0, err
		case midLine || len(line) > 0:
			return skipped + 1, nil
		default:
			return skipped, nil
		}
	}
	return skipped, nil
}

func (p page) String() string {
	var notes []string
	if p.first == 1 {
		p.text = strings.TrimPrefix(p.text, bom)
	}
	if p.text == "" {
		notes = append(notes, "The file is empty.")
	}
	if !utf8.ValidString(p.text) {
		notes = append(notes, "Bytes that aren't UTF-8 are shown as \uFFFD.")
	}
	if p.cut {
		notes = append(notes, fmt.Sprintf("Line %d is cut at %d KB; use bash for the rest of it.", p.first, maxText>>10))
	}
	if p.more {
		total := ""
		if p.total > 0 {
			total = fmt.Sprintf(" of %d", p.total)
		}
		notes = append(notes, fmt.Sprintf("Lines %d-%d%s. Continue with offset %d.", p.first, p.last, total, p.last+1))
	}
	return withNotes(p.text, notes...)
}
