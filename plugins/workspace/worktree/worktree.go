// Package worktree is the part of the workspace plugin that makes git worktrees, and merges their work back.
//
// A merge is worked out in a scratch folder, with an index and objects of its own, by commands that
// git 2.34 has. The checkout is written only once the whole outcome is known.
package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/skep-agent/skep/sdk/pb"
)

// New returns the service.
func New() pb.WorktreeServiceServer { return service{} }

type service struct {
	pb.UnimplementedWorktreeServiceServer
}

// A call has both sides: the user's checkout, and the worktree.
type call struct {
	*pb.Worktree
	checkout, tree     git
	scratch            string
	private, protected []string
	// err is why the call can't begin.
	err error
}

func begin(ctx context.Context, terms *pb.WorktreeTerms) *call {
	c := &call{Worktree: terms.GetWorktree(), scratch: terms.GetScratch()}
	for _, path := range terms.GetPrivate() {
		c.private = append(c.private, string(path))
	}
	for _, path := range terms.GetProtected() {
		c.protected = append(c.protected, string(path))
	}
	home := filepath.Join(c.scratch, "home")
	for name, content := range terms.GetHomeFiles() {
		path := filepath.Join(home, name)
		c.err = errors.Join(c.err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600))
	}
	c.checkout, c.tree = gitAt(ctx, home, terms.GetCheckout(), &c.err), gitAt(ctx, home, c.GetTop(), &c.err)
	return c
}

// rehearse has new objects go to the scratch folder, for a call that can't write the repository.
func (c *call) rehearse() {
	objects := filepath.Join(c.scratch, "objects")
	repository := c.checkout.run("rev-parse", "--path-format=absolute", "--git-path", "objects")
	c.checkout.check(os.MkdirAll(filepath.Join(objects, "info"), 0o700))
	c.checkout.check(os.WriteFile(filepath.Join(objects, "info", "alternates"), []byte(repository+"\n"), 0o600))
	c.checkout, c.tree = c.checkout.with("GIT_OBJECT_DIRECTORY="+objects), c.tree.with("GIT_OBJECT_DIRECTORY="+objects)
}

// refuse fails the call, unless something else has already.
func (c *call) refuse(refusal *pb.Error) {
	if c.err == nil {
		c.err = refusal
	}
}

// outcome returns the call's failure as the host reads it.
func (c *call) outcome() error {
	if refusal, ok := errors.AsType[*pb.Error](c.err); ok {
		if told, err := status.New(codes.FailedPrecondition, refusal.GetMessage()).WithDetails(refusal); err == nil {
			return told.Err()
		}
	}
	return c.err
}

// within reports whether path is one of the roots, or lies below one.
func within(path string, roots []string) bool {
	for _, root := range roots {
		if path == root || strings.HasPrefix(path, root+"/") {
			return true
		}
	}
	return false
}

func texts(paths []string) (valid []string) {
	for _, path := range paths {
		valid = append(valid, pb.ValidText(path))
	}
	return valid
}
