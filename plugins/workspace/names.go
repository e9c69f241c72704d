package workspace

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/sahilm/fuzzy"

	"github.com/skep-agent/skep/plugins/internal/gittree"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// keepNames is how long one walk serves, which is about as long as a name takes to type.
const keepNames = 10 * time.Second

// names are the paths that git doesn't ignore. A folder's ends with a slash.
type names struct {
	mu     sync.Mutex
	paths  []string
	expiry *time.Timer
}

func (w *workspace) Suggest(ctx context.Context, req *pb.SuggestRequest) (*pb.SuggestResponse, error) {
	paths, err := w.names.list(ctx, req.GetAfresh())
	if err != nil {
		return nil, err
	}
	private := setOf(req.GetTerms().GetPrivate())
	resp := new(pb.SuggestResponse)
	for _, found := range ranked(req.GetTyped(), paths) {
		if !private[found.path] {
			resp.Paths = append(resp.Paths, found.path)
		}
		if len(resp.GetPaths()) == int(req.GetLimit()) {
			break
		}
	}
	return resp, nil
}

func (n *names) list(ctx context.Context, afresh bool) ([]string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if ctx.Err() == nil && (n.paths == nil || afresh) {
		// The next key cancels this call, and its own needs the same walk.
		paths, err := walkNames(context.WithoutCancel(ctx))
		if err != nil {
			return nil, err
		}
		n.paths = paths
	}
	if n.expiry == nil {
		n.expiry = time.AfterFunc(keepNames, func() {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.paths = nil
		})
	}
	n.expiry.Reset(keepNames)
	return n.paths, ctx.Err()
}

func walkNames(ctx context.Context) (paths []string, err error) {
	project, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	walker := gittree.Walker{
		Global: os.Getenv(sdk.GitIgnoreEnv), Project: project,
		Ignored: func(string, fs.FileMode) {}, Failed: func(error) {},
		Found: func(found string, kind fs.FileMode) {
			// A mention can't spell these.
			if found = found[len(project)+1:]; !utf8.ValidString(found) || strings.ContainsAny(found, "\"\n") {
				return
			} else if kind.IsDir() {
				found += "/"
			}
			mu.Lock()
			defer mu.Unlock()
			paths = append(paths, found)
		},
	}
	err = walker.Walk(ctx, project)
	return paths, err
}

type suggestion struct {
	path         string
	class, score int
}

// ranked orders the paths that have the typed letters in order. First come those that continue what was
// typed within one folder, then names that start with it, then paths that hold it whole, then the rest.
func ranked(typed string, paths []string) (found []suggestion) {
	typed = strings.ToLower(strings.TrimPrefix(typed, "./"))
	var loose []string
	for _, p := range paths {
		lower := strings.ToLower(p)
		rest, continues := strings.CutPrefix(lower, typed)
		switch {
		case continues && !strings.Contains(strings.TrimSuffix(rest, "/"), "/"):
			found = append(found, suggestion{path: p, class: 3})
		case strings.HasPrefix(path.Base(lower), typed):
			found = append(found, suggestion{p, 2, -len(p)})
		case strings.Contains(lower, typed):
			found = append(found, suggestion{p, 1, -len(p)})
		default:
			loose = append(loose, p)
		}
	}
	for _, match := range fuzzy.FindNoSort(typed, loose) {
		found = append(found, suggestion{match.Str, 0, match.Score})
	}
	slices.SortFunc(found, func(a, b suggestion) int {
		if order := cmp.Or(b.class-a.class, b.score-a.score); order != 0 {
			return order
		}
		return strings.Compare(a.path, b.path)
	})
	return found
}
