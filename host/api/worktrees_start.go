package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/equip"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// SurveyWorktree says what a new worktree would start from.
func (s *Service) SurveyWorktree(ctx context.Context, req *apipb.SurveyWorktreeRequest) (*apipb.SurveyWorktreeResponse, error) {
	root, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	worktrees, err := s.Equipment.Worktrees()
	if err != nil {
		return nil, err
	}
	from, err := worktrees.Survey(ctx, root)
	return &apipb.SurveyWorktreeResponse{From: from}, err
}

// SetWorktreeSettings writes to the user's entry for the project.
func (s *Service) SetWorktreeSettings(_ context.Context, req *apipb.SetWorktreeSettingsRequest) (*apipb.SetWorktreeSettingsResponse, error) {
	root, err := s.Equipment.Root(req.GetProject())
	if err != nil {
		return nil, err
	}
	var setup any
	var globs []string
	if command := strings.TrimSpace(req.GetSetup()); command != "" {
		setup = command
	}
	for line := range strings.Lines(req.GetCopy()) {
		if glob := strings.TrimSpace(line); glob != "" {
			globs = append(globs, glob)
		}
	}
	if req.Setup != nil {
		err = s.Equipment.Folders.Set(setup, "projects", root, "worktree", "setup")
	}
	if req.Copy != nil && err == nil {
		err = s.Equipment.Folders.Set(globs, "projects", root, "worktree", "copy")
	}
	return &apipb.SetWorktreeSettingsResponse{}, err
}

// startApart starts a session in a worktree: a new one of the project's if the request asks, or else tree.
func (s *Service) startApart(ctx context.Context, req *apipb.SendRequest, m session.Message, tree *pb.Worktree) (_ *apipb.SendResponse, err error) {
	m.Project = cmp.Or(tree.GetProject(), m.Project)
	notice, setup := fmt.Sprintf("This session works in the worktree on %s.", tree.GetBranch()), ""
	if req.GetWorktree() {
		if tree, notice, setup, err = s.addWorktree(ctx, m.Project, req.GetText()); err != nil {
			return nil, err
		}
		defer func() {
			if worktrees, _ := s.Equipment.Worktrees(); err != nil {
				err = errors.Join(err, worktrees.Discard(context.WithoutCancel(ctx), tree))
			}
		}()
	}
	if m.Input, err = s.input(ctx, tree.GetFolder(), req); err != nil {
		return nil, err
	}
	if setup != "" {
		equip.SetUp(&m.Input, setup)
	}
	first := &pb.Node{Id: 1, Time: timestamppb.Now(), Kind: &pb.Node_Notice{Notice: notice}}
	made, err := s.Store.Adopt(store.Copy{Project: m.Project, Worktree: tree, Nodes: []*pb.Node{first}})
	if err != nil {
		return nil, err
	}
	defer s.Sessions.Announce()
	m.Session = made.GetId()
	if _, _, err := s.Sessions.Send(ctx, m); err != nil {
		ctx := context.WithoutCancel(ctx)
		return nil, errors.Join(err, s.Sessions.Edit(ctx, m.Session, func(ctx context.Context, _ *session.Editor) error { return s.Store.Delete(ctx, m.Session) }))
	}
	return &apipb.SendResponse{Session: m.Session}, nil
}

// addWorktree returns a new worktree, what the user should know of it, and its set-up command.
func (s *Service) addWorktree(ctx context.Context, project, text string) (tree *pb.Worktree, notice, setup string, err error) {
	terms, _, err := s.Equipment.Terms(ctx, project)
	if err != nil {
		return nil, "", "", err
	}
	worktrees, err := s.Equipment.Worktrees()
	if err != nil {
		return nil, "", "", err
	}
	tree, added, err := worktrees.Add(ctx, project, branchName(text), terms.Worktree.Copy)
	if err != nil {
		return nil, "", "", err
	}
	said := []string{fmt.Sprintf("This session works in a worktree of its own, on %s, from the latest commit of %s.", tree.GetBranch(), cmp.Or(tree.GetBase(), "your checkout"))}
	if n := added.GetFrom().GetUncommitted(); n > 0 {
		said = append(said, fmt.Sprintf("Your uncommitted changes to %s stay behind.", pb.Count(n, "file")))
	}
	if copied := added.GetCopied(); copied != nil {
		said = append(said, "Copied "+someOf(copied)+".")
	} else if terms.Worktree.Copy != nil {
		said = append(said, "No ignored file was copied.")
	}
	said = append(said, added.GetSkipped()[:min(len(added.GetSkipped()), named)]...)
	if terms.Request.Setup != "" && terms.Worktree.Setup == "" {
		said = append(said, "The project's set-up command was not run, since you haven't approved it. `skep trust` shows it.")
	}
	return tree, strings.Join(said, " "), terms.Worktree.Setup, nil
}

// named is how many paths a sentence names.
const named = 5

func someOf(paths []string) string {
	if len(paths) > named {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:named], ", "), len(paths)-named)
	}
	return strings.Join(paths, ", ")
}

var branchWord = regexp.MustCompile(`^[a-z0-9]{1,12}$`)

// branchName returns the start of a branch's name, from the first words of a message. A command may be private.
func branchName(text string) string {
	name := "skep/"
	if !strings.HasPrefix(text, "!") {
		for word := range strings.FieldsSeq(strings.ToLower(store.Title(text))) {
			if word = strings.Trim(word, `.,:;?!"'`); branchWord.MatchString(word) && len(name) < 20 {
				name += word + "-"
			}
		}
	}
	return name
}
