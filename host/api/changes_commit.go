package api

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/guard"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/sdk/pb"
)

// Commit commits the chosen files of the working tree, and tells the model.
func (c *Changes) Commit(ctx context.Context, req *apipb.CommitRequest) (resp *apipb.CommitResponse, err error) {
	s, err := c.Store.Session(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(req.GetMessage()) == "" || len(req.GetFiles()) == 0 {
		return nil, pb.BadRequestf("A commit needs a message and at least one file.")
	}
	err = c.Sessions.Edit(ctx, s.GetId(), func(ctx context.Context, e *session.Editor) error {
		commit, err := c.checked(ctx, req)
		if err != nil {
			return err
		}
		result, err := c.runCommit(ctx, s, commit)
		if err != nil {
			return err
		}
		if resp = explainCommit(result); resp.GetFailure() != "" {
			return nil
		}
		subject, _, _ := strings.Cut(strings.TrimSpace(commit.Message), "\n")
		return e.Append(asideNode(fmt.Sprintf("The user committed %d of the changed files, as %.100q.", len(req.GetFiles()), subject)))
	})
	return resp, err
}

// checked makes sure that each file is still as the user saw it.
func (c *Changes) checked(ctx context.Context, req *apipb.CommitRequest) (commit guard.Commit, err error) {
	listed, err := c.ListChanges(ctx, &apipb.ListChangesRequest{Session: req.GetSession(), Scope: apipb.ChangeScope_CHANGE_SCOPE_TREE})
	if err != nil {
		return commit, err
	}
	files := map[string]*pb.ChangedFile{}
	for _, file := range listed.GetChanges().GetFiles() {
		files[string(file.GetPath())] = file
	}
	commit.Message, commit.Unsigned = req.GetMessage(), req.GetUnsigned()
	for _, seen := range req.GetFiles() {
		file := files[string(seen.GetPath())]
		if file == nil || !proto.Equal(file.GetAfter(), seen.GetAfter()) || !slices.Equal(file.GetFrom(), seen.GetFrom()) {
			return commit, pb.BadRequestf("%q has changed since it was shown.", seen.GetPath()).WithFix("Nothing was committed. Look at it as it is now, and try again.")
		}
		if why := file.GetGit().GetUncommittable(); why != "" {
			return commit, pb.BadRequestf("%q can't be committed here. %s", file.GetPath(), why)
		}
		if file.GetFrom() != nil {
			commit.Removed = append(commit.Removed, file.GetFrom())
		}
		if file.GetAfter() == nil || file.GetGit().GetDropped() {
			commit.Removed = append(commit.Removed, file.GetPath())
		} else {
			commit.Paths = append(commit.Paths, file.GetPath())
		}
	}
	return commit, nil
}

func (c *Changes) runCommit(ctx context.Context, s *pb.Session, commit guard.Commit) (*pb.ToolResult, error) {
	plugins, err := c.Equipment.Library.Bundled()
	if err != nil {
		return nil, err
	}
	shell := slices.IndexFunc(plugins, func(p *plugin.Plugin) bool { return p.Name == "shell" })
	if shell < 0 {
		return nil, pb.Setupf("The shell plugin is missing.").WithFix("Build Skep again with `make build`.")
	}
	terms, _, err := c.Equipment.Terms(ctx, s.GetProject())
	if err != nil {
		return nil, err
	}
	// A mode holds the model back, not the user. With no run, there is nowhere to ask for a grant.
	terms.Mode, terms.Ask = pb.Mode_MODE_DEFAULT, func(context.Context, *pb.Question) pb.Choice { return pb.Choice_CHOICE_NO }
	guarded, err := c.Equipment.Begin(s, terms)
	if err != nil {
		return nil, err
	}
	defer guarded.End()
	return guarded.Commit(ctx, plugins[shell], commit)
}

var (
	unsigned   = regexp.MustCompile(`(?i)failed to sign the data|gpg\.ssh\.defaultKeyCommand|couldn't load public key|cannot run gpg|failed to write commit object`)
	unnamed    = regexp.MustCompile(`(Author|Committer) identity unknown`)
	unfinished = regexp.MustCompile(`^Git has unfinished work`)
	locked     = regexp.MustCompile(`index\.lock: cannot overwrite`)
	displaced  = regexp.MustCompile(`appears as both a file and as a directory`)
)

func explainCommit(result *pb.ToolResult) *apipb.CommitResponse {
	resp := &apipb.CommitResponse{Output: strings.TrimSpace(result.GetText())}
	switch output := resp.GetOutput(); {
	case !result.GetIsError():
	case unsigned.MatchString(output):
		resp.Failure, resp.Fix = "Git couldn't sign the commit: your key is out of the sandbox's reach.", "Commit in the terminal, which has your key, or commit without a signature."
		resp.Unsignable = true
	case unnamed.MatchString(output):
		resp.Failure, resp.Fix = "Git doesn't know who you are.", "Set user.name and user.email with `git config --global` in the terminal, and try again."
	case unfinished.MatchString(output):
		resp.Failure, resp.Fix = "Git is in the middle of a merge, a rebase, a revert or a cherry-pick.", "Finish that in the terminal, or ask the agent to."
	case locked.MatchString(output):
		resp.Failure, resp.Fix = "Another git is at work in this repository.", "Try again once it has ended. If none is running, delete the index.lock that is named below."
	case displaced.MatchString(output):
		resp.Failure, resp.Fix = "A file and a folder have traded places, and only one of them is chosen.", "Choose the deleted files too."
	default:
		resp.Failure = "Git or one of the repository's hooks refused the commit."
		resp.Fix = "Mend what it reports, and try again. Hooks run in the sandbox, so one that needs more can be allowed it under Permissions."
	}
	return resp
}
