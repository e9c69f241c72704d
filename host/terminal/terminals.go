// Package terminal runs the user's own shell on a pty, one for each project. It is not confined.
package terminal

import (
	"sync"

	"github.com/skep-agent/skep/sdk/pb"
)

// Terminals are those of one host. The zero value has none.
type Terminals struct {
	mu     sync.Mutex
	byDir  map[string]*Terminal
	closed bool
}

// Start starts shell as a login shell in dir, and ends the terminal that was there.
func (ts *Terminals) Start(dir, shell string, env []string, size Size) (*Terminal, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.closed {
		return nil, pb.Setupf("Skep is closing.")
	}
	t, err := start(dir, shell, env, size)
	if err != nil {
		return nil, pb.Setupf("Can't start a terminal: %v.", err).WithFix("Check that $SHELL names your shell, and start Skep again.")
	}
	if old := ts.byDir[dir]; old != nil {
		old.close()
	}
	if ts.byDir == nil {
		ts.byDir = map[string]*Terminal{}
	}
	ts.byDir[dir] = t
	return t, nil
}

// In returns the terminal that was last started in dir, or nil.
func (ts *Terminals) In(dir string) *Terminal {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.byDir[dir]
}

// Running lists the folders whose shell is running.
func (ts *Terminals) Running() (dirs []string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for dir, t := range ts.byDir {
		if t.Running() {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// End ends the terminal in dir, if there is one.
func (ts *Terminals) End(dir string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t := ts.byDir[dir]; t != nil {
		t.close()
		delete(ts.byDir, dir)
	}
}

// Find returns the terminal with the id.
func (ts *Terminals) Find(id string) (*Terminal, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, t := range ts.byDir {
		if t.ID == id {
			return t, nil
		}
	}
	return nil, pb.BadRequestf("This shell has ended, as Skep or the terminal was restarted.")
}

// Close ends every terminal, and waits until its processes are gone.
func (ts *Terminals) Close() {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.closed = true
	var closing sync.WaitGroup
	for _, t := range ts.byDir {
		closing.Go(t.close)
	}
	closing.Wait()
}
