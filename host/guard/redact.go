package guard

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/skep-agent/skep/host/grant"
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

// withoutLinesOf takes the settings in the files out of text. It is for a private file that was made or
// replaced during a call: the call could read that until its cover was on.
func withoutLinesOf(files []string, text string) string {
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
	return strings.NewReplacer(pairs...).Replace(text)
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
