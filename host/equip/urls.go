package equip

import (
	"slices"
	"strings"
	"unicode"
)

// maxURLs is how many of a message's count as typed. One with more is a paste.
const maxURLs = 20

// urlsIn returns the URLs in what the user typed, without the punctuation of the sentence around each.
func urlsIn(typed string) (urls []string) {
	ends := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("<>\"`“”，。、（）", r) }
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(typed, "](", " "), ends) {
		scheme, rest, _ := strings.Cut(word, "://")
		at := strings.LastIndex(scheme, "http")
		if at < 0 || rest == "" || scheme[at:] != "http" && scheme[at:] != "https" {
			continue
		}
		// A bracket that the URL itself opens is a part of it.
		for unopened := strings.Count(rest, ")") - strings.Count(rest, "("); ; unopened-- {
			if rest = strings.TrimRight(rest, ".,;:!?'*]"); unopened <= 0 || !strings.HasSuffix(rest, ")") {
				break
			}
			rest = rest[:len(rest)-1]
		}
		if url := scheme[at:] + "://" + rest; !slices.Contains(urls, url) {
			if urls = append(urls, url); len(urls) == maxURLs {
				break
			}
		}
	}
	return urls
}
