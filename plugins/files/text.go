package files

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	bom = "\uFEFF"
	// sniffSize is how far git looks for a NUL before it calls a file text.
	sniffSize = 8000
)

func isBinary(content string) bool {
	return strings.Contains(content[:min(len(content), sniffSize)], "\x00")
}

// clip returns at most size bytes of s, and splits no character.
func clip(s string, size int) string {
	if len(s) <= size {
		return s
	}
	for floor := max(size-utf8.UTFMax, 0); size > floor && !utf8.RuneStart(s[size]); {
		size--
	}
	return s[:size]
}

// printable quotes a name that would otherwise break a listing or lose bytes.
func printable(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// withNotes adds the tool's own remarks after text, in brackets to set them apart.
func withNotes(text string, notes ...string) string {
	if len(notes) == 0 {
		return text
	}
	if text != "" {
		text = strings.TrimSuffix(text, "\n") + "\n\n"
	}
	return text + "[" + strings.Join(notes, " ") + "]"
}
