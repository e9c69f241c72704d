package files

import (
	"iter"
	"slices"
	"strings"
)

const (
	// minLikeness is the share of trigrams in common below which a suggestion would mislead.
	minLikeness = 0.4
	maxNearest  = 4 << 10
)

// nearest returns the run of lines in content that is most like want, and the number of
// its first line. It returns no text if nothing is close. It takes one pass over content.
func nearest(content, want string) (int, string) {
	wanted, size := map[string]int{}, 0
	for line := range strings.Lines(want) {
		for trigram := range trigrams(line) {
			wanted[trigram]++
			size++
		}
	}
	lines := slices.Collect(strings.Lines(content))
	height := min(len(splitLines(want)), len(lines))

	// A window slides down the file. wanted holds what it still lacks, and goes negative for a surplus.
	var shared, total int
	count := func(line string, sign int) {
		for trigram := range trigrams(line) {
			total += sign
			if lack, ok := wanted[trigram]; ok {
				wanted[trigram] = lack - sign
				if max(lack, lack-sign) > 0 {
					shared += sign
				}
			}
		}
	}
	best, bestLikeness := -1, minLikeness
	for i, line := range lines {
		count(line, +1)
		if first := i + 1 - height; first >= 0 {
			if likeness := 2 * float64(shared) / float64(max(size+total, 1)); likeness > bestLikeness {
				best, bestLikeness = first, likeness
			}
			count(lines[first], -1)
		}
	}
	if best < 0 {
		return 0, ""
	}
	return best + 1, clip(strings.Join(lines[best:best+height], ""), maxNearest)
}

// trigrams yields each three bytes of a line. Indentation is left out, as it is often the mistake.
func trigrams(line string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for s := strings.TrimSpace(line); len(s) >= 3 && yield(s[:3]); {
			s = s[1:]
		}
	}
}
