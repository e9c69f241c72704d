package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/sdk/pb"
)

// maxListed is the most files that a comparison reads.
const maxListed = 5000

// A review reads versions of files for the user. It shares no state with looks, so no call of the agent's waits for it.
type review struct {
	*planner
	// home is git's, and heads gives HEAD's versions once one is needed.
	home  string
	heads *blobs
	// commands has the words of each deed's.
	commands map[*pb.Deed]string
}

func newReview(ctx context.Context, terms *pb.CheckpointTerms) (*review, error) {
	own := new(workspace)
	own.under(terms)()
	r := &review{planner: &planner{workspace: own, ctx: ctx}, home: own.gitHome(), commands: map[*pb.Deed]string{}}
	return r, furnish(r.home)
}

func (r *review) close() { r.heads.close() }

func (*workspace) Compare(ctx context.Context, req *pb.CompareRequest) (*pb.CompareResponse, error) {
	r, err := newReview(ctx, req.GetTerms())
	if err != nil {
		return nil, err
	}
	defer r.close()
	var changes *pb.Changes
	if req.GetDeeds() != nil {
		changes, err = r.compareDeeds(req.GetDeeds(), req.GetUndone())
	} else {
		changes, err = r.compareTree(req.GetHome())
	}
	if changes == nil || err != nil {
		return new(pb.CompareResponse), err
	}
	changes.Files = withMoves(changes.GetFiles())
	return &pb.CompareResponse{Changes: changes}, r.measure(changes.GetFiles())
}

// changed describes a file that has gone from one version to another.
func (r *review) changed(file string, before, after version) *pb.ChangedFile {
	f := &pb.ChangedFile{Path: []byte(file), Before: before.proto(), After: after.proto()}
	why := r.whyLeftOut(after)
	if why == "" {
		why = r.whyLeftOut(before)
	}
	if r.isPrivate(f) {
		why = "it is private"
	}
	switch {
	case why != "":
		f.Unshown, f.Fixed = "It isn't shown, since "+why+".", "It can't be reverted, since "+why+"."
	case r.isGuarded(file):
		f.Fixed = "It can't be reverted, since it is protected."
	case before.exists() && !after.exists():
		if _, err := placeFor(file); err != nil {
			f.Fixed = fmt.Sprintf("It can't be reverted while %v.", err)
		}
	}
	return f
}

func (r *review) isPrivate(f *pb.ChangedFile) bool {
	return holds(r.private, string(f.GetPath())) || f.GetFrom() != nil && holds(r.private, string(f.GetFrom()))
}

// withMoves makes one file of a deleted and a new one that have the same content.
func withMoves(files []*pb.ChangedFile) []*pb.ChangedFile {
	movable := func(f *pb.ChangedFile, v *pb.FileVersion) bool {
		return versionOf(v).hasContent() && toID(v.GetId()) != idOf(nil) && f.GetFixed() == "" && f.GetFrom() == nil && f.GetGit().GetUncommittable() == ""
	}
	deleted, moved := map[objectID]*pb.ChangedFile{}, map[*pb.ChangedFile]bool{}
	for _, f := range files {
		if f.GetAfter() == nil && movable(f, f.GetBefore()) {
			deleted[toID(f.GetBefore().GetId())] = f
		}
	}
	for _, f := range files {
		id := toID(f.GetAfter().GetId())
		if old := deleted[id]; old != nil && f.GetBefore() == nil && movable(f, f.GetAfter()) && old.GetGit().GetStaged() == f.GetGit().GetStaged() {
			f.From, f.Before, moved[old] = old.GetPath(), old.GetBefore(), true
			if f.GetGit() != nil {
				proto.Merge(f.GetGit(), old.GetGit())
			}
			if a := f.GetAuthorship(); a != nil {
				a.Guessed, a.Origins = a.GetGuessed() && old.GetAuthorship().GetGuessed(), append(a.Origins, old.GetAuthorship().GetOrigins()...)
			}
			delete(deleted, id)
		}
	}
	files = slices.DeleteFunc(files, func(f *pb.ChangedFile) bool { return moved[f] })
	slices.SortFunc(files, func(a, b *pb.ChangedFile) int { return strings.Compare(string(a.GetPath()), string(b.GetPath())) })
	return files
}
