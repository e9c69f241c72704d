package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skep-agent/skep/sdk/pb"
)

// A rig is a workspace in an empty project.
type rig struct {
	*testing.T
	w     *workspace
	terms *pb.CheckpointTerms
}

func newRig(t *testing.T) *rig {
	t.Chdir(t.TempDir())
	return &rig{t, new(workspace), &pb.CheckpointTerms{Folder: t.TempDir(), Scratch: t.TempDir(), Copy: true, MaxFileBytes: 1 << 20, MaxBytes: 1 << 30, KeepDays: 30}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) sh(script string) {
	r.Helper()
	if out, err := exec.Command("bash", "-ec", script).CombinedOutput(); err != nil {
		r.Fatalf("%s: %v: %s", script, err, out)
	}
}

// look scans the paths, or else everything, and then tends.
func (r *rig) look(paths ...string) *pb.Checkpoint {
	req := &pb.LookRequest{Terms: r.terms, AsOf: timestamppb.Now()}
	for _, path := range paths {
		req.Paths = append(req.Paths, []byte(path))
	}
	if paths == nil {
		req.Paths = [][]byte{[]byte(".")}
	}
	resp := must(r.w.Look(r.Context(), req))
	for more := resp.GetUntended(); more; {
		more = must(r.w.Tend(r.Context(), &pb.TendRequest{Terms: r.terms})).GetUntended()
	}
	return &pb.Checkpoint{Changes: resp.GetChanges()}
}

func (r *rig) plan(checkpoints ...*pb.Checkpoint) (*pb.PlanResponse, error) {
	req := &pb.PlanRequest{Terms: r.terms}
	for _, checkpoint := range checkpoints {
		req.Deeds = append(req.Deeds, &pb.Deed{Kind: &pb.Deed_Checkpoint{Checkpoint: checkpoint}})
	}
	return r.w.Plan(r.Context(), req)
}

// rewind returns what undoes it.
func (r *rig) rewind(ctx context.Context, checkpoints ...*pb.Checkpoint) *pb.Checkpoint {
	r.Helper()
	plan := must(r.plan(checkpoints...)).GetPlan()
	if resp, err := r.w.Apply(ctx, &pb.ApplyRequest{Terms: r.terms, Plan: plan}); resp.GetLeft() != nil || err != nil && ctx.Err() == nil {
		r.Fatal(resp, err)
	}
	return &pb.Checkpoint{Kept: plan}
}

func picture() map[string]string {
	picture := map[string]string{}
	_ = filepath.WalkDir(".", func(path string, entry fs.DirEntry, _ error) error {
		content, _ := os.Readlink(path)
		if entry.Type().IsRegular() {
			content = string(must(os.ReadFile(path)))
		}
		picture[path] = fmt.Sprint(must(entry.Info()).Mode(), " ", content)
		return nil
	})
	return picture
}

func (r *rig) want(when string, want map[string]string) {
	r.Helper()
	if got := picture(); !maps.Equal(got, want) {
		r.Fatalf("%s:\ngot  %q\nwant %q", when, got, want)
	}
}

// cutShort is a context that ends once it has been asked so many times.
type cutShort struct {
	context.Context
	left *int
}

func (c cutShort) Err() error {
	if *c.left--; *c.left < 0 {
		return context.Canceled
	}
	return nil
}

// scramble makes one random change, if it can, and returns the paths that a watch would report.
func scramble(random *rand.Rand) []string {
	pick := func() string {
		names := []string{"a", "a.b", "c"}
		path := names[random.IntN(3)]
		for random.IntN(2) == 0 && strings.Count(path, "/") < 2 {
			path += "/" + names[random.IntN(3)]
		}
		return path
	}
	path, other := pick(), pick()
	info, _ := os.Lstat(path)
	switch random.IntN(8) {
	case 0, 1, 2:
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, fmt.Append(nil, random.IntN(4)), 0o644)
	case 3:
		_ = os.RemoveAll(path)
	case 4:
		_ = os.Rename(path, other)
	case 5:
		_ = os.Symlink("/nowhere/"+other, path)
	case 6:
		_ = os.MkdirAll(path, 0o755)
	case 7:
		if info != nil {
			_ = os.Chmod(path, info.Mode().Perm()^0o050)
		}
	}
	return []string{path, other}
}

func TestRandomChangesRewindAndARewindCutShortIsUndone(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, random := newRig(t), rand.New(rand.NewPCG(seed, 0))
			for range 15 {
				scramble(random)
			}
			r.look()
			pictures := []map[string]string{picture()}
			var checkpoints []*pb.Checkpoint
			for range 5 {
				var paths []string
				for range 5 {
					paths = append(paths, scramble(random)...)
				}
				checkpoints, pictures = append(checkpoints, r.look(paths...)), append(pictures, picture())
			}
			to, last := random.IntN(len(checkpoints)), pictures[len(checkpoints)]
			r.rewind(t.Context(), r.rewind(cutShort{t.Context(), new(random.IntN(8))}, checkpoints[to:]...))
			r.want("after the undo of a part", last)
			undo := r.rewind(t.Context(), checkpoints[to:]...)
			r.want("after the rewind", pictures[to])
			r.rewind(t.Context(), undo)
			r.want("after its undo", last)
		})
	}
}

func TestAFileMadeWhileALookIsOnItsWayIsNew(t *testing.T) {
	r := newRig(t)
	r.look()
	before, late := picture(), &pb.LookRequest{Terms: r.terms, AsOf: timestamppb.Now()}
	r.sh("echo 1 > new; sleep 0.05")
	must(r.w.Look(t.Context(), late))
	r.rewind(t.Context(), r.look("new"))
	r.want("after the rewind", before)
}

func TestAMoveThatTwoLooksShareIsTakenBack(t *testing.T) {
	r := newRig(t)
	r.sh("echo 1 > old; sleep 0.05")
	r.look()
	before := picture()
	r.sh("mkdir d; mv old d/new")
	r.rewind(t.Context(), r.look("d"), r.look("old"))
	r.want("after the rewind", before)
}

func (r *rig) copies() []string {
	return must(filepath.Glob(filepath.Join(r.terms.GetFolder(), "objects", "*", "*")))
}

func TestANewProcessReadsOnlyWhatChanged(t *testing.T) {
	r := newRig(t)
	r.sh("for i in $(seq 150); do echo $i > $i; done; sleep 0.05")
	r.look()
	r.sh("rm -r " + filepath.Join(r.terms.GetFolder(), "objects") + "; echo new > 7")
	r.w = new(workspace)
	if r.look(); len(r.copies()) != 1 {
		t.Errorf("it copied %d files", len(r.copies()))
	}
}

func TestASmallProjectOutlastsItsRepository(t *testing.T) {
	r := newRig(t)
	r.sh("for i in $(seq 150); do echo $i > $i; done; sleep 0.05")
	before := picture()
	r.sh("git init -q; git add .")
	r.look()
	r.sh("rm -rf .git *")
	r.rewind(t.Context(), r.look())
	r.want("after the rewind", before)
}

func TestWhatGitNoLongerHoldsIsCopied(t *testing.T) {
	r := newRig(t)
	r.terms.MaxFileBytes = smallProject
	r.sh(fmt.Sprint("git init -q; for i in $(seq 150); do echo $i > $i; done; truncate -s ", smallProject, " large; sleep 0.05; git add ."))
	if r.look(); r.copies() != nil {
		t.Fatalf("it copied %d files that git has", len(r.copies()))
	}
	r.sh("git rm -q --cached 7; git prune")
	r.w = new(workspace)
	r.look()
	r.sh("rm 7")
	r.rewind(t.Context(), r.look("7"))
	r.sh("grep -x 7 7")
}

func TestCopiesArePrunedByAgeAndSizeButNotThoseOfPresentFiles(t *testing.T) {
	r := newRig(t)
	r.terms.MaxBytes = 1 << 20
	r.sh("echo still here > kept; echo old > aged")
	r.look()
	r.sh("rm aged")
	aged, longAgo := r.look(), time.Now().AddDate(0, 0, -31)
	for _, path := range append(r.copies(), r.w.prunedMark()) {
		_ = os.Chtimes(path, longAgo, longAgo)
	}
	r.look()
	if _, err := r.plan(aged); status.Code(err) != codes.NotFound {
		t.Errorf("a rewind past the age limit: %v", err)
	}

	var checkpoints []*pb.Checkpoint
	for range 8 {
		r.sh("head -c 200000 /dev/urandom > grows")
		checkpoints = append(checkpoints, r.look("grows"))
	}
	var size int64
	for _, path := range r.copies() {
		size += must(os.Stat(path)).Size()
	}
	if _, err := r.plan(checkpoints[1:]...); size > 1<<20 || status.Code(err) != codes.NotFound {
		t.Errorf("the copies take %d bytes, and a rewind past that: %v", size, err)
	}
	r.sh("rm kept")
	r.rewind(t.Context(), checkpoints[7], r.look())
	r.sh("grep 'still here' kept")
}

func TestFilesPastTheRoomAreListedAndLeft(t *testing.T) {
	r := newRig(t)
	r.terms.MaxBytes = 100_000
	r.sh("echo small > small; head -c 90000 /dev/zero > roomy")
	r.look()
	r.sh("echo changed | tee small roomy")
	files := must(r.plan(r.look())).GetFiles()
	if len(files) != 2 || files[0].GetWhy() != "no copy of it was made" || files[1].GetAction() != pb.RewindAction_REWIND_ACTION_RESTORE {
		t.Error(files)
	}
}

func TestADamagedCopyIsNeverRestored(t *testing.T) {
	r := newRig(t)
	r.sh("echo old > file")
	r.look()
	r.sh("echo bad > " + r.copies()[0] + "; echo new > file")
	if _, err := r.plan(r.look()); status.Code(err) != codes.NotFound {
		t.Error(err)
	}
}

func TestACheckpointReachesNothingOutsideTheProjectOrInGit(t *testing.T) {
	r := newRig(t)
	r.sh("git init -q; echo canary | tee ../canary .git/canary")
	r.look()
	made := version{pb.FileKind_FILE_KIND_FILE, 0o644, idOf([]byte("canary\n"))}
	for _, path := range []string{"../canary", must(filepath.Abs("../canary")), "a/../../canary", ".", ".git/canary"} {
		resp, err := r.plan(&pb.Checkpoint{Changes: []*pb.FileChange{newChange(path, version{}, made)}})
		if err == nil && !slices.ContainsFunc(resp.GetFiles(), func(file *pb.RewoundFile) bool { return file.GetWhy() == "it is protected" }) {
			t.Errorf("%s: %v", path, resp)
		}
	}
}
