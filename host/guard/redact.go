package guard

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/sdk/pb"
)

// minSecret spares short values, which would be found in ordinary text.
const minSecret = 12

// redactor keeps a granted variable that a command prints as it is from the model and the log.
func redactor(grants []*pb.Grant) func(string) string {
	var pairs []string
	for _, g := range grants {
		name, value, _ := strings.Cut(g.GetPermission().GetTarget(), "=")
		if g.GetPermission().GetKind() == grant.Env && len(value) >= minSecret && !strings.HasPrefix(value, "/") {
			pairs = append(pairs, value, "[$"+name+"]")
		}
	}
	if pairs == nil {
		return func(text string) string { return text }
	}
	return strings.NewReplacer(pairs...).Replace
}

func (h *holding) redactor() func(string) string {
	return redactor(slices.Concat(h.grants, h.declared))
}

// redacted answers host calls once all that they have for the log or a model is redacted.
func redacted(answer plugin.Answer, redact func(string) string) plugin.Answer {
	return func(ctx context.Context, call *pb.HostCall) (*pb.HostReply, error) {
		switch kind := call.GetKind().(type) {
		case *pb.HostCall_Notice:
			kind.Notice = redact(kind.Notice)
		case *pb.HostCall_Status:
			kind.Status = redact(kind.Status)
		case *pb.HostCall_Model:
			kind.Model.System, kind.Model.Text = redact(kind.Model.GetSystem()), redact(kind.Model.GetText())
		case *pb.HostCall_Turn:
			kind.Turn.Speaker, kind.Turn.Text = redact(kind.Turn.GetSpeaker()), redact(kind.Turn.GetText())
		}
		return answer(ctx, call)
	}
}

func redactOutcome(outcome *pb.HookOutcome, redact func(string) string) {
	if outcome.Refusal = redact(outcome.GetRefusal()); outcome.Text != nil {
		outcome.Text = new(redact(outcome.GetText()))
	}
	for node, edit := range outcome.GetEdits() {
		outcome.Edits[node] = redact(edit)
	}
}

// bareSince returns the private files that a call held to h may have seen: one
// that is made or replaced has no cover for a moment. Any change to the facts counts.
func (s *Session) bareSince(h *holding) []string {
	watch, _ := s.watch() // h came from it.
	facts, err := watch.Facts(s.ctx)
	if err != nil || facts == h.facts {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(facts.Private), func(path string) bool {
		return slices.Contains(h.facts.Private, path) && h.Access(path) != policy.Hidden // It is granted.
	})
}

// withoutLinesOf takes the settings in the files out of text.
func withoutLinesOf(files []string) *strings.Replacer {
	var pairs []string
	for _, path := range files {
		for line := range strings.Lines(readPrivate(path)) {
			line = strings.TrimSpace(line)
			if _, value, _ := strings.Cut(line, "="); value != "" {
				pairs = append(pairs, line, "[a line of "+filepath.Base(path)+"]")
				if value = strings.Trim(value, `"' `); len(value) >= minSecret {
					pairs = append(pairs, value, "[a value in "+filepath.Base(path)+"]")
				}
			}
		}
	}
	return strings.NewReplacer(pairs...)
}

// readPrivate returns the start of a file, and nothing for a link or a pipe.
func readPrivate(path string) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return string(text)
}
