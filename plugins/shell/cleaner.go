package shell

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skep-agent/skep/sdk/pb"
)

const (
	bell   = 0x07
	escape = 0x1b
)

// Where a cleaner is in the grammar of ECMA-48.
type state int

const (
	inText         state = iota
	afterEscape          // ESC
	inIntermediate       // ESC ( B
	inSequence           // ESC [ 1 ; 31 m
	inString             // ESC ] 0 ; title BEL
)

// A cleaner turns a terminal's bytes into valid UTF-8 without escape sequences,
// however the writes divide them.
type cleaner struct {
	emit    func(string)
	state   state
	pending []byte // between writes, the start of a character
}

func (c *cleaner) Write(data []byte) (int, error) {
	text := c.pending
	for _, b := range data {
		if (c.state == inText && b != escape) || c.step(b) {
			text = append(text, b)
		}
	}
	whole := len(text)
	for i := whole - 1; i >= max(len(text)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRune(text[i:]) {
				whole = i
			}
			break
		}
	}
	c.send(text[:whole])
	c.pending = slices.Delete(text, 0, whole)
	return len(data), nil
}

// flush ends the stream.
func (c *cleaner) flush() { c.send(c.pending) }

func (c *cleaner) send(text []byte) {
	if len(text) > 0 {
		c.emit(pb.ValidText(strings.ReplaceAll(string(text), "\x00", "␀")))
	}
}

// step moves through an escape sequence, and reports whether b is text after all.
// A line's end closes any sequence, so a stray ESC can't swallow the output.
func (c *cleaner) step(b byte) bool {
	switch {
	case b == escape:
		c.state = afterEscape
	case c.state == inString && b != '\n':
		if b == bell {
			c.state = inText
		}
	case b < ' ' || b > '~':
		c.state = inText
		return true
	case c.state == afterEscape && b == '[':
		c.state = inSequence
	case c.state == afterEscape && strings.IndexByte("]PX^_", b) >= 0:
		c.state = inString
	case c.state == inSequence && b < '@':
	case c.state != inSequence && b < '0':
		c.state = inIntermediate
	default:
		c.state = inText
	}
	return false
}
