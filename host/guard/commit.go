package guard

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/sdk/pb"
)

// A Commit is one that the user has asked for.
type Commit struct {
	// Paths are committed as they are in the folder, and Removed are taken out of the repository.
	Paths, Removed [][]byte
	Message        string
	Unsigned       bool
}

//go:embed commit.bash
var commitScript string

// Commit runs git, and so the repository's hooks, in the session's sandbox. The caller has the session to itself.
func (s *Session) Commit(ctx context.Context, shell *plugin.Plugin, c Commit) (*pb.ToolResult, error) {
	in, err := os.MkdirTemp(string(s.output()), "commit")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(in)
	for name, data := range map[string][]byte{"paths": listOf(c.Paths), "removed": listOf(c.Removed), "message": []byte(c.Message)} {
		err = errors.Join(err, os.WriteFile(filepath.Join(in, name), data, 0o600))
	}
	if err != nil {
		return nil, err
	}
	option := ""
	if c.Unsigned {
		option = "--no-gpg-sign"
	}
	arguments, _ := json.Marshal(map[string]string{"command": fmt.Sprintf("in='%s' option=%s\n%s", strings.ReplaceAll(in, "'", `'\''`), option, commitScript)})
	call := agent.Call{ToolCall: &pb.ToolCall{Id: "commit", Name: "bash", Arguments: string(arguments)}, User: &pb.UserCall{Private: true}, Output: func(string) {}}

	s.edited.Store(true)
	defer s.edited.Store(false)
	defer s.holdNews()()
	_, release := s.Use(shell)
	defer release()
	s.mu.Lock()
	t := s.tools[shell.Name]
	s.mu.Unlock()
	_, result, err := s.attempt(ctx, t, Call{Call: call})
	if err != nil {
		return nil, err
	}
	return s.annotate(result), nil
}

func listOf(paths [][]byte) (list []byte) {
	for _, path := range paths {
		list = append(append(list, path...), 0)
	}
	return list
}
