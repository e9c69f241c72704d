package workspace

import (
	"path"
	"strings"
	"unicode"

	"github.com/skep-agent/skep/sdk/pb"
)

// authorship describes a file's changes, which lead from each of the origins to what it is now.
func (r *review) authorship(file string, own []change, origins []version) *pb.Authorship {
	const maxDuring = 60
	a, name := &pb.Authorship{Guessed: true}, wordsOf(path.Base(file))
	for _, c := range own {
		command := c.deed.GetCommand()
		if command == "" {
			a.Guessed = false
			continue
		}
		if r.commands[c.deed] == "" {
			r.commands[c.deed] = wordsOf(command)
		}
		a.During, a.Guessed = strings.TrimSpace(command), a.GetGuessed() && !strings.Contains(r.commands[c.deed], name)
	}
	line, _, _ := strings.Cut(a.GetDuring(), "\n")
	if line = strings.ToValidUTF8(line[:min(len(line), maxDuring)], ""); line != a.GetDuring() {
		a.During = line + "…"
	}
	for _, v := range origins {
		a.Origins = append(a.Origins, v.proto().GetId())
	}
	return a
}

// wordsOf puts a space on both sides of each thing that may be a file's name.
func wordsOf(text string) string {
	words := strings.FieldsFunc(text, func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("._-", c)
	})
	return " " + strings.Join(words, " ") + " "
}
