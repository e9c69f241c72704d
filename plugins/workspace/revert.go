package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

func (*workspace) PlanRevert(ctx context.Context, req *pb.PlanRevertRequest) (*pb.PlanRevertResponse, error) {
	r, err := newReview(ctx, req.GetTerms())
	if err != nil {
		return nil, err
	}
	defer r.close()
	resp := new(pb.PlanRevertResponse)
	var changes []*pb.FileChange
	if changes, resp.Line, err = r.planRevert(req.GetFile(), int(req.GetHunk())); err == nil {
		resp.Plan, err = r.keep(changes)
	}
	if err != nil {
		resp.Refusal = pb.ValidText(err.Error())
	}
	return resp, nil
}

func checkPaths(f *pb.ChangedFile) error {
	for _, file := range []string{string(f.GetPath()), cmp.Or(string(f.GetFrom()), string(f.GetPath()))} {
		if !filepath.IsLocal(file) || path.Clean(file) != file || file == "." {
			return errors.New("it is no path in the project")
		}
	}
	return nil
}

// planRevert keeps both the present version and the next, so that an undo has them.
func (r *review) planRevert(f *pb.ChangedFile, hunk int) (_ []*pb.FileChange, line uint32, err error) {
	if err := checkPaths(f); err != nil {
		return nil, 0, err
	}
	file, target := string(f.GetPath()), versionOf(f.GetBefore())
	from := cmp.Or(string(f.GetFrom()), file)
	if r.isGuarded(file) || r.isGuarded(from) {
		return nil, 0, errors.New("it is private or protected")
	}
	now, err := r.present(file)
	if now.isFolder() {
		now = version{} // As it was listed.
	}
	switch {
	case err != nil:
		return nil, 0, err
	case now != versionOf(f.GetAfter()):
		return nil, 0, errStale
	case now.leftOut() || target.leftOut():
		return nil, 0, errors.New(cmp.Or(r.whyLeftOut(now), r.whyLeftOut(target)))
	}
	content, after, err := r.sides(f)
	// The one hunk of a new or deleted file is the file.
	if err == nil && hunk > 0 && now.exists() && now.kind == target.kind {
		content, line, err = r.withoutHunk(content, after, hunk)
		target, from = now, file
	}
	if err == nil && target.exists() {
		target.id, err = r.objects.put(content)
	}
	if err != nil || from == file && now.exists() {
		return []*pb.FileChange{newChange(file, now, target)}, line, err
	}
	changes, err := placeFor(from)
	if from != file {
		changes = append(changes, newChange(file, now, version{}))
	}
	return append(changes, newChange(from, version{}, target)), line, err
}

// placeFor returns what it takes to make room for a file that is gone. Only an empty folder gives way.
func placeFor(file string) (changes []*pb.FileChange, _ error) {
	if there := lstat(file).version(); there.isFolder() {
		if entries, err := list(file); err != nil || len(entries) > 0 {
			return nil, fmt.Errorf("a folder is at %q", file)
		}
		return []*pb.FileChange{newChange(file, there, version{})}, nil
	} else if there.exists() {
		return nil, fmt.Errorf("something else is at %q", file)
	}
	// The folders that it needs are in the plan, so that an undo takes them away again.
	var missing []string
	dir := path.Dir(file)
	for ; dir != "." && lstat(dir) == nil; dir = path.Dir(dir) {
		missing = append(missing, dir)
	}
	above := lstat(dir).version()
	if !above.isFolder() {
		return nil, fmt.Errorf("%q is no folder", dir)
	}
	for _, dir := range slices.Backward(missing) {
		changes = append(changes, newChange(dir, version{}, above))
	}
	return changes, nil
}

var hunkHeading = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// withoutHunk puts one hunk's earlier lines back, byte for byte, and says where.
func (r *review) withoutHunk(before, after []byte, hunk int) (_ []byte, line uint32, err error) {
	diff, err := r.hunks(before, after)
	for text := range strings.Lines(diff) {
		heading := hunkHeading.FindStringSubmatch(text)
		if heading == nil {
			continue
		}
		if hunk--; hunk > 0 {
			continue
		}
		old, lines := slices.Collect(bytes.Lines(before)), slices.Collect(bytes.Lines(after))
		oldStart, oldEnd := span(heading[1], heading[2])
		start, end := span(heading[3], heading[4])
		for start < end && oldStart < oldEnd && bytes.Equal(lines[start], old[oldStart]) {
			start, oldStart = start+1, oldStart+1 // It is only context.
		}
		return bytes.Join(slices.Concat(lines[:start], old[oldStart:oldEnd], lines[end:]), nil), uint32(start + 1), err
	}
	return nil, 0, cmp.Or(err, errors.New("it has no such hunk"))
}

// span turns a heading's range into indexes. An empty one names the line before it.
func span(first, length string) (start, end int) {
	start, _ = strconv.Atoi(first)
	count, _ := strconv.Atoi(cmp.Or(length, "1"))
	if count > 0 {
		start--
	}
	return start, start + count
}
