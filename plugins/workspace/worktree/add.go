package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/skep-agent/skep/sdk/pb"
)

func (service) Survey(ctx context.Context, req *pb.SurveyRequest) (*pb.SurveyResponse, error) {
	c := begin(ctx, req.GetTerms())
	from := c.survey()
	return from, c.outcome()
}

func (c *call) survey() *pb.SurveyResponse {
	folder, _ := filepath.Rel(c.checkout.top, c.GetProject())
	if c.checkout.commitAt("HEAD") == "" {
		c.refuse(pb.BadRequestf("A worktree starts from a commit, and %s has none yet.", c.checkout.top).WithFix("Commit something, or work in the folder."))
	} else if folder != "." && c.checkout.run("--literal-pathspecs", "ls-tree", "-d", "HEAD", "--", folder) == "" {
		c.refuse(pb.BadRequestf("A worktree starts from the latest commit, which has nothing in %s.", folder).WithFix("Commit the folder, or work in it."))
	}
	return &pb.SurveyResponse{Branch: pb.ValidText(c.checkout.branch()), Uncommitted: uint32(len(c.checkout.uncommitted()))}
}

func (service) Add(ctx context.Context, req *pb.AddRequest) (*pb.AddResponse, error) {
	c := begin(ctx, req.GetTerms())
	resp := &pb.AddResponse{From: c.survey()}
	ignored := c.ignored(req.GetCopy())
	// Other sessions can't see its folder, so but for the lock their git would prune it.
	c.checkout.run("worktree", "add", "--quiet", "--lock", "--reason=a session of Skep works in it", "--no-track", "-b", c.GetBranch(), "--", c.GetTop(), "HEAD")
	if c.err == nil {
		c.err = c.copyFiles(ignored, resp)
	}
	return resp, c.outcome()
}

// maxCopies is far more than a project's settings files, and less than its dependencies.
const maxCopies = 10_000

// ignored lists the project's ignored files that match. Git follows no link to find them.
func (c *call) ignored(globs []string) []string {
	if len(globs) == 0 {
		return nil
	}
	args := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}
	for _, glob := range globs {
		if !filepath.IsLocal(glob) {
			c.refuse(pb.Setupf("In worktree.copy, %q leads out of the project.", glob).WithFix(`Write it from the project's folder, as in ".env" or "config/*.local.json".`))
		}
		args = append(args, ":(glob)"+glob)
	}
	project := c.checkout
	project.top = c.GetProject()
	paths := project.list(args...)
	if len(paths) > maxCopies {
		c.refuse(pb.Setupf("worktree.copy matches %d files, and may match %d.", len(paths), maxCopies).WithFix("Have worktree.setup install dependencies instead."))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "/") }) // A repository of its own.
}

func (c *call) copyFiles(paths []string, resp *pb.AddResponse) error {
	from, err := os.OpenRoot(c.GetProject())
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenRoot(c.GetFolder())
	if err != nil {
		return err
	}
	defer to.Close()
	for _, path := range paths {
		if err := copyFile(from, to, path); err != nil {
			resp.Skipped = append(resp.Skipped, pb.ValidText(fmt.Sprintf("%s was not copied: %v.", path, cmp.Or(errors.Unwrap(err), err))))
		} else {
			resp.Copied = append(resp.Copied, pb.ValidText(path))
		}
	}
	return nil
}

// copyFile copies a link as a link, or a private file could be had under another name.
func copyFile(from, to *os.Root, path string) error {
	info, err := from.Lstat(path)
	if err = cmp.Or(err, to.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := from.Readlink(path)
		if err == nil && (filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(path), target))) {
			return errors.New("it is a link that would lead out of the worktree")
		} else if err != nil {
			return err
		}
		return to.Symlink(target, path)
	}
	source, err := from.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	if opened, err := source.Stat(); err != nil || !opened.Mode().IsRegular() || !os.SameFile(info, opened) {
		return errors.New("it is not a plain file")
	}
	target, err := to.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return cmp.Or(err, target.Close())
}
