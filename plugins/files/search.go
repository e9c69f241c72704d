package files

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxComplaint = 1 << 10
	ignoredNote  = "Files that git ignores were skipped; to include one, or its folder, give it as path."
)

var errMultiline = errors.New("grep matches within one line of text, so the pattern can't have a line break or a NUL; search for one line, with context")

// A search is the set of files that grep or find covers.
type search struct {
	place
	glob   glob
	isDir  bool
	absent bool // The glob starts with a folder that doesn't exist.
}

func newSearch(name, globText string) (search, error) {
	dir, g, err := parseGlob(globText)
	if err != nil {
		return search{}, err
	}
	p, err := locate(name)
	if err != nil {
		return search{}, err
	}
	info, err := os.Stat(p.path)
	if err == nil && info.IsDir() && dir != "" {
		if p, err = locate(strings.TrimPrefix(under(p.name, dir), "./")); err != nil {
			return search{}, err
		}
		if info, err = os.Stat(p.path); errors.Is(err, fs.ErrNotExist) && !p.outside() {
			return search{place: p, absent: true}, nil
		}
	}
	switch {
	case err != nil:
		return search{}, p.explain(err)
	case !info.IsDir() && !info.Mode().IsRegular():
		return search{}, p.explain(errSpecial)
	case slices.Contains(strings.Split(p.short(p.path), "/"), ".git"):
		return search{}, fmt.Errorf("%s is git's own data, which is never searched; use read, ls or git", p.name)
	}
	return search{place: p, glob: g, isDir: info.IsDir()}, nil
}

// covers reports whether a path that ripgrep printed passes the glob. A file named outright always does.
func (s search) covers(path string) bool {
	return !s.isDir || s.glob.matches(strings.TrimPrefix(path[len(s.path):], "/"))
}

// run has consume read ripgrep's output a record at a time, and ends ripgrep if it returns false.
func (s search) run(ctx context.Context, list *listing, flags []string, consume func(*bufio.Reader) bool) error {
	if s.absent {
		list.note("%s does not exist.", s.name)
		return nil
	}
	flags = append(flags, "--no-config", "--null", "--hidden", "--glob=!.git", "--no-ignore-dot", "--no-ignore-messages")
	if _, err := os.Lstat(filepath.Join(s.project, ".git")); err != nil {
		// The project may be part of a repository that the sandbox hides. In one that
		// it shows, this flag would carry the rules into nested repositories.
		flags = append(flags, "--no-require-git")
	}
	// The path is absolute because ripgrep 13 misapplies a parent's anchored rules to a relative one.
	cmd := exec.CommandContext(ctx, "rg", slices.Concat(flags, s.glob.flags(), []string{"--", s.path})...)
	var complaint prefix
	cmd.Stdin, cmd.Stderr = strings.NewReader(""), &complaint // The sandbox need not have /dev/null.
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("can't start ripgrep: %w", err)
	}
	stopped := false
	for out := bufio.NewReaderSize(stdout, 64<<10); !stopped; stopped = !consume(out) {
		if _, err := out.Peek(1); err != nil {
			break
		}
	}
	if stopped {
		_ = cmd.Process.Kill() // It may have ended already.
	}
	err = cmd.Wait()
	message := strings.TrimSpace(string(complaint))
	switch code := cmd.ProcessState.ExitCode(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case stopped, code == 0, code == 1:
	case code == 2 && s.isDir && strings.Contains(message, s.path+"/"):
		list.note("Some files could not be read: %s.", strings.ReplaceAll(message, "\n", "; "))
	case strings.Contains(message, "--multiline"): // Ripgrep suggests a flag that the model can't pass.
		return errMultiline
	default:
		return fmt.Errorf("ripgrep failed: %s", cmp.Or(message, err.Error()))
	}
	return nil
}

// A prefix keeps the first maxComplaint bytes written to it.
type prefix []byte

func (p *prefix) Write(data []byte) (int, error) {
	*p = append(*p, data[:min(len(data), maxComplaint-len(*p))]...)
	return len(data), nil
}
