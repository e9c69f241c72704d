package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/sdk/pb"
)

const timeLayout = "2006-01-02 15:04"

func sessionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "session", Short: "Find, read, branch, copy and delete sessions", Args: cobra.NoArgs,
		Long: `Find, read, branch, copy and delete sessions.

A command works on this folder's latest session, unless -s ID names another. The start of an id will do.
A NODE is a number that "show" or "tree" prints, a label, or the name of a branch, which means its end.`,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(sessionListCommand(), sessionShowCommand(), sessionSearchCommand(), sessionRerunCommand())
	cmd.AddCommand(sessionTreeCommand(), sessionGotoCommand(), sessionLabelCommand(), sessionNameCommand(), sessionDismissCommand())
	cmd.AddCommand(sessionContextCommand(), sessionCompactCommand(), sessionPinCommand(), sessionUnpinCommand(), sessionRewindCommand())
	cmd.AddCommand(sessionForkCommand(), sessionCloneCommand(), sessionExportCommand(), sessionImportCommand())
	cmd.AddCommand(sessionMergeCommand(), sessionRemoveWorktreeCommand())
	cmd.AddCommand(sessionRenameCommand(), sessionArchiveCommand(true), sessionArchiveCommand(false), sessionRelinkCommand(), sessionDeleteCommand())
	return cmd
}

// onSession makes work a command's, on the session that -s names, or else on the latest. A command
// with no arguments of its own also takes the id as one.
func onSession(cmd *cobra.Command, work func(ctx context.Context, skep *api.Service, id string, args []string) error) *cobra.Command {
	named, bare := cmd.Flags().StringP("session", "s", "", "the session's `ID`, instead of this folder's latest"), cmd.Args == nil
	if bare {
		cmd.Use, cmd.Args = cmd.Use+" [ID]", cobra.MaximumNArgs(1)
	}
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		given := cmd.Flags().Changed("session")
		if bare && len(args) > 0 {
			if given {
				return errors.New("name the session once")
			}
			*named, given = args[0], true
		}
		if given && *named == "" {
			return errors.New("the session's id is empty")
		}
		return nil
	}
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, args []string) error {
		id, err := sessionID(ctx, skep, *named)
		if err != nil {
			return err
		}
		return work(ctx, skep, id, args)
	})
	return cmd
}

// tell prints a line for the user on stderr.
func tell(format string, args ...any) {
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf(format, args...)))
}

// sessionID returns named, or if that is empty the id of the current folder's latest session.
func sessionID(ctx context.Context, skep *api.Service, named string) (string, error) {
	if named != "" {
		return named, nil
	}
	list, err := listSessions(ctx, skep, false, false)
	if err != nil {
		return "", err
	}
	if len(list.GetSessions()) == 0 {
		return "", pb.BadRequestf("This folder has no session yet.").
			WithFix("`skep run PROMPT` starts one, and `skep session list --all` shows other folders'.%s", elsewhere(ctx, skep))
	}
	return inThisWorktree(list.GetSessions())[0].GetId(), nil
}
