package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/skep-agent/skep/sdk/pb"
)

// compareDeeds shows each file as it is, against what it would be without the deeds. So others' lines are no part of its diff.
func (r *review) compareDeeds(deeds []*pb.Deed, undone bool) (*pb.Changes, error) {
	changes := new(pb.Changes)
	histories, err := r.histories(deeds)
	if status.Code(err) == codes.NotFound {
		r.force, changes.Notes = true, []string{"Some changes are left out, since their copies are no longer kept."}
		histories, err = r.histories(deeds)
	}
	if err != nil {
		return nil, err
	}
	unsure, mergeUntil := 0, time.Now().Add(patience)
	for _, file := range slices.Sorted(maps.Keys(histories)) {
		own, doubted := ownOf(histories[file])
		if doubted {
			unsure++
		}
		if len(own) == 0 {
			continue
		}
		if len(changes.GetFiles()) == maxListed {
			changes.More++
			continue
		}
		f, err := r.trace(file, own, undone, time.Now().Before(mergeUntil))
		if err = cmp.Or(err, r.ctx.Err()); err != nil {
			return nil, err
		}
		if f != nil {
			changes.Files = append(changes.Files, f)
		}
	}
	if unsure > 0 {
		changes.Notes = append(changes.Notes, fmt.Sprintf("Changes to %d of the files are left out: they were made while someone else may have been at work.", unsure))
	}
	return changes, nil
}

// ownOf returns the changes to a file that are surely the session's, and whether there are others.
func ownOf(history []change) (own []change, doubted bool) {
	for _, c := range history {
		c.before, c.after = asFile(c.before), asFile(c.after)
		switch ignored := pb.FileKind_FILE_KIND_IGNORED; {
		case c.before == c.after, c.before.kind == ignored, c.after.kind == ignored:
		case c.unsure:
			doubted = true
		default:
			own = append(own, c)
		}
	}
	return own, doubted
}

// asFile takes what is no file or link for nothing.
func asFile(v version) version {
	if v.isFolder() || v.kind == pb.FileKind_FILE_KIND_SPECIAL || v.kind == pb.FileKind_FILE_KIND_REPOSITORY {
		return version{}
	}
	return v
}

// trace returns nil if nothing is left of the changes. Merging takes a process, so it is done only while there is time.
func (r *review) trace(file string, own []change, undone, merge bool) (*pb.ChangedFile, error) {
	last, now := own[len(own)-1].after, asFile(r.versionNow(file))
	trail, clean := []version{now}, false
	if merge || now == last {
		if now != last {
			if _, err := r.present(file); err != nil { // A merge reads the copy.
				return nil, err
			}
		}
		trail, clean = r.trail(now, own)
	}
	before := trail[len(trail)-1]
	if before != now {
		f := r.changed(file, before, now)
		if f.Authorship = r.authorship(file, own, trail[1:]); !clean && !before.leftOut() {
			f.Note = "Earlier changes are left out, since they meet some that were made outside this session."
		}
		return f, nil
	}
	fixed := "It has been changed since, so this is no longer how it reads."
	if now == own[0].before || clean {
		if fixed = "These changes have since been taken back."; !undone {
			return nil, nil
		}
	}
	if before, _ = r.takeBack(last, own); before == last {
		return nil, nil
	}
	f := r.changed(file, before, last)
	f.Fixed, f.Authorship = cmp.Or(f.GetFixed(), fixed), r.authorship(file, own, nil)
	return f, nil
}

type stamped struct {
	path  string
	stamp uint64
}

var contents memo[stamped, objectID]

// versionNow returns what a path is, and keeps no copy.
func (r *review) versionNow(file string) version {
	e := lstat(file)
	if e == nil {
		return version{}
	}
	if r.leaveOut(file, e); e.Kind != pb.FileKind_FILE_KIND_UNCOPIED || holds(r.private, file) {
		return e.version()
	}
	key := stamped{file, e.Stamp}
	if id, found := contents.get(key); found {
		e.setContent(id)
	} else if data, err := read(file, e); err == nil {
		if e.setContent(idOf(data)); !e.Recent {
			contents.set(key, e.ID)
		}
	}
	return e.version()
}
