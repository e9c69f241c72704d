package waggle

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyTheEndOfAReplyIsAgreement(t *testing.T) {
	for reply, want := range map[string]bool{
		"AGREED": true, "Fine.\r\n\r\nAGREED\r\n": true, "Fine.\n**AGREED**": true, "Fine.\n## AGREED.": true, "It works. AGREED": true,
		"": false, "Not AGREED": false, "DISAGREED": false, "Mend it, and I'll say `AGREED`.": false, "AGREED\nBut it leaks.": false, "> AGREED": false,
	} {
		if agrees(reply) != want {
			t.Errorf("%q: want %t", reply, want)
		}
	}
}

func TestAnOrderIsReadOrRefused(t *testing.T) {
	s := settings{Presets: map[string]preset{"pair": {First: side{Role: "a"}, Second: side{Role: "b"}}, "half": {First: side{Role: "a"}}}}
	for typed, want := range map[string]string{
		"pair fix  it\nnow":                   `6 "" "fix  it\nnow"`,
		"pair\r\n--turns 3 --with=a/b fix":    `3 "a/b" "fix"`,
		"pair -- --force fails, as --turns 3": `6 "" "--force fails, as --turns 3"`,
		"pair --turn 4 fix":                   "--turn is not an option",
		"":                                    "one of half, pair",
		"piar fix":                            "one of half, pair",
		"pair --turns 4":                      "write the task",
		"pair --turns fix it":                 "from 2 to 50",
		"pair --turns 51 fix":                 "from 2 to 50",
		"half fix":                            `needs a "role"`,
	} {
		o, err := s.parse(typed)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%d %q %q", o.Turns, o.with, o.task)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", typed, got, want)
		}
	}
}
