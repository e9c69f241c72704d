package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/sdk/pb"
)

func sessionMergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "merge", Short: "Merge the work in a session's worktree into your checkout",
		Long: `Merge the work in a session's worktree, committed or not, into the branch that your checkout is on.
It shows what it would do, and asks. Your uncommitted changes stay as they are, staged or not.
The exit status is 1 if something is in the way.`,
		Example: `  skep session merge --dry-run --diff
  skep session merge -m "Split the parser"
  skep session merge --resolve`,
	}
	req, flags, yes, asJSON := new(apipb.MergeWorktreeRequest), cmd.Flags(), yesFlag(cmd), jsonFlag(cmd)
	dryRun, diffs := flags.Bool("dry-run", false, "only show what it would do"), flags.Bool("diff", false, "show each file's change")
	resolve := flags.Bool("resolve", false, "have the agent resolve any conflicts in the worktree first")
	flags.StringVarP(&req.Message, "message", "m", "", "commit what is uncommitted with this `text`, instead of the session's title")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "resolve")
	return onSession(cmd, func(ctx context.Context, skep *api.Service, id string, _ []string) error {
		req.Session = id
		resp, err := skep.MergeWorktree(ctx, req)
		if err == nil && *resolve && hasConflict(resp.GetPlan()) {
			if err = resolveConflicts(ctx, skep, id); err == nil {
				resp, err = skep.MergeWorktree(ctx, req)
			}
		}
		if err != nil {
			return err
		}
		plan := resp.GetPlan()
		if !*dryRun {
			printMerge(os.Stderr, plan, *diffs)
		} else if !*asJSON {
			printMerge(os.Stdout, plan, *diffs)
		}
		if !*dryRun && plan.GetObstacle() == nil && hasWork(plan) {
			if !*yes {
				if err := confirm(ctx, "Go ahead?"); err != nil {
					return err
				}
			}
			req.Plan = plan.GetId()
			if resp, err = skep.MergeWorktree(ctx, req); err != nil {
				return err
			}
			tell("Merged. %s is at %.12s.", plan.GetInto(), resp.GetCommit())
			for _, line := range resp.GetSetAside() {
				tell("%s", line)
			}
		}
		if *asJSON {
			err = printJSON(resp)
		}
		if obstacle := plan.GetObstacle(); hasConflict(plan) {
			return pb.BadRequestf("%s", obstacle.GetMessage()).WithFix("`skep session merge %s --resolve` has the agent resolve that in the worktree.", id)
		} else if obstacle != nil {
			return obstacle
		}
		return err
	})
}

func hasWork(plan *pb.MergePlan) bool {
	return plan.GetCommits()+plan.GetUncommitted() > 0 || len(plan.GetFiles()) > 0
}

func hasConflict(plan *pb.MergePlan) bool {
	return slices.ContainsFunc(plan.GetFiles(), func(file *pb.MergedFile) bool { return file.GetState() == pb.MergedState_MERGED_STATE_CONFLICT })
}

// resolveConflicts runs the agent on them. Stdout is the merge's, so all that the run says goes to stderr.
func resolveConflicts(ctx context.Context, skep *api.Service, id string) error {
	caught, err := skep.CatchUpWorktree(ctx, &apipb.CatchUpWorktreeRequest{Session: id})
	if err != nil || caught.GetPrompt() == "" {
		return err
	}
	stdout := os.Stdout
	os.Stdout = os.Stderr
	defer func() { os.Stdout = stdout }()
	f := newFollower(skep, false)
	sent, err := skep.Send(ctx, &apipb.SendRequest{Session: id, Literal: caught.GetPrompt(), Attended: f.user != nil})
	if err != nil {
		return err
	}
	return f.follow(ctx, sent.GetSession(), sent.GetAfter())
}

func printMerge(w io.Writer, plan *pb.MergePlan, diffs bool) {
	out := bufio.NewWriter(w)
	defer out.Flush()
	if hasWork(plan) {
		fmt.Fprintf(out, "Merge %s and %s into %s:\n", pb.Count(plan.GetCommits(), "commit"), pb.Count(plan.GetUncommitted(), "uncommitted file"), printable(plan.GetInto()))
	} else {
		fmt.Fprintf(out, "There is nothing to merge: %s has all the work.\n", printable(plan.GetInto()))
	}
	for _, file := range plan.GetFiles() {
		verb, line := strings.TrimPrefix(file.GetChange().String(), "MERGED_CHANGE_"), file.GetPath()
		if quoted := strconv.Quote(line); quoted != `"`+line+`"` {
			line = quoted
		}
		if file.GetWhy() != "" {
			verb, line = strings.TrimPrefix(file.GetState().String(), "MERGED_STATE_"), line+": "+printable(file.GetWhy())
		}
		fmt.Fprintf(out, "  %-9s %s\n", strings.ToLower(verb), line)
		if diffs {
			fmt.Fprint(out, printable(file.GetDiff()))
		}
	}
	for _, path := range plan.GetLeftOut() {
		fmt.Fprintf(out, "  %-9s %s: it is private, or a repository of its own\n", "skip", printable(path))
	}
}

func sessionRemoveWorktreeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "remove-worktree", Short: "Delete a session's worktree, and keep any unmerged work on its branch",
		Long: `Delete a session's worktree, with the ignored files in it. Unmerged work is committed, and kept on its branch.
The session, and any other that works there, goes on in the project's folder.`,
	}
	yes := yesFlag(cmd)
	return onSession(cmd, func(ctx context.Context, skep *api.Service, id string, _ []string) error {
		req := &apipb.RemoveWorktreeRequest{Session: id, Preview: true}
		resp, err := skep.RemoveWorktree(ctx, req)
		if err == nil && !*yes {
			err = confirm(ctx, strings.TrimSpace(resp.GetWarning()+" Delete the worktree, with its ignored files?"))
		}
		if err != nil {
			return err
		}
		req.Preview, req.Unmerged = false, resp.GetWarning() != ""
		if resp, err = skep.RemoveWorktree(ctx, req); err == nil {
			tell("Removed the worktree. %s", cmp.Or(resp.GetWarning(), "It had no unmerged work."))
		}
		return err
	})
}

// worktreeFate says what deleting a session would do to its worktree, and whether that has unmerged work.
func worktreeFate(ctx context.Context, skep *api.Service, s *pb.Session) (words string, unmerged bool, err error) {
	if s.GetWorktree() == nil {
		return "", false, nil
	}
	resp, err := skep.RemoveWorktree(ctx, &apipb.RemoveWorktreeRequest{Session: s.GetId(), Preview: true})
	if err != nil || resp.GetOthers() > 0 {
		return "", false, err
	}
	return strings.TrimSpace("Its worktree goes too. "+resp.GetWarning()) + " ", resp.GetWarning() != "", nil
}

// inThisWorktree narrows sessions to those that work in the current folder, if that is a worktree.
func inThisWorktree(sessions []*pb.Session) []*pb.Session {
	here, _ := os.Stat(".")
	if own := slices.DeleteFunc(slices.Clone(sessions), func(s *pb.Session) bool {
		folder, err := os.Stat(s.GetWorktree().GetFolder())
		return err != nil || !os.SameFile(folder, here)
	}); len(own) > 0 {
		return own
	}
	return sessions
}
