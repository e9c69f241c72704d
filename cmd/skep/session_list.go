package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/sdk/pb"
)

func sessionListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List this folder's sessions, latest first", Args: cobra.NoArgs}
	all, asJSON := cmd.Flags().BoolP("all", "a", false, "list every project's"), jsonFlag(cmd)
	archived := cmd.Flags().Bool("archived", false, "list the archived ones too")
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, _ []string) error {
		list, err := listSessions(ctx, skep, *all, *archived)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(list)
		case len(list.GetSessions()) == 0:
			tell("There are no sessions here. `skep run PROMPT` starts one, and --all lists every project's.%s", elsewhere(ctx, skep))
			return nil
		}
		rows := [][]string{{"ID", "UPDATED", "STATE", "MODEL", "TITLE", "PROJECT"}}
		for _, s := range list.GetSessions() {
			updated := s.GetUpdated().AsTime().Local().Format(timeLayout)
			rows = append(rows, []string{s.GetId(), updated, sessionState(s), oneLine(s.GetModel()), s.GetTitle(), projectOf(s)})
		}
		return printTable(withProjects(rows, *all))
	})
	return cmd
}

func listSessions(ctx context.Context, skep *api.Service, all, archived bool) (*apipb.ListSessionsResponse, error) {
	req := &apipb.ListSessionsRequest{Archived: archived}
	if !all {
		var err error
		if req.Project, err = currentProject(ctx, skep); req.GetProject() == "" {
			return nil, err
		}
	}
	return skep.ListSessions(ctx, req)
}

func sessionState(s *pb.Session) string {
	state := stateName(s.GetState())
	if s.GetState() == pb.RunState_RUN_STATE_UNSPECIFIED {
		state = "new"
	}
	if s.GetWorktree() != nil {
		state += ", in a worktree"
	}
	if s.GetArchived() {
		state += ", archived"
	}
	return state
}

func projectOf(s *pb.Session) string {
	if s.GetStranded() {
		return s.GetProject() + " (folder gone)"
	}
	return s.GetProject()
}

// goneFolders returns the projects whose folder is no longer there, latest first.
func goneFolders(sessions []*pb.Session) (folders []string) {
	for _, s := range sessions {
		if s.GetStranded() && !slices.Contains(folders, s.GetProject()) {
			folders = append(folders, s.GetProject())
		}
	}
	return folders
}

// elsewhere returns lines on where the sessions of a folder that seems to have none may be.
func elsewhere(ctx context.Context, skep *api.Service) (hints string) {
	if here, _ := listSessions(ctx, skep, false, true); len(here.GetSessions()) > 0 {
		hints = "\nThis folder has archived sessions, which `skep session list --archived` shows."
	}
	all, _ := listSessions(ctx, skep, true, true)
	if gone := goneFolders(all.GetSessions()); len(gone) > 0 {
		hints += fmt.Sprintf("\nSome sessions' folders are gone, such as %s. If this is one of them, renamed, `skep session relink` brings its sessions here.", gone[0])
	}
	return hints
}

func sessionSearchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "search WORDS", Short: "Find words in all sessions", Args: cobra.MinimumNArgs(1),
		Long: `Find the messages, calls, results and summaries that have all the words, in all sessions.
Case and accents don't matter, and the last word may be the start of one. Put -- before a word that starts with a dash.`,
	}
	req, asJSON := new(apipb.SearchRequest), jsonFlag(cmd)
	cmd.Flags().StringVarP(&req.Session, "session", "s", "", "search the session `ID` alone")
	cmd.Flags().Uint32VarP(&req.Limit, "limit", "n", 20, "show at most `N` nodes, up to 500")
	here := cmd.Flags().Bool("here", false, "search this folder's sessions alone")
	cmd.RunE = withHost(func(ctx context.Context, skep *api.Service, args []string) (err error) {
		if req.Text = pb.ValidText(strings.Join(args, " ")); *here {
			if req.Project, err = currentProject(ctx, skep); req.GetProject() == "" {
				return err
			}
		}
		found, err := skep.Search(ctx, req)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(found)
		case len(found.GetSessions()) == 0:
			tell("Nothing was found.")
		}
		for _, f := range found.GetSessions() {
			fmt.Println(printable(fmt.Sprintf("%s  %s  in %s", f.GetSession().GetId(), f.GetSession().GetTitle(), projectOf(f.GetSession()))))
			for _, node := range f.GetNodes() {
				fmt.Println("  " + printable(outlineLine(node)))
			}
		}
		return nil
	})
	return cmd
}
