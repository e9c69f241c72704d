package main

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/wailsapp/wails/v2/pkg/runtime"
)

// insistWithin is how soon a second try closes the window unasked, since the page that asks may have hung.
const insistWithin = 10 * time.Second

// closing keeps a click from ending runs unasked.
type closing struct {
	sure atomic.Bool
	// asked is in Unix seconds.
	asked atomic.Int64
}

// Quit closes the window, whatever is running.
func (b *Bridge) Quit() {
	<-b.started
	b.closing.sure.Store(true)
	runtime.Quit(b.window)
}

// quitOnSignal lets the system close the window, as at a logout, with no question.
func (b *Bridge) quitOnSignal() {
	signals, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	<-signals.Done()
	if b.closing.sure.Store(true); b.running() > 0 { // Otherwise Wails's own handler gets through.
		b.Quit()
	}
}

// holdsOpen reports whether the window must stay, for the page to ask first.
func (b *Bridge) holdsOpen(window context.Context) bool {
	runs, now := b.running(), time.Now()
	if runs == 0 || b.closing.sure.Load() || now.Sub(time.Unix(b.closing.asked.Swap(now.Unix()), 0)) < insistWithin {
		return false
	}
	runtime.EventsEmit(window, "closing", runs)
	return true
}

func (b *Bridge) running() int {
	if h, err := b.open(); err == nil {
		return h.API.Sessions.Running()
	}
	return 0
}
