package plugin

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
)

// A console takes all that one process prints. go-plugin is shown only the handshake, since
// it would log without limit, and it panics on some JSON and on a certificate that it didn't ask for.
type console struct {
	ctx     context.Context
	recent  *recentLog
	file    hclog.Logger
	printed atomic.Int64
}

// maxLogged is how much of a process's output goes to Skep's log. Past that, it is read at 1 MB a second.
const maxLogged = 1 << 20

func (c *console) stream() io.Writer { return io.MultiWriter(&lineWriter{log: c.recent}, c) }

func (c *console) Write(p []byte) (int, error) {
	total := c.printed.Add(int64(len(p)))
	if total <= maxLogged {
		c.file.Debug(string(bytes.TrimSpace(p)))
		return len(p), nil
	}
	if total-int64(len(p)) <= maxLogged {
		c.file.Warn("it has printed too much, so the rest is left out")
	}
	select {
	case <-time.After(time.Duration(len(p)) * time.Microsecond):
	case <-c.ctx.Done():
	}
	return len(p), nil
}

// stdout returns the first line, less any fields after the protocol's. Like stderr's, its reader ends when the stream does.
func (c *console) stdout(r io.Reader) io.ReadCloser {
	return piped(func(w io.Writer) {
		lines := bufio.NewReader(r)
		first, _ := lines.ReadSlice('\n')
		if fields := bytes.Split(bytes.TrimSuffix(first, []byte("\n")), []byte("|")); len(first) > 0 {
			_, _ = w.Write(append(bytes.Join(fields[:min(len(fields), 5)], []byte("|")), '\n'))
		}
		_, _ = io.Copy(c.stream(), lines)
	})
}

func (c *console) stderr(r io.Reader, also io.Writer) io.ReadCloser {
	return piped(func(io.Writer) { _, _ = io.Copy(io.MultiWriter(also, c.stream()), r) })
}

func piped(fill func(io.Writer)) io.ReadCloser {
	r, w := io.Pipe()
	go func() {
		defer w.Close()
		fill(w)
	}()
	return r
}
