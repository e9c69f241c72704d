package files

import (
	"bufio"
	"context"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

const usualFiles = 1000

type findArgs struct {
	Pattern, Path string
	Limit         *int
}

func find(ctx context.Context, _ *sdk.Call, args findArgs) (*pb.ToolResult, error) {
	s, err := newSearch(args.Path, args.Pattern)
	if err != nil {
		return nil, err
	}
	list := newListing(s.place, args.Limit, usualFiles)
	var lines []string
	err = s.run(ctx, list, []string{"--files"}, func(out *bufio.Reader) bool {
		record, _ := out.ReadString(0) // A record is cut short only if ripgrep fails, which run reports.
		path, whole := strings.CutSuffix(record, "\x00")
		if !whole || !s.covers(path) {
			return true
		}
		line := printable(s.short(path))
		if !list.admit(line) {
			return false
		}
		lines = append(lines, line)
		return true
	})
	if err != nil {
		return nil, err
	}
	if len(lines) == 0 {
		list.note("No files match. %s", ignoredNote)
	}
	slices.Sort(lines)
	return list.result(lines), nil
}
