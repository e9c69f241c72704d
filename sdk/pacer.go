package sdk

import (
	"sync"
	"time"
)

const (
	// paceDelay is half a frame: no one sees the wait, and a fast stream
	// costs a hundred messages a second instead of one for each token.
	paceDelay = 8 * time.Millisecond
	// paceLimit bounds what is held back. Past it the writer waits for the host.
	paceLimit = 256 << 10
)

// A pacer gathers a stream's small pieces into fewer messages.
// Until it is started, and once it is stopped, it drops them.
type pacer struct {
	mu      sync.Mutex
	send    func()
	timer   *time.Timer // nil when nothing is pending
	pending int
}

func (p *pacer) start(send func()) { p.send = send }

// add calls keep, which holds on to a piece of the given size, and sees that send follows.
func (p *pacer) add(size int, keep func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.send == nil {
		return
	}
	keep()
	if p.timer == nil {
		p.timer = time.AfterFunc(paceDelay, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.flush()
		})
	}
	if p.pending += size; p.pending >= paceLimit {
		p.flush()
	}
}

func (p *pacer) flush() {
	if p.timer == nil {
		return
	}
	p.timer.Stop()
	p.timer, p.pending = nil, 0
	if p.send != nil {
		p.send()
	}
}

// stop leaves what is pending to the caller.
func (p *pacer) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.send = nil
	p.flush()
}
