// Package output cuts a tool's long text to its start and its end, and saves the whole.
package output

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"strings"
)

const (
	// MaxText is the longest text that the model sees whole. It leaves room for notes after a tool's own 50 KB page.
	MaxText = 56 << 10
	// The model gets more of the end, where failures and totals are.
	headSize, tailSize = 10 << 10, 30 << 10
	// A cut moves this far to fall between lines.
	lineReach = 1 << 10
)

// A Text is one result's text, as it comes.
type Text struct {
	// Folder is where it is saved if it is long, and Limit how many bytes of it.
	Folder Folder
	Limit  int64
	// Unnamed keeps the file's name from the model.
	Unnamed bool

	size int64
	head []byte // nil until the text is too long
	tail []byte // until then, all of it

	file *os.File
	err  error
}

// Add appends a piece, which is whole UTF-8.
func (t *Text) Add(piece string) {
	saved := t.size
	t.size += int64(len(piece))
	t.tail = append(t.tail, piece...)
	if t.size <= MaxText {
		return
	}
	if t.head == nil {
		t.head = bytes.Clone(t.tail[:headSize])
		t.file, t.err = t.Folder.create()
		saved, piece = 0, string(t.tail)
	}
	if t.err == nil && saved < t.Limit {
		_, t.err = t.file.WriteString(piece[:min(int64(len(piece)), t.Limit-saved)])
	}
	t.tail = append(t.tail[:0], t.tail[len(t.tail)-tailSize:]...)
}

// Finish adds the last piece. It returns the text as the model sees it, and the file with the whole if there is one.
func (t *Text) Finish(last string) (text, whole string) {
	if t.size == 0 && len(last) <= MaxText {
		return last, ""
	}
	if t.Add(last); t.head == nil {
		return string(t.tail), ""
	}
	if t.file != nil {
		t.err, whole = cmp.Or(t.err, t.file.Close()), t.file.Name()
	}
	// The text was valid, so only a character that a cut has split is dropped.
	head, tail := strings.ToValidUTF8(string(t.head), ""), strings.ToValidUTF8(string(t.tail), "")
	if i := strings.LastIndexByte(head, '\n'); i >= len(head)-lineReach {
		head = head[:i+1]
	}
	if i := strings.IndexByte(tail, '\n'); i < lineReach {
		tail = tail[i+1:]
	}
	where := fmt.Sprintf("The whole is in %s. Use read or grep on it.", whole)
	switch {
	case t.err != nil:
		_ = os.Remove(whole) // The disk may need the room.
		where, whole = fmt.Sprintf("They could not be saved: %v.", t.err), ""
	case t.Unnamed:
		where = "Only the user can see them. Ask for less at a time."
	case t.size > t.Limit:
		where = fmt.Sprintf("The first %d MB are in %s.", t.Limit>>20, whole)
	}
	omitted := t.size - int64(len(head)+len(tail))
	return fmt.Sprintf("%s\n[%d bytes left out. %s]\n%s", strings.TrimSuffix(head, "\n"), omitted, where, tail), whole
}
