package scripted

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"time"
)

type object = map[string]any

func marshal(value any) string {
	text, _ := json.Marshal(value) // It is given only what can be encoded.
	return string(text)
}

// A stream is a reply on its way out, as the answer to exchange n.
type stream struct {
	Reply
	w       http.ResponseWriter
	r       *http.Request
	api     api
	n       int
	context digest
	usage   Usage

	began   time.Time
	pending bytes.Buffer
	events  int
	// output has the finished blocks or items, for the APIs that number or repeat them.
	output []object
}

// run sends the reply, and calls done just before its last write.
// Events with no pause between them go in one write, so no client waits on their encoding.
func (s *stream) run(done func()) {
	s.w.Header().Set("Content-Type", "text/event-stream")
	s.began = time.Now()
	s.api.begin(s)
	if s.Hang || s.Drop {
		s.flush()
		if s.Hang {
			<-s.r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}
	s.usage.Output = s.events
	for range words(s.Thinking) {
		s.usage.Reasoning++
	}
	if !s.Cut {
		s.api.end(s)
	}
	done()
	_, _ = s.pending.WriteTo(s.w)
}

func (s *stream) flush() {
	_, _ = s.pending.WriteTo(s.w)
	_ = http.NewResponseController(s.w).Flush()
}

// send adds an event, which is named for its type if it has one.
func (s *stream) send(event object) {
	if s.DelayMs > 0 && s.r.Context().Err() == nil {
		s.flush()
		time.Sleep(time.Duration(s.DelayMs) * time.Millisecond)
	}
	if s.Rate > 0 && s.r.Context().Err() == nil {
		s.flush()
		time.Sleep(time.Until(s.began.Add(time.Duration(s.events) * time.Second / time.Duration(s.Rate))))
	}
	if name, ok := event["type"]; ok {
		fmt.Fprintf(&s.pending, "event: %s\n", name)
	}
	data, _ := json.Marshal(event)
	fmt.Fprintf(&s.pending, "data: %s\n\n", data)
	s.events++
}

func (s *stream) thinks() bool { return s.Thinking != "" || s.Hidden }

// broken returns the body of the error that ends the stream, if one does.
func (s *stream) broken() object {
	if s.Fail == "" || s.Fail == Refused {
		return nil
	}
	_, body := s.api.word(fault{kind: s.Fail})
	return body
}

// reason picks among an API's words for why a reply ended.
func (s *stream) reason(done, calls, length, refused string) string {
	switch {
	case s.Fail == Refused:
		return refused
	case s.Finish == "length":
		return length
	case len(s.Calls) > 0:
		return cmp.Or(s.Finish, calls)
	}
	return cmp.Or(s.Finish, done)
}

func (s *stream) callID(prefix string, i int) string {
	return cmp.Or(s.Calls[i].ID, fmt.Sprintf("%s_%d_%d", prefix, s.n, i))
}

func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.SplitAfterSeq(text, " ") {
			if word != "" && !yield(word) {
				return
			}
		}
	}
}

// halves returns the text of the arguments, in the two pieces that are streamed.
func (c Call) halves() (first, second string) {
	args := string(c.Args)
	_ = json.Unmarshal(c.Args, &args) // Only a JSON string changes it.
	runes := []rune(args)
	return string(runes[:len(runes)/2]), string(runes[len(runes)/2:])
}
