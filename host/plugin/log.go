package plugin

import (
	"bytes"
	"slices"
	"sync"
	"time"
)

// A Line is one entry of a plugin's log.
type Line struct {
	Time time.Time
	Text string
	// Printed says that the process wrote it to stderr. The rest are the host's words.
	Printed bool
}

// A log keeps this many lines, and this many bytes of each.
const (
	maxLines    = 200
	maxLineSize = 1000
)

// A recentLog is shared by a plugin's instances in one project, so that sessions add no memory.
type recentLog struct {
	mu    sync.Mutex
	lines []Line
}

type logKey struct{ plugin, project string }

// recentLog needs the mutex.
func (s *Supervisor) recentLog(spec Spec) *recentLog {
	key := logKey{spec.Plugin.Name, spec.Project}
	if s.logs[key] == nil {
		s.logs[key] = new(recentLog)
	}
	return s.logs[key]
}

// Recent returns the latest lines of a plugin's instances that serve the project, oldest first.
func (s *Supervisor) Recent(plugin, project string) (lines []Line) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, log := range s.logs {
		if key.plugin == plugin && serves(key.project, project) {
			log.mu.Lock()
			lines = append(lines, log.lines...)
			log.mu.Unlock()
		}
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return a.Time.Compare(b.Time) })
	return lines
}

func (l *recentLog) add(text string, printed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines[max(0, len(l.lines)+1-maxLines):], Line{time.Now(), text, printed})
}

// A lineWriter adds one stream's lines to a log.
type lineWriter struct {
	log  *recentLog
	line []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		text, ended := bytes.CutSuffix(piece, []byte("\n"))
		w.line = append(w.line, text[:min(len(text), maxLineSize-len(w.line))]...)
		if ended {
			w.log.add(string(w.line), true)
			w.line = w.line[:0]
		}
	}
	return len(p), nil
}
