package store

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/skep-agent/skep/sdk/pb"
)

// said returns the text that a node can be found by.
func said(node *pb.Node) string {
	texts := []string{
		node.GetMessage().GetTyped(), node.GetMessage().Text(), node.GetMessage().Result().GetText(),
		node.GetCompaction().GetCut().GetSummary(), node.GetBranchSummary().GetSummary(), node.GetPin(), node.GetSaid(),
		node.GetPluginNotice().GetText(), node.GetRevision().GetText(), node.GetTurn().GetText(),
	}
	if call := node.GetSlash(); call != nil {
		texts = append(texts, call.Typed())
	}
	for call := range node.CallsAsMade() {
		texts = append(texts, call.GetName(), CallText(call))
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}

// unspaced are the scripts that put no space between words. Each of their letters counts as one.
var unspaced = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

// words yields where each word of a text starts, and the word without its case and accents.
func words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, alone := -1, false
		for i, r := range text {
			wide := r >= utf8.RuneSelf
			if wide && start >= 0 && unicode.IsMark(r) {
				continue
			}
			letter := unicode.IsLetter(r) || unicode.IsNumber(r)
			single := wide && letter && unicode.In(r, unspaced...)
			if start >= 0 && (!letter || single || alone) {
				if !yield(start, plain(text[start:i])) {
					return
				}
				start = -1
			}
			if letter && start < 0 {
				start, alone = i, single
			}
		}
		if start >= 0 {
			yield(start, plain(text[start:]))
		}
	}
}

// plain also drops the punctuation that decomposing can give, so a word is never FTS5's syntax.
func plain(word string) string {
	return strings.Map(func(r rune) rune {
		if accent := r >= 0x300 && r < 0x370; accent || r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKD.String(word))
}

// spaced returns a text's words with a space between each two.
func spaced(text string) string {
	var all strings.Builder
	for _, word := range words(text) {
		all.WriteString(word)
		all.WriteByte(' ')
	}
	return strings.TrimSpace(all.String())
}

// phrases splits a query at its spaces. The words of each piece, such as a path, must be found in a row.
func phrases(query string) (all []string) {
	for piece := range strings.FieldsSeq(query) {
		if phrase := spaced(piece); phrase != "" {
			all = append(all, phrase)
		}
	}
	return all
}

// Excerpt returns what a search would show of a text, and false if the search wouldn't find it.
func Excerpt(text, query string) (string, bool) {
	wanted, all := phrases(query), " "+spaced(text)
	if wanted == nil || slices.ContainsFunc(wanted, func(phrase string) bool { return !strings.Contains(all, " "+phrase) }) {
		return "", false
	}
	return snippet(text, wanted[0]), true
}

// snippet returns one line of a text, from a little before a phrase.
func snippet(text, phrase string) string {
	const before, length = 40, 200
	want := strings.Split(phrase, " ")
	var seen []string
	var starts []int
	from := 0
	for start, word := range words(text) {
		seen, starts = append(seen, word), append(starts, start)
		if len(seen) < len(want) {
			continue
		}
		if strings.HasPrefix(word, want[len(want)-1]) && slices.Equal(seen[:len(want)-1], want[:len(want)-1]) {
			from = max(starts[0]-before, 0)
			break
		}
		seen, starts = seen[1:], starts[1:]
	}
	to := min(from+length, len(text))
	line := strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text[from:to], ""), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
	if from > 0 {
		line = "…" + line
	}
	if to < len(text) {
		line += "…"
	}
	return line
}

// CallText returns the values of a call's arguments, in order and without JSON's escapes.
func CallText(call *pb.ToolCall) string {
	if !json.Valid([]byte(call.GetArguments())) {
		return call.GetArguments()
	}
	var values []string
	decoder := json.NewDecoder(strings.NewReader(call.GetArguments()))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		rest := strings.TrimSpace(call.GetArguments()[decoder.InputOffset():])
		if _, bracket := token.(json.Delim); !bracket && !strings.HasPrefix(rest, ":") {
			values = append(values, fmt.Sprint(token))
		}
	}
	return strings.Join(values, " ")
}
