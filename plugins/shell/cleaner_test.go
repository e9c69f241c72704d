package shell

import (
	"flag"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/skep-agent/skep/plugins/internal/tooltest"
)

func TestCleaningIsTheSameHoweverReadsDivideTheOutput(t *testing.T) {
	tooltest.Must(t, flag.Set("rapid.seed", "1"))
	tooltest.Must(t, flag.Set("rapid.nofailfile", "true"))
	// Each pair is what a command prints, and what is left of it.
	pieces := rapid.SampledFrom([][2]string{
		{"m[0", "m[0"}, {"é€😀", "é€😀"}, {"\r\n\t", "\r\n\t"}, {"a\xffb", "a\uFFFDb"},
		{"\x1b[1;38;5;2m", ""}, {"\x1b[?25l", ""}, {"\x1b(B", ""}, {"\x1b7", ""},
		{"\x1b]0;títle\a", ""}, {"\x1b]8;;file:///a\x1b\\", ""}, {"\x1b]unended\n", "\n"}, {"\x1bé", "é"},
	})
	rapid.Check(t, func(t *rapid.T) {
		var printed []byte
		var got, want strings.Builder
		for _, piece := range rapid.SliceOf(pieces).Draw(t, "pieces") {
			printed = append(printed, piece[0]...)
			want.WriteString(piece[1])
		}
		c := cleaner{emit: func(text string) {
			if got.WriteString(text); !utf8.ValidString(text) {
				t.Fatalf("emitted %q", text)
			}
		}}
		for len(printed) > 0 {
			n, _ := c.Write(printed[:rapid.IntRange(1, min(len(printed), 9)).Draw(t, "size")])
			printed = printed[n:]
		}
		if c.flush(); got.String() != want.String() {
			t.Fatalf("got %q, want %q", &got, &want)
		}
	})
}
