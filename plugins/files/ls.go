package files

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

const usualEntries = 500

type lsArgs struct {
	Path  string
	Limit *int
}

func ls(_ context.Context, _ *sdk.Call, args lsArgs) (*pb.ToolResult, error) {
	p, err := locate(args.Path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(p.path); err == nil && !info.IsDir() {
		return &pb.ToolResult{Text: withNotes(printable(p.name), "This is a file, not a folder.")}, nil
	}
	entries, err := os.ReadDir(p.path)
	if err != nil {
		return nil, p.explain(err)
	}
	list := newListing(p, args.Limit, usualEntries)
	if len(entries) == 0 {
		list.note("The folder is empty.")
	}
	var lines []string
	for _, entry := range entries {
		line := describe(p.path, entry)
		if !list.admit(line) {
			break
		}
		lines = append(lines, line)
	}
	return list.result(lines), nil
}

func describe(dir string, entry fs.DirEntry) string {
	name := printable(entry.Name())
	if entry.IsDir() {
		return name + "/"
	}
	if entry.Type() == fs.ModeSymlink {
		if target, err := os.Readlink(filepath.Join(dir, entry.Name())); err == nil {
			return name + " -> " + printable(target)
		}
	}
	return name
}
