package agent

import "strings"

const tailSize = 16 << 10

// A Tail is the end of a tool's output so far. The zero value is empty.
type Tail struct{ text []byte }

// Add appends text, and forgets the oldest.
func (t *Tail) Add(text string) {
	t.text = append(t.text, text[max(0, len(text)-tailSize):]...)
	if len(t.text) > 2*tailSize {
		t.text = append(t.text[:0], t.text[len(t.text)-tailSize:]...)
	}
}

func (t *Tail) String() string {
	return strings.ToValidUTF8(string(t.text[max(0, len(t.text)-tailSize):]), "")
}
