package files

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/skep-agent/skep/plugins/internal/tooltest"
)

func TestReadShowsTheLinesAskedFor(t *testing.T) {
	for name, test := range map[string]struct {
		content       string
		offset, limit int
		want          string
	}{
		"all":              {"a\r\nb", 0, 0, "a\r\nb"},
		"the middle":       {"a\nb\nc", 2, 1, "b\n\n[Lines 2-2 of 3. Continue with offset 3.]"},
		"exactly the rest": {"a\nb\nc\n", 2, 2, "b\nc\n"},
		"empty":            {"", 1, 0, "[The file is empty.]"},
		"byte order mark":  {bom + "a", 0, 0, "a"},
		"Latin-1":          {"caf\xe9\n", 0, 0, "caf\uFFFD\n\n[Bytes that aren't UTF-8 are shown as \uFFFD.]"},
		"too many lines":   {strings.Repeat("a\n", 2001), 0, 9999, strings.Repeat("a\n", 2000) + "\n[Lines 1-2000 of 2001. Continue with offset 2001.]"},
		"exactly a page":   {strings.Repeat("a", maxText), 0, 0, strings.Repeat("a", maxText)},
		"a huge line": {
			strings.Repeat("€", 1<<20) + "\nb", 0, 0,
			strings.Repeat("€", maxText/3) + "\n\n[Line 1 is cut at 50 KB; use bash for the rest of it. Lines 1-1 of 2. Continue with offset 2.]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := project(t, tree{"f": test.content})
			tooltest.Equal(t, c.OK("read", args{"path": "f", "offset": test.offset, "limit": test.limit}), test.want)
		})
	}
}

func TestReadRefusesWhatItCannotShow(t *testing.T) {
	c := project(t, tree{"text": "a\nb\n", "binary": "\x7fELF\x00", "wide": "\xff\xfea\x00"})
	c.Fails("read", args{"path": "text", "offset": 3}, "last line is 2")
	c.Fails("read", args{"path": "binary"}, "is binary")
	c.Fails("read", args{"path": "wide"}, "is UTF-16")
}

func TestPagesJoinUpToTheFile(t *testing.T) {
	var content, got strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&content, i, strings.Repeat("é", i%90))
	}
	c := project(t, tree{"f": content.String()})
	for offset, more := 1, true; more; {
		var text, note string
		text, note, more = strings.Cut(c.OK("read", args{"path": "f", "offset": offset}), "\n[")
		got.WriteString(text)
		_, _ = fmt.Sscanf(note, "Lines %d-%d of 5000. Continue with offset %d", new(int), new(int), &offset)
	}
	tooltest.Equal(t, got.String(), content.String())
}

func TestReadStreamsAMultiGigabyteFile(t *testing.T) {
	c := project(t, nil)
	// Most of it is two holes, one of which is a line to be skipped.
	file, err := os.Create("f")
	tooltest.Must(t, err)
	defer file.Close()
	_, err = file.Write(bytes.Repeat([]byte("early\n"), 2000))
	tooltest.Must(t, err)
	_, err = file.WriteAt(bytes.Repeat([]byte("\nlate"), 20), 256<<20)
	tooltest.Must(t, err)
	tooltest.Must(t, file.Truncate(5<<30))

	allocated := tooltest.Allocated(func() {
		got := c.OK("read", args{"path": "f", "offset": 2002, "limit": 10})
		tooltest.Equal(t, got, strings.Repeat("late\n", 10)+"\n[Lines 2002-2011. Continue with offset 2012.]")
	})
	if allocated > 4<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
	c.Fails("edit", edits("f", "late", "x"), "over the 64 MB")
	c.OK("write", args{"path": "f", "content": ""})
	holds(t, "f", "")
}

func BenchmarkRead(b *testing.B) {
	c := project(b, tree{"src/f": strings.Repeat("a line of thirty-two bytes, here\n", 64)})
	for b.Loop() {
		c.OK("read", args{"path": "src/f"})
	}
}
