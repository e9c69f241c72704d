package shell

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
)

const (
	// The model gets more of the end, where failures and totals are.
	headSize = 10 << 10
	tailSize = 40 << 10
	// A cut moves this far to fall between lines.
	lineReach = 1 << 10

	// The sandbox's /tmp may be held in memory.
	maxLog  = 64 << 20
	maxLogs = 8
)

// A capture keeps the start and end of a command's output, and logs it to a file once that isn't all.
type capture struct {
	logs *logs
	size int64
	head []byte // nil until the output is too long
	tail []byte // until then, all of it

	log    *os.File
	logErr error
}

func (c *capture) add(text string) {
	logged := c.size
	c.size += int64(len(text))
	c.tail = append(c.tail, text...)
	if c.size <= headSize+tailSize {
		return
	}
	if c.head == nil {
		c.head = bytes.Clone(c.tail[:headSize])
		c.log, c.logErr = c.logs.create()
		logged, text = 0, string(c.tail)
	}
	if c.logErr == nil && logged < maxLog {
		_, c.logErr = c.log.WriteString(text[:min(int64(len(text)), maxLog-logged)])
	}
	c.tail = append(c.tail[:0], c.tail[len(c.tail)-tailSize:]...)
}

// finish closes the log, and returns the output as the model sees it.
func (c *capture) finish() string {
	if c.head == nil {
		return string(c.tail)
	}
	// The text was valid, so only a character that a cut has split is dropped.
	head, tail := strings.ToValidUTF8(string(c.head), ""), strings.ToValidUTF8(string(c.tail), "")
	if i := strings.LastIndexByte(head, '\n'); i >= len(head)-lineReach {
		head = head[:i+1]
	}
	if i := strings.IndexByte(tail, '\n'); i < lineReach {
		tail = tail[i+1:]
	}
	omitted := c.size - int64(len(head)+len(tail))
	return fmt.Sprintf("%s\n[%d bytes left out. %s]\n%s", strings.TrimSuffix(head, "\n"), omitted, c.closeLog(), tail)
}

func (c *capture) closeLog() string {
	if c.log != nil {
		c.logErr = cmp.Or(c.logErr, c.log.Close())
	}
	switch {
	case c.logErr != nil:
		return fmt.Sprintf("They could not be saved: %v.", c.logErr)
	case c.size > maxLog:
		return fmt.Sprintf("The first %d MB are in %s, which only bash can read.", maxLog>>20, c.log.Name())
	}
	return fmt.Sprintf("The whole output is in %s, which only bash can read.", c.log.Name())
}

// logs are the files of long output. Only the latest maxLogs are kept.
type logs struct {
	mu    sync.Mutex
	paths []string
}

func (l *logs) create() (*os.File, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.paths) == maxLogs {
		os.Remove(l.paths[0])
		l.paths = l.paths[1:]
	}
	file, err := os.CreateTemp("", "bash-*.log")
	if err == nil {
		l.paths = append(l.paths, file.Name())
	}
	return file, err
}
