package workspace

import (
	"context"
	"maps"
	"path"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skep-agent/skep/sdk/pb"
)

func (w *workspace) Look(ctx context.Context, req *pb.LookRequest) (_ *pb.LookResponse, err error) {
	defer w.under(req.GetTerms())()
	if w.resume(); req.GetAfresh() {
		w.tree = nil
	}
	resp, began := &pb.LookResponse{First: w.tree == nil}, time.Now()
	if resp.GetFirst() {
		err = w.newScan(ctx).begin()
	} else {
		resp.Changes, err = w.newScan(ctx).compare(req.GetPaths())
	}
	if err != nil {
		w.tree = nil
		return nil, err
	}
	w.tree.Looked, resp.Untended = req.GetAsOf().AsTime(), w.untended()
	if time.Since(began) > 4*slice {
		time.AfterFunc(0, debug.FreeOSMemory) // A scan takes several times what the tree does.
	}
	return resp, nil
}

// begin makes the first tree.
func (s *scan) begin() error {
	if err := furnish(s.gitHome()); err != nil {
		return err
	}
	root := sighting{path: ".", now: lstat(".")}
	if shared := loadTree(s.sharedTree()); shared != nil {
		root.was = shared.Root
	}
	if root.now == nil {
		return unix.ENOENT
	}
	if err := s.descend([]sighting{root}); err != nil {
		return err
	}
	s.tree = &tree{Root: root.now, Waiting: map[string]bool{}}
	return s.copyFirst()
}

// compare scans the paths again, and returns how they differ from the tree.
func (s *scan) compare(paths [][]byte) ([]*pb.FileChange, error) {
	scopes, within := s.scopes(paths)
	if err := s.descend(slices.DeleteFunc(slices.Clone(scopes), func(seen sighting) bool { return seen.now == nil })); err != nil {
		return nil, err
	}
	for _, seen := range scopes {
		s.tree.Room += copied(seen.was) - copied(seen.now)
	}
	if err := s.copyAll(time.Time{}); err != nil {
		return nil, err
	}
	d := differences{scan: s, lost: map[uint64]bool{}, lent: map[*repository]map[objectID]bool{}}
	for _, seen := range scopes {
		d.add(seen.path, seen.was, seen.now)
		if seen.path != "." {
			_, folder := s.tree.Root.reach(path.Dir(seen.path))
			folder.set(path.Base(seen.path), seen.now)
		} else if s.tree.Root = seen.now; seen.now == nil {
			return nil, unix.ENOENT
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(within)) {
		if _, e := s.tree.Root.reach(folder); e.version().kind == pb.FileKind_FILE_KIND_IGNORED {
			d.addIgnored(folder, e.version(), within[folder])
		}
	}
	d.markArrivals()
	return d.changes, d.keepEarlier()
}

// scopes returns what to scan for the paths, none inside another, and the rest by the ignored folder that they lie in.
func (s *scan) scopes(paths [][]byte) (scopes []sighting, within map[string][]string) {
	wanted, within := map[string]*entry{}, map[string][]string{}
	for _, raw := range paths {
		file := string(raw)
		reached, e := s.tree.Root.reach(file)
		switch name := path.Base(reached); {
		case reached != file && e.version().kind == pb.FileKind_FILE_KIND_IGNORED:
			within[reached] = append(within[reached], file)
			continue
		case name == ".gitignore", isGit(name):
			reached, e = s.tree.Root.reach(path.Dir(reached)) // Its rules may have changed.
		}
		wanted[reached] = e
	}
	for _, file := range slices.Sorted(maps.Keys(wanted)) {
		if file != "." && holds(wanted, path.Dir(file)) {
			continue
		}
		seen := sighting{path: file, was: wanted[file], now: lstat(file)}
		// Git is not asked again about a file that it has judged.
		if file != "." && (seen.was == nil || seen.was.is(unix.S_IFDIR) || seen.now.is(unix.S_IFDIR) || seen.was.version().leftOut() && seen.was.Kind != pb.FileKind_FILE_KIND_IGNORED) {
			seen.repository = s.repositoryOf(path.Dir(file))
		}
		scopes = append(scopes, seen)
	}
	return scopes, within
}

// holds reports whether the set has a path, or a folder above it.
func holds[T any](set map[string]T, file string) bool {
	for ; ; file = path.Dir(file) {
		if _, found := set[file]; found || file == "." {
			return found
		}
	}
}

// differences gathers the changes of one look.
type differences struct {
	*scan
	changes []*pb.FileChange
	// arrived are the entries at new paths, and lost the inodes that have left old ones.
	arrived []arrival
	lost    map[uint64]bool
	// lent is the earlier content that only a repository has.
	lent map[*repository]map[objectID]bool
}

type arrival struct {
	change *pb.FileChange
	inode  uint64
}

func (d *differences) add(file string, was, now *entry) {
	before, after := was.version(), now.version()
	if was != nil && (now == nil || was.Inode != now.Inode) && !before.leftOut() {
		d.lost[was.Inode] = true
	}
	// Starting or ceasing to be left out is no change to a file.
	untouched := (before.leftOut() || after.leftOut()) && was != nil && now != nil && was.Stamp == now.Stamp && was.Stamp != 0
	if before != after && !untouched && file != "." {
		d.note(file, was, now)
	}
	// Nothing is known of what a folder held while it was left out, so its files are neither created nor deleted.
	if before.leftOut() && after.isFolder() || after.leftOut() && now.is(unix.S_IFDIR) {
		return
	}
	if now != nil {
		for _, child := range now.Entries {
			if old := was.child(child.Name); old == nil || old.version() != child.version() || old.Inode != child.Inode || child.is(unix.S_IFDIR) {
				d.add(path.Join(file, child.Name), old, child)
			}
		}
	}
	if was != nil {
		for _, child := range was.Entries {
			if now.child(child.Name) == nil {
				d.add(path.Join(file, child.Name), child, nil)
			}
		}
	}
}

// addIgnored notes writes inside an ignored folder. A build's temporary files go too, so only if all have gone were they deleted.
func (d *differences) addIgnored(folder string, v version, written []string) {
	if slices.ContainsFunc(written, func(file string) bool { return lstat(file) != nil }) {
		d.changes = append(d.changes, newChange(folder, v, v))
		return
	}
	gone := map[string]bool{}
	for _, file := range slices.Sorted(slices.Values(written)) {
		if !holds(gone, file) {
			gone[file], d.changes = true, append(d.changes, newChange(file, v, version{}))
		}
	}
}

func (d *differences) note(file string, was, now *entry) {
	change := newChange(file, was.version(), now.version())
	d.changes = append(d.changes, change)
	if was == nil && !now.version().leftOut() {
		d.arrived = append(d.arrived, arrival{change, now.Inode})
	}
	if was.version().hasContent() && !d.objects.touch(was.ID) && was.Lent {
		r := d.repositoryOf(path.Dir(file))
		if d.lent[r] == nil {
			d.lent[r] = map[objectID]bool{}
		}
		d.lent[r][was.ID] = true
	}
}

// markArrivals tells the files that were moved in from a place that is left out from those that were created.
// To delete one would lose it.
func (d *differences) markArrivals() {
	var places map[uint64]int
	for _, a := range d.arrived {
		if d.lost[a.inode] || !bornBefore(string(a.change.GetPath()), d.tree.Looked.Add(-tick)) {
			continue
		}
		// A look during a command may find a file at its new place before it is told of the old one.
		if places == nil {
			places = map[uint64]int{}
			countPlaces(d.tree.Root, places)
		}
		if places[a.inode] < 2 {
			a.change.Before = &pb.FileVersion{Kind: pb.FileKind_FILE_KIND_ELSEWHERE}
		}
	}
}

// countPlaces counts the paths of each inode that isn't left out.
func countPlaces(e *entry, places map[uint64]int) {
	if !e.version().leftOut() {
		places[e.Inode]++
	}
	for _, child := range e.Entries {
		countPlaces(child, places)
	}
}

// keepEarlier copies the earlier content that was only lent, before git can prune it.
func (d *differences) keepEarlier() error {
	for lender, wanted := range d.lent {
		// A repository that was moved has its objects at its new place.
		for _, r := range append([]*repository{lender}, slices.Collect(maps.Values(d.repositories))...) {
			if err := r.fetch(wanted, &d.objects); err != nil {
				return err
			}
		}
	}
	return nil
}
