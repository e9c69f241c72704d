package machine

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

// settings is a kind of settings file.
type settings struct {
	format format
	// keys are patterns of those that hold no secret, with a slash between levels.
	keys string
	// places maps a key to the place that it moves.
	places map[string]string
	// sought says that the tool also looks in the folders above a project, and fails on a file that it can't read.
	sought bool
}

// A format writes a file again, with each value as edit returns it. It drops comments, and what it can't parse.
type format interface {
	rewrite(text string, edit editor) (string, bool)
}

// An editor returns the value to keep for a key, if any.
type editor func(key, value string) (string, bool)

// filter returns the text less its secrets, and whether that is all of it. It adds the places that are moved to told.
func (k settings) filter(text string, told map[string]string) (kept string, whole bool) {
	allowed, unchanged := strings.Fields(fold(k.keys)), true
	kept, parsed := k.format.rewrite(text, func(key, value string) (string, bool) {
		for name, place := range k.places {
			if fold(name) == fold(key) {
				told[place] = strings.Replace(unquote(value), "${HOME}", "~", 1)
			}
		}
		safe := redact(value)
		ok := redact(key) == key && (matches(fold(key), allowed) || reference.MatchString(unquote(value)))
		unchanged = unchanged && ok && safe == value
		return safe, ok
	})
	return kept, parsed && unchanged
}

func (k settings) harmless(text string) bool {
	_, whole := k.filter(text, map[string]string{})
	return whole && !strings.ContainsAny(text, "#;") // A comment may be an old token.
}

// fold makes one key of spellings such as store-dir and storeDir.
func fold(key string) string { return strings.ToLower(spelling.Replace(key)) }

func unquote(text string) string { return strings.Trim(text, `"'`) }

var (
	spelling = strings.NewReplacer("-", "", "_", "", "[]", "", `"`, "", "'", "")
	// reference is a value that only names a variable, which the user can grant.
	reference = regexp.MustCompile(`^\$\{\w+\??\}$`)
	// login is a URL's user and password. The password may have a bare slash, and GOPROXY needs no scheme.
	login     = regexp.MustCompile(`(://)(?:[^/\s,|]*|[^/\s:,|]*:\d*[^\d/\s]\S*)@|(^|[,|])[\w.%-]+:[^/\s]+@`)
	openLogin = regexp.MustCompile(`^://(git|([\w.-]+:|\$\{\w+\}:)?\$\{\w+\})@$`)
	// urlToken is a URL's query, or a conda token in its path.
	urlToken = regexp.MustCompile(`(://[^\s?]*?)(?:\?[^\s,|"']*|/t/[^/\s]+)`)
)

// redact takes the credentials out of any URLs. The rest stays, so that a
// tool is refused by its private registry instead of turning to a public one.
func redact(value string) string {
	value = login.ReplaceAllStringFunc(value, func(match string) string {
		if openLogin.MatchString(match) {
			return match
		}
		return login.ReplaceAllString(match, "$1$2")
	})
	return urlToken.ReplaceAllString(value, "$1")
}

// lines is a format with a key and a value to a line, perhaps in [sections].
type lines struct {
	// between has the characters that can end a key.
	between string
	// folded values go on over indented lines.
	folded bool
}

var (
	comment = regexp.MustCompile(`(^|\s)[#;].*`)
	section = regexp.MustCompile(`^\[[\w:-]+\]$`)
)

func (f lines) rewrite(text string, edit editor) (string, bool) {
	var out strings.Builder
	key, depth, parsed := "", 0, true
	for raw := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line := strings.TrimSpace(comment.ReplaceAllString(raw, ""))
		indent, end := len(raw)-len(strings.TrimLeft(raw, " \t")), strings.IndexAny(line, f.between)
		start, value := "", ""
		switch {
		case line == "":
			continue
		case f.folded && key != "" && indent > depth:
			start, value = "\t", line
		case section.MatchString(line):
			key = ""
			out.WriteString(line + "\n")
			continue
		case end > 0:
			key, depth = strings.TrimSpace(line[:end]), indent
			start, value = key+f.between[:1], strings.TrimSpace(line[end+1:])
		default:
			parsed = false
			continue
		}
		if value, ok := edit(key, value); ok {
			out.WriteString(start + value + "\n")
		}
	}
	return out.String(), parsed
}

// A tree is a format of nested tables.
type tree struct {
	decode func([]byte, any) error
	encode func(any) ([]byte, error)
}

var (
	tomlFormat = tree{toml.Unmarshal, toml.Marshal}
	yamlFormat = tree{yaml.Unmarshal, yaml.Marshal}
)

func (f tree) rewrite(text string, edit editor) (string, bool) {
	var table map[string]any
	if f.decode([]byte(text), &table) != nil {
		return "", false
	}
	if prune(table, "", edit) == nil {
		return "", true
	}
	data, err := f.encode(table)
	return string(data), err == nil
}

// prune edits node in place, and returns nil if nothing of it is kept.
func prune(node any, key string, edit editor) any {
	switch node := node.(type) {
	case map[string]any:
		for name, child := range node {
			// A name may be a registry's URL, whose slashes are no levels.
			level := strings.ReplaceAll(name, "/", "|")
			if redact(name) != name {
				level = name
			}
			if node[name] = prune(child, strings.TrimPrefix(key+"/"+level, "/"), edit); node[name] == nil {
				delete(node, name)
			}
		}
		if len(node) > 0 {
			return node
		}
	case []any:
		for i, child := range node {
			node[i] = prune(child, key, edit)
		}
		if node = slices.DeleteFunc(node, func(child any) bool { return child == nil }); len(node) > 0 {
			return node
		}
	case string:
		if value, ok := edit(key, node); ok {
			return value
		}
	case bool, int, int64, float64, time.Time, toml.LocalDate:
		if _, ok := edit(key, ""); ok {
			return node
		}
	}
	return nil
}
