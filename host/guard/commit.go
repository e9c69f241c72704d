package guard

import (
	"context"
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
	// Paths are committed as they are in the folder. Untracked are those of them that git has yet to hear of.
	Paths, Untracked [][]byte
	Message          string
	Unsigned         bool
}

// commitScript commits only the paths, so the rest of the index stays as it is. If that fails, all of it does.
const commitScript = `in=%s
listed() { git "${@:2}" --pathspec-file-nul --pathspec-from-file="$in/$1"; }
if [ -s "$in/untracked" ]; then
	listed untracked add --intent-to-add || exit
	trap '[ $? = 0 ] || listed untracked rm --cached --force --quiet --ignore-unmatch' EXIT
	trap 'exit 130' INT TERM
fi
listed paths -c user.useConfigOnly=true commit --only --cleanup=whitespace --file="$in/message" %s`

// Commit runs git, and so the repository's hooks, in the session's sandbox. The caller has the session to itself.
func (s *Session) Commit(ctx context.Context, shell *plugin.Plugin, c Commit) (*pb.ToolResult, error) {
	in, err := os.MkdirTemp(string(s.output()), "commit")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(in)
	for name, data := range map[string][]byte{"paths": pathspecs(c.Paths), "untracked": pathspecs(c.Untracked), "message": []byte(c.Message)} {
		err = errors.Join(err, os.WriteFile(filepath.Join(in, name), data, 0o600))
	}
	if err != nil {
		return nil, err
	}
	option := ""
	if c.Unsigned {
		option = "--no-gpg-sign"
	}
	arguments, _ := json.Marshal(map[string]string{"command": fmt.Sprintf(commitScript, "'"+strings.ReplaceAll(in, "'", `'\''`)+"'", option)})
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

// pathspecs marks each as literal by itself. Git's option for that would reach the hooks, and spoil their patterns.
func pathspecs(paths [][]byte) (list []byte) {
	for _, path := range paths {
		list = fmt.Appendf(list, ":(literal)%s\x00", path)
	}
	return list
}
