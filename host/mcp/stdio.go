package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/gateway"
	"github.com/skep-agent/skep/host/policy"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk/pb"
)

const (
	// stopGrace is how long a server has to exit by itself once its stdin has closed.
	stopGrace = 500 * time.Millisecond
	// holdInterval is how soon a revoke or a switch, from any host, reaches a running server.
	holdInterval = 2 * time.Second
)

// A process is one life of a stdio server. It lasts as long as the plugin's connection to it.
type process struct {
	launch      launch
	permissions policy.Permissions
	// bare are the private files that kept it from starting.
	bare     []string
	confined sandbox.Process

	ctx  context.Context // its end stops the server
	stop context.CancelFunc
	done chan struct{} // closed once exit is set
	exit error

	mu     sync.Mutex
	stderr agent.Tail
}

// serveStdio starts the server, and joins it to the plugin's connection.
func (l *link) serveStdio(w http.ResponseWriter, r *http.Request) (err error) {
	l.mu.Lock()
	old := l.process
	l.process = nil
	l.mu.Unlock()
	if old != nil {
		old.stop()
		<-old.done
	}
	p := &process{done: make(chan struct{})}
	if !l.all.spawn(func(context.Context) { <-p.done }) {
		return errors.New("the host is closing")
	}
	p.ctx, p.stop = context.WithCancel(l.all.ctx)
	defer p.stop()
	stdin, err := l.start(r.Context(), p)
	l.mu.Lock()
	l.process = p
	console := l.instance.Console(p.ctx)
	l.mu.Unlock()
	if err != nil {
		close(p.done)
		return err
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		conn, _ = net.Pipe()
		p.stop()
	}
	// The plugin learns of the end only once its cause is known.
	defer conn.Close()
	defer close(p.done)
	defer l.setConnected(false)
	context.AfterFunc(p.ctx, func() {
		_, _ = stdin.Close(), conn.SetDeadline(time.Now())
		time.AfterFunc(stopGrace, p.confined.Kill)
	})
	_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: stdio\r\n\r\n")
	p.exit = l.carry(p, conn, stdin, console)
	return nil
}

func (l *link) start(ctx context.Context, p *process) (stdin *os.File, err error) {
	if p.launch, err = l.plan(l.filled); err != nil {
		return nil, err
	}
	c, bare, err := l.confine(ctx, p.launch)
	if p.permissions, p.bare = c.Permissions, bare; bare != nil {
		err = pb.Setupf("The MCP server %s can't start: %s can't hide %s.", l.Name, c.Runner.Name(), strings.Join(bare, ", "))
	}
	if err == nil {
		err = l.enters(p.launch, c.Permissions)
	}
	if err = errors.Join(err, os.MkdirAll(p.launch.Own, 0o700)); err != nil {
		return nil, err
	}
	theirs, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	if p.confined, err = c.Runner.Start(sandbox.Spec{
		Permissions: c.Permissions, Command: p.launch.command, Env: func(string) []string { return nil }, CommandEnv: p.launch.env, Stdin: theirs,
		State: l.state(), Caches: filepath.Join(l.state(), "caches"), Network: gateway.Proxy{Gateway: l.all.Guard.Gateway, Rules: l},
	}); err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	return stdin, nil
}

// carry moves the server's streams until it has ended, and returns how it did.
func (l *link) carry(p *process, conn net.Conn, stdin, console io.Writer) error {
	// Reading goes on while a write waits, so that a server that doesn't read can't hide the plugin's end.
	pieces := make(chan []byte, 4096)
	go func() {
		defer close(pieces)
		defer p.stop()
		for piece := make([]byte, 32<<10); ; {
			n, err := conn.Read(piece)
			if err != nil || len(pieces) == cap(pieces) {
				return
			}
			pieces <- append([]byte(nil), piece[:n]...)
		}
	}()
	go func() {
		for piece := range pieces {
			_, _ = stdin.Write(piece) // Its end shows on stdout.
		}
	}()
	var work sync.WaitGroup
	defer work.Wait()
	defer p.stop()
	work.Go(func() { l.mind(p) })
	logged := make(chan struct{})
	go func() {
		defer close(logged)
		_, _ = io.Copy(writerFunc(func(text string) {
			text = l.redact(text)
			p.mu.Lock()
			p.stderr.Add(text)
			p.mu.Unlock()
			_, _ = io.WriteString(console, text)
		}), p.confined.Stderr())
	}()
	_, _ = io.Copy(conn, p.confined.Stdout())
	_, _ = io.Copy(io.Discard, p.confined.Stdout())
	<-logged
	err := p.confined.Wait()
	if p.ctx.Err() != nil {
		return context.Canceled
	}
	return err
}

type writerFunc func(string)

func (f writerFunc) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

// mind stops the server once it is no longer wanted, or holds more than it may.
func (l *link) mind(p *process) {
	for tick := time.Tick(holdInterval); ; {
		select {
		case <-p.ctx.Done():
			return
		case <-tick:
		}
		if l.still(p.ctx) != nil || !l.holds(p.ctx, p) {
			p.stop()
		}
	}
}

// holds brings a running process to the permissions of the moment, and reports whether that could be done.
func (l *link) holds(ctx context.Context, p *process) bool {
	c, bare, err := l.confine(ctx, p.launch)
	return ctx.Err() != nil || err == nil && bare == nil && p.confined.Update(c.Permissions)
}

// hold stops the server if its files can't be brought up to date. Its next use starts it again.
func (l *link) hold(ctx context.Context) {
	l.mu.Lock()
	p := l.process
	l.mu.Unlock()
	if p != nil && p.confined != nil && p.ctx.Err() == nil && !l.holds(ctx, p) {
		l.halt()
	}
}

// lastWords returns the end of what the latest process has written to stderr.
func (l *link) lastWords() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.process.lastWords()
}

func (p *process) lastWords() string {
	if p == nil {
		return ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return pb.ValidText(strings.TrimSpace(p.stderr.String()))
}

// maxLastWords is how many tokens of stderr go into a failure.
const maxLastWords = 250

// end finishes a sentence about a process that has ended by itself. For any other it is empty.
func (p *process) end() string {
	if p == nil || p.confined == nil {
		return ""
	}
	select {
	case <-p.done:
	default:
		return ""
	}
	text := "exited."
	if exit, ok := errors.AsType[*exec.ExitError](p.exit); ok {
		text = fmt.Sprintf("exited with status %d.", exit.ExitCode())
	} else if errors.Is(p.exit, context.Canceled) {
		return ""
	} else if p.exit != nil {
		text = "ended: " + pb.AsError(p.exit).Advice()
	}
	return text + said(p.lastWords())
}

func said(words string) string {
	if words == "" {
		return ""
	}
	return " It said:\n" + pb.Shorten(words, maxLastWords, "\n[…]\n")
}
