// Package workspace is the plugin that keeps copies of a project's files, and puts them back.
//
// It holds a tree of the project as it last was. The host says which paths may have changed, and
// a look scans those, copies what is new, and returns the differences. Git says what it ignores and
// lends the content that it has already. It is never asked to read or write a file of the project's.
package workspace

import (
	"context"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/plugins/workspace/worktree"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// New returns the plugin. Its project is the working directory.
func New() sdk.Plugin { return sdk.Plugin{Workspace: new(workspace), Worktrees: worktree.New()} }

type workspace struct {
	pb.UnimplementedWorkspaceServiceServer
	names names

	mu      sync.Mutex
	terms   *pb.CheckpointTerms
	objects objects
	// private and protected are the terms', as sets.
	private, protected map[string]bool
	// tree is nil until a look has succeeded.
	tree *tree
}

// under locks the workspace for one call.
func (w *workspace) under(terms *pb.CheckpointTerms) (unlock func()) {
	w.mu.Lock()
	w.terms, w.objects.folder = terms, terms.GetFolder()
	w.private, w.protected = setOf(terms.GetPrivate()), setOf(terms.GetProtected())
	return w.mu.Unlock
}

func setOf(paths [][]byte) map[string]bool {
	set := map[string]bool{}
	for _, path := range paths {
		set[string(path)] = true
	}
	return set
}

func (w *workspace) Keep(_ context.Context, req *pb.KeepRequest) (*pb.KeepResponse, error) {
	defer w.under(req.GetTerms())()
	id, err := w.keep(req.GetCheckpoint().GetChanges())
	return &pb.KeepResponse{Id: id}, err
}

func (w *workspace) keep(changes []*pb.FileChange) ([]byte, error) {
	data, err := proto.Marshal(&pb.Checkpoint{Changes: changes})
	if err != nil {
		return nil, err
	}
	id, err := w.objects.put(data)
	return id[:], err
}

// kept returns what keep stored.
func (w *workspace) kept(id []byte) ([]*pb.FileChange, error) {
	data, err := w.objects.get(toID(id))
	if err != nil {
		return nil, err
	}
	var checkpoint pb.Checkpoint
	err = proto.Unmarshal(data, &checkpoint)
	return checkpoint.GetChanges(), err
}
