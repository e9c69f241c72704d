package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/sdk/pb"
)

func sessionLabelCommand() *cobra.Command {
	return namingCommand(&cobra.Command{Use: "label [NODE] TEXT", Short: `Label a node, by default the head; "" removes its label`},
		func(text string) *pb.Mark { return &pb.Mark{Kind: &pb.Mark_Label{Label: text}} })
}

func sessionNameCommand() *cobra.Command {
	return namingCommand(&cobra.Command{Use: "name [NODE] TEXT", Short: `Name the branch that a node is on, by default the current one; "" removes its name`},
		func(text string) *pb.Mark { return &pb.Mark{Kind: &pb.Mark_BranchName{BranchName: text}} })
}

func namingCommand(cmd *cobra.Command, mark func(text string) *pb.Mark) *cobra.Command {
	cmd.Args = cobra.RangeArgs(1, 2)
	return onSession(cmd, func(ctx context.Context, skep *api.Service, id string, args []string) error {
		last := len(args) - 1
		return markNode(ctx, skep, id, args[:last], mark(pb.ValidText(args[last])))
	})
}

// markNode marks the node that the arguments name, or the head if there are none.
func markNode(ctx context.Context, skep *api.Service, id string, args []string, mark *pb.Mark) error {
	node, err := findNode(ctx, skep, id, strings.Join(args, ""))
	if err == nil {
		_, err = skep.Mark(ctx, &apipb.MarkRequest{Session: id, Node: node, Mark: mark})
	}
	return err
}

func sessionDismissCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "dismiss [NODE]", Short: "Stop marking a branch as interrupted, by default the current one", Args: cobra.MaximumNArgs(1)}
	return onSession(cmd, func(ctx context.Context, skep *api.Service, id string, args []string) error {
		return markNode(ctx, skep, id, args, &pb.Mark{Kind: &pb.Mark_Dismissed{Dismissed: true}})
	})
}

func sessionRenameCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rename TITLE", Short: "Give a session a title", Args: cobra.ExactArgs(1)}
	return onSession(cmd, func(ctx context.Context, skep *api.Service, id string, args []string) error {
		return markSession(ctx, skep, id, "Renamed", &pb.Mark{Kind: &pb.Mark_Title{Title: args[0]}})
	})
}

func markSession(ctx context.Context, skep *api.Service, id, done string, mark *pb.Mark) error {
	marked, err := skep.Mark(ctx, &apipb.MarkRequest{Session: id, Mark: mark})
	if err == nil {
		tell("%s %s: %s", done, marked.GetSession().GetId(), marked.GetSession().GetTitle())
	}
	return err
}

func sessionArchiveCommand(archived bool) *cobra.Command {
	mark := &pb.Mark{Kind: &pb.Mark_Archived{Archived: archived}}
	if archived {
		cmd := &cobra.Command{Use: "archive", Short: "Hide a session from the list, and keep it"}
		return onSession(cmd, func(ctx context.Context, skep *api.Service, id string, _ []string) error {
			return markSession(ctx, skep, id, "Archived", mark)
		})
	}
	cmd := onSession(&cobra.Command{Use: "unarchive", Short: "List an archived session again"},
		func(ctx context.Context, skep *api.Service, id string, _ []string) error {
			return markSession(ctx, skep, id, "Unarchived", mark)
		})
	cmd.Args = cobra.MatchAll(cmd.Args, func(_ *cobra.Command, args []string) error {
		if len(args) == 0 && !cmd.Flags().Changed("session") {
			return errors.New("unarchive needs an id, which `skep session list --archived` shows")
		}
		return nil
	})
	return cmd
}

func sessionRelinkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "relink [OLD_FOLDER]", Short: "Bring the sessions of a renamed folder to this one", Args: cobra.MaximumNArgs(1),
		Long: `Bring all the sessions of a renamed folder to this one, or with -s just one session.
With neither, it offers the sessions of the one folder that is gone. What you allowed there isn't allowed here.`,
	}
	named, yes := cmd.Flags().StringP("session", "s", "", "relink the session `ID` alone"), yesFlag(cmd)
	cmd.RunE = withProject(func(ctx context.Context, skep *api.Service, project string, args []string) error {
		mark := &pb.Mark{Kind: &pb.Mark_Project{Project: project}}
		if cmd.Flags().Changed("session") {
			return markSession(ctx, skep, *named, "Relinked", mark)
		}
		all, err := listSessions(ctx, skep, true, true)
		if err != nil {
			return err
		}
		old, err := oldFolder(all.GetSessions(), args)
		if err != nil {
			return err
		}
		if len(args) == 0 && !*yes {
			if err := confirm(ctx, fmt.Sprintf("Bring the sessions of %s to %s?", old, project)); err != nil {
				return err
			}
		}
		for _, s := range all.GetSessions() {
			if s.GetProject() == old {
				if err := markSession(ctx, skep, s.GetId(), "Relinked", mark); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return cmd
}

func oldFolder(sessions []*pb.Session, args []string) (string, error) {
	if len(args) > 0 {
		old, err := filepath.Abs(args[0])
		if err == nil && !slices.ContainsFunc(sessions, func(s *pb.Session) bool { return s.GetProject() == old }) {
			err = pb.BadRequestf("No session is of the folder %s.", old).WithFix("`skep session list --all` shows their folders.")
		}
		return old, err
	}
	switch gone := goneFolders(sessions); len(gone) {
	case 0:
		return "", pb.BadRequestf("No session's folder is gone.").WithFix("Name the old folder, or a session with -s.")
	case 1:
		return gone[0], nil
	default:
		return "", pb.BadRequestf("Several folders are gone:\n%s", indent(strings.Join(gone, "\n"), "  ")).WithFix("Name the one that this folder was.")
	}
}

func sessionDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "delete", Short: "Delete a session for good, with all its branches"}
	yes := yesFlag(cmd)
	return onSession(cmd, func(ctx context.Context, skep *api.Service, id string, _ []string) error {
		got, err := skep.GetSession(ctx, &apipb.GetSessionRequest{Session: id, Limit: 1})
		if err != nil {
			return err
		}
		s := got.GetSession()
		fate, unmerged, err := worktreeFate(ctx, skep, s)
		if err == nil && !*yes {
			err = confirm(ctx, fmt.Sprintf("%sDelete %s, %q, for good?", fate, s.GetId(), s.GetTitle()))
		}
		if err != nil {
			return err
		}
		deleted, err := skep.DeleteSession(ctx, &apipb.DeleteSessionRequest{Session: s.GetId(), Unmerged: unmerged})
		if err == nil {
			tell("%s", strings.TrimSpace(fmt.Sprintf("Deleted %s: %s\n%s", s.GetId(), s.GetTitle(), deleted.GetWarning())))
		}
		return err
	})
}
