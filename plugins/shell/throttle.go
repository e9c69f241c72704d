package shell

import "time"

// maxLive is the output that is streamed in one second: more than anyone
// reads, and little enough that a runaway command can't swamp the window.
const maxLive = 256 << 10

// A throttle streams output to the user, and skips what comes too fast.
type throttle struct {
	show  func(string)
	since time.Time
	size  int
}

func (t *throttle) add(text string) {
	if now := time.Now(); now.Sub(t.since) >= time.Second {
		t.since, t.size = now, 0
	}
	if t.size > maxLive {
		return
	}
	t.show(text)
	if t.size += len(text); t.size > maxLive {
		t.show("\n[…]\n")
	}
}
