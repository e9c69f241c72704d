package workspace

import (
	"bytes"
	"fmt"

	"github.com/aymanbagabas/go-udiff"

	"github.com/skep-agent/skep/sdk/pb"
)

// takeBack returns a file without the changes, but with all else that has been done to it, if the two can be told apart.
// If not, it returns the file as far back as they can.
func (p *planner) takeBack(now version, changes []change) (_ version, clean bool) {
	trail, clean := p.trail(now, changes)
	return trail[len(trail)-1], clean
}

// trail returns each version on that way back, from the present one.
func (p *planner) trail(now version, changes []change) (trail []version, clean bool) {
	for trail = []version{now}; len(changes) > 0; trail = append(trail, now) {
		// An earlier rewind, or the user, may have put the file back part of the way.
		i := len(changes) - 1
		for i >= 0 && changes[i].after != now && changes[i].before != now {
			i--
		}
		if i >= 0 {
			now = changes[i].before
		} else if i = len(changes) - 1; !p.merge(&now, changes[i].after, changes[i].before) {
			return trail, false
		}
		changes = changes[:i]
	}
	return trail, !now.leftOut()
}

// merge applies to a file the change from one version to another.
func (p *planner) merge(file *version, from, to version) (clean bool) {
	for _, v := range []version{*file, from, to} {
		if v.kind != pb.FileKind_FILE_KIND_FILE {
			return false
		}
	}
	id, clean := p.mergeContent(file.id, from.id, to.id)
	if clean {
		if file.id = id; file.mode == from.mode {
			file.mode = to.mode
		}
	}
	return clean
}

func (p *planner) mergeContent(file, from, to objectID) (_ objectID, clean bool) {
	if file == from {
		return to, true
	}
	if from == to {
		return file, true
	}
	for _, id := range []objectID{from, to} {
		if _, err := p.objects.get(id); err != nil {
			return file, false
		}
	}
	blank := repository{ctx: p.ctx, home: p.gitHome(), dir: "."}
	merged, err := blank.run("", "merge-file", "--stdout", p.objects.path(file), p.objects.path(from), p.objects.path(to))
	if err == nil {
		file, err = p.objects.put([]byte(merged))
	}
	return file, err == nil
}

const (
	// maxDiffed is the largest file that gets a diff, and maxDiffs the most that a preview has of them.
	maxDiffed = 1 << 20
	maxDiffs  = 8 << 20
)

func (p *planner) diff(name string, from, to version) (text string) {
	if from.kind == to.kind && from.mode != to.mode {
		text = fmt.Sprintf("old mode %o\nnew mode %o\n", from.mode, to.mode)
	}
	labels, contents := [2]string{"/dev/null", "/dev/null"}, [2][]byte{}
	for i, v := range []version{from, to} {
		if !v.hasContent() {
			continue
		}
		data, err := p.objects.get(v.id)
		if err != nil || len(data) > maxDiffed || bytes.IndexByte(data, 0) >= 0 {
			return text
		}
		labels[i], contents[i] = "ab"[i:i+1]+"/"+name, data
	}
	return text + pb.ValidText(udiff.Unified(labels[0], labels[1], string(contents[0]), string(contents[1])))
}
