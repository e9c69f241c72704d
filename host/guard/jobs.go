package guard

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/skep-agent/skep/host/gateway"
	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/host/sandbox"
	"github.com/skep-agent/skep/sdk/pb"
)

// jobInterval is how often jobs are looked in on, and so how soon a revoke reaches one.
const jobInterval = 250 * time.Millisecond

// enter notes that a call that may change something has begun.
func (s *Session) enter(c *command) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.command = c
	s.stir()
}

// stir has the session minded from now on. It needs the mutex.
func (s *Session) stir() {
	if s.calls++; !s.active {
		s.active = true
		s.tasks.Go(s.mind)
	}
}

// leave notes its end, once all that it wrote has been looked at.
func (s *Session) leave(c *command) {
	s.mu.Lock()
	s.command = nil
	s.mu.Unlock()
	s.takeBack(func(g *pb.Grant) bool { return g.GetPermission().GetKind() == grant.Net && grant.Command(c.call) != "" })
	s.settle()
	c.questions.Wait()
}

// settle deals with what has been written: traps, which the watch reports itself, and git's config.
func (s *Session) settle() {
	watch, err := s.watch()
	if err != nil {
		return
	}
	watch.Check(s.ctx)
	copies, err := s.copies()
	if err != nil {
		return
	}
	if refused := copies.Apply(); refused != nil {
		text := fmt.Sprintf("This change to git's config was undone, since it could make git run a program outside the sandbox, or push elsewhere: %s.", strings.Join(refused, ", "))
		s.audit(s.id, pb.AuditAction_AUDIT_ACTION_DENIED, nil, text)
		s.tell(text + " The user can make it themselves.")
	}
}

func (s *Session) isActive() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.active
}

// nudge has running jobs held to the permissions of the moment, without waiting.
func (s *Session) nudge() {
	select {
	case s.nudged <- struct{}{}:
	default:
	}
}

// mind keeps commands and their jobs to what is granted, for as long as any runs.
func (s *Session) mind() {
	tick := time.NewTicker(jobInterval)
	defer tick.Stop()
	for seen := -1; ; {
		select {
		case <-s.ctx.Done():
			return
		case <-s.nudged:
		case <-tick.C:
		}
		s.mu.Lock()
		calls, idle := s.calls, s.command == nil && s.hooks == 0
		s.mu.Unlock()
		quiet := idle && calls == seen // No call has begun since the last look.
		seen = calls

		busy := false
		for _, t := range s.allTools() {
			if process := t.instance.Running(); process != nil && t.plugin.Permissions.Commands {
				if _, err := s.hold(s.ctx, t); err != nil {
					t.instance.Stop()
				}
				busy = busy || quiet && process.Busy()
			}
		}
		if !quiet {
			continue
		}
		s.settle()
		s.mu.Lock()
		s.active = busy || s.calls != calls
		done := !s.active
		s.mu.Unlock()
		if done {
			return
		}
	}
}

// Session returns the guard of a session that has run in this host, or nil.
func (g *Guard) Session(session *pb.Session) *Session {
	g.mu.Lock()
	defer g.mu.Unlock()
	if w := g.workspaces[session.Folder()]; w != nil {
		if s, ok := w.sessions.Load(session.GetId()); ok {
			return s.(*Session)
		}
	}
	return nil
}

// Forget ends a session's sandboxes and their jobs, as it is being deleted or is leaving its folder.
func (g *Guard) Forget(session *pb.Session) {
	if s := g.Session(session); s != nil {
		s.stop()
		s.settle() // A job may have written something at the last moment.
		s.sessions.Delete(s.id)
	}
}

// Ports lists what the session's commands listen on.
func (s *Session) Ports() (ports []int) {
	for _, t := range s.allTools() {
		if process := t.instance.Running(); process != nil && t.plugin.Permissions.Commands {
			ports = append(ports, process.Ports()...)
		}
	}
	return ports
}

// Preview opens a port of the sandbox on this machine's loopback, and returns its
// URL. It takes the same number if that is free, since dev servers tell pages theirs.
func (s *Session) Preview(port int) (string, error) {
	native, err := s.Native()
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.terms.UnconfinedShell || lacks(native, sandbox.Loopback) {
		return previewURL(port), nil // The server is on this machine's loopback already.
	}
	if url, open := s.previews[port]; open {
		return url, nil
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return "", err
		}
	}
	context.AfterFunc(s.ctx, func() { _ = listener.Close() })
	s.tasks.Go(func() {
		gateway.Forward(listener, func(ctx context.Context, outside net.Conn) {
			for _, t := range s.allTools() {
				if process := t.instance.Running(); process != nil && slices.Contains(process.Ports(), port) {
					if inside, err := process.DialPort(ctx, port); err == nil {
						gateway.Splice(ctx, outside, inside)
					}
					return
				}
			}
		})
	})
	s.previews[port] = previewURL(listener.Addr().(*net.TCPAddr).Port)
	return s.previews[port], nil
}

func previewURL(port int) string { return fmt.Sprintf("http://localhost:%d/", port) }
