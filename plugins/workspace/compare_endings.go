package workspace

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// endings are git's settings for the ends of lines.
type endings struct {
	// auto has git convert every file of text, and crlf has a checkout write CRLF in those that it converts.
	auto, crlf bool
}

// endingsOf reads the list of git's config, in which the last value counts.
func endingsOf(config string) endings {
	auto, eol := "false", ""
	for setting := range strings.SplitSeq(config, "\x00") {
		switch key, value, valued := strings.Cut(strings.ToLower(setting), "\n"); {
		case key == "core.autocrlf" && !valued:
			auto = "true"
		case key == "core.autocrlf":
			auto = value
		case key == "core.eol":
			eol = value
		}
	}
	if slices.Contains([]string{"", "false", "no", "off", "0"}, auto) {
		return endings{crlf: eol == "crlf"}
	}
	return endings{auto: true, crlf: auto != "input"}
}

// withEndings returns HEAD's version. Where git stores LF for CRLF, it gets what most lines of the working file have.
func (r *review) withEndings(file string, state *pb.GitState, e *gitEntry, now version, config endings) version {
	text, eol := cmp.Or(e.attributes["text"], e.attributes["crlf"]), e.named("eol")
	if text == "unset" || text == "input" || eol == "lf" || e.headMode == modeLink || text == "" && eol == "" && !config.auto {
		return r.headVersion(state, e, now)
	}
	checkout := eol == "crlf" || config.crlf
	data, _ := r.working(file, now)
	lead := 2*bytes.Count(data, crlf) - bytes.Count(data, lf)
	state.Crlf = lead > 0 || lead == 0 && checkout
	// If git sees a change and that leaves none, it is the endings that have changed.
	if before := r.headVersion(state, e, now); before != now || e.staged {
		return before
	}
	state.Crlf = checkout
	return r.headVersion(state, e, now)
}
