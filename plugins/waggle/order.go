package waggle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The manifest has the usual settings, and with them the presets that come with Skep.
type settings struct {
	// Partner is the second model of each preset that names none.
	Partner string            `json:"partner"`
	Presets map[string]preset `json:"presets"`
}

type preset struct {
	Description string `json:"description"`
	Turns       int    `json:"turns"`
	First       side   `json:"first"`
	Second      side   `json:"second"`
}

type side struct {
	Name     string `json:"name"`
	Role     string `json:"role"`
	Model    string `json:"model"`
	ReadOnly bool   `json:"readOnly"`
}

const minTurns, usualTurns, maxTurns = 2, 6, 50

// An order is what the user typed: PRESET [--with MODEL] [--turns N] [--] TASK.
type order struct {
	preset
	with, task string
}

func (s settings) parse(arguments string) (*order, error) {
	name, rest := word(arguments)
	p, ok := s.Presets[name]
	if !ok {
		return nil, fmt.Errorf("write /waggle PRESET TASK, where PRESET is one of %s", strings.Join(slices.Sorted(maps.Keys(s.Presets)), ", "))
	}
	p.Turns, p.First.Name, p.Second.Name = cmp.Or(p.Turns, usualTurns), cmp.Or(p.First.Name, "First speaker"), cmp.Or(p.Second.Name, "Second speaker")
	o := &order{preset: p}
	for {
		option, after := word(rest)
		option, value, joined := strings.Cut(option, "=")
		if option == "--" {
			rest = after
		}
		if option == "--" || !strings.HasPrefix(option, "--") {
			break
		}
		if option != "--with" && option != "--turns" {
			return nil, fmt.Errorf("%.40s is not an option: there are --with and --turns. Put -- before a task that starts so", option)
		}
		if rest = after; !joined {
			value, rest = word(after)
		}
		if option == "--with" {
			o.with = value
		} else {
			o.Turns, _ = strconv.Atoi(value) // Zero is refused below.
		}
	}
	switch o.task = rest; {
	case strings.TrimSpace(p.First.Role) == "" || strings.TrimSpace(p.Second.Role) == "":
		return nil, fmt.Errorf(`the preset %s needs a "role" in both "first" and "second"`, name)
	case o.Turns < minTurns || o.Turns > maxTurns:
		return nil, fmt.Errorf("the limit on turns must be a whole number from %d to %d", minTurns, maxTurns)
	case o.task == "":
		return nil, fmt.Errorf("write the task after /waggle %s", name)
	}
	return o, nil
}

// word splits off a text's first word, and leaves the rest as it was typed.
func word(text string) (first, rest string) {
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[:end], strings.TrimSpace(text[end:])
}
