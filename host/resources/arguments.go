package resources

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/skep-agent/skep/sdk/pb"
)

// maxFilled bounds a template with its arguments, each of which may go in many times.
const maxFilled = 16 << 20

// The groups are: backslashes; Claude Code's index; a bare name; a name in braces, and its default; a slice's start, and its length.
var placeholder = pattern(`(\\*)\$(?:ARGUMENTS\[(\d+)\]|(\d+|@|ARGUMENTS\b)|\{(\d+|@|ARGUMENTS)(:-[^}]*)?\}|\{@:(\d+)(?::(\d+))?\})`)

// countsFromZero tells a command for today's Claude Code, where $0 is the first argument, from an older one, where $1 is.
var countsFromZero = pattern(`(?:^|[^\\])\$(?:0|ARGUMENTS\[\d)`)

// A filling is a request, on its way into a template.
type filling struct {
	request string
	args    []string
	first   int // the number of the first argument
	// reach has, for each argument, the end of the longest run that was used from there.
	reach []int
}

// fill puts the request's arguments into a template, in one pass. Those that it has no place for go at the end.
func fill(template, request string, forClaude bool) (string, error) {
	f := filling{request: request, args: Split(request), first: 1}
	if f.reach = make([]int, len(f.args)); forClaude && countsFromZero().MatchString(template) {
		f.first = 0
	}
	size := 0
	filled := placeholder().ReplaceAllStringFunc(template, func(written string) string {
		if size > maxFilled {
			return ""
		}
		text := f.replace(placeholder().FindStringSubmatch(written))
		size += len(text)
		return text
	})
	if size > maxFilled {
		return "", pb.Errorf(pb.ErrorKind_ERROR_KIND_BAD_REQUEST, "With these arguments the template has more than %d MiB.", maxFilled>>20).
			WithFix("Put the text in a file, and name that.")
	}
	used := 0
	for i := 0; i <= used && i < len(f.args); i++ {
		used = max(used, f.reach[i])
	}
	switch {
	case used == len(f.args):
		return filled, nil
	case used == 0 || slices.Max(f.reach) > used:
		return filled + "\n\n" + request, nil
	}
	return filled + "\n\n" + strings.Join(f.args[used:], " "), nil
}

// replace returns what goes in place of a placeholder, given its groups.
func (f *filling) replace(m []string) string {
	written, backslashes, index, name, usual, start, length := m[0], m[1], m[2], cmp.Or(m[3], m[4]), m[5], m[6], m[7]
	if backslashes == `\` {
		return written[1:]
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // One that overflows is the largest.
		return n
	}
	from, count, all := number(name)-f.first, 1, name == "@" || name == "ARGUMENTS"
	switch {
	case all:
		from, count = 0, len(f.args)
	case index != "":
		from = number(index)
	case start != "":
		from, count = max(number(start), 1)-1, number(cmp.Or(length, strconv.Itoa(len(f.args))))
	}
	value := ""
	switch {
	case from >= 0 && from < len(f.args):
		end := from + min(count, len(f.args)-from)
		f.reach[from], value = max(f.reach[from], end), f.request
		if !all {
			value = strings.Join(f.args[from:end], " ")
		}
	case usual == "" && name != "ARGUMENTS":
		return written // It may be a price, or part of a script.
	}
	return backslashes + cmp.Or(value, strings.TrimPrefix(usual, ":-"))
}

// Split reads arguments. A quote counts only at the start of one, and only if it is closed.
func Split(text string) (args []string) {
	unclosed := map[byte]bool{}
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimLeftFunc(text, unicode.IsSpace) {
		quoted := ""
		if quote := text[0]; (quote == '"' || quote == '\'') && !unclosed[quote] {
			end := 1
			for end < len(text) && (text[end] != quote || text[end-1] == '\\') {
				end++
			}
			if unclosed[quote] = end == len(text); end < len(text) {
				quoted, text = strings.ReplaceAll(text[1:end], `\`+text[:1], text[:1]), text[end+1:]
			}
		}
		end := strings.IndexFunc(text, unicode.IsSpace)
		if end < 0 {
			end = len(text)
		}
		args, text = append(args, quoted+text[:end]), text[end:]
	}
	return args
}
