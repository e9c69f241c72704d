package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/sdk/pb"
)

func sessionShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show", Short: "Show a session's current branch, with its nodes' numbers"}
	asJSON, at := jsonFlag(cmd), cmd.Flags().String("at", "", "show the path to `NODE` instead")
	limit := cmd.Flags().Uint32P("limit", "n", 0, "show only the last `N` nodes")
	return onSession(cmd, func(ctx context.Context, skep *api.Service, id string, _ []string) error {
		leaf, err := findNode(ctx, skep, id, *at)
		if err != nil {
			return err
		}
		got, err := skep.GetSession(ctx, &apipb.GetSessionRequest{Session: id, Leaf: leaf, Limit: *limit})
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(got)
		}
		return printTranscript(got.GetSession(), got.GetNodes())
	})
}

func printTranscript(s *pb.Session, nodes []*pb.Node) error {
	out := bufio.NewWriter(os.Stdout)
	say := func(format string, args ...any) { fmt.Fprintln(out, printable(fmt.Sprintf(format, args...))) }
	say("%s\nSession %s in %s", s.GetTitle(), s.GetId(), projectOf(s))
	spent := fmt.Sprintf("%d tokens in and %d out", s.GetUsage().GetInput(), s.GetUsage().GetOutput())
	if cost := s.GetUsage().GetCost(); cost > 0 {
		spent += ", " + dollars(cost)
	}
	say("%s, %s, %s", sessionState(s), cmp.Or(s.GetModel(), "no model yet"), spent)

	calls, delivered := map[string]*pb.ToolCall{}, map[uint32]bool{}
	for _, node := range nodes {
		delivered[cmp.Or(node.GetDelivers(), node.GetWithdrawn())] = true
	}
	for _, node := range nodes {
		for call := range node.CallsAsMade() {
			calls[call.GetId()] = call
		}
		text := nodeText(node)
		if result := node.GetMessage().Result(); result != nil {
			call := cmp.Or(calls[result.GetCallId()], &pb.ToolCall{Name: result.GetTool()})
			text = fmt.Sprintf("→ %s\n%s", describeCall(call), indent(result.GetText(), "  "))
			delete(calls, result.GetCallId())
		}
		if text != "" && !delivered[node.GetId()] {
			say("\n#%d\n%s", node.GetId(), text)
		}
	}
	for _, call := range calls {
		say("\n→ %s\n  [%s]", describeCall(call), map[bool]string{true: "running", false: "no result here"}[s.GetState() == pb.RunState_RUN_STATE_RUNNING])
	}
	return out.Flush()
}

// nodeText returns what a reader should see of any node but a result, which may be nothing.
func nodeText(node *pb.Node) string {
	if act, ok := node.PluginAct(); ok {
		return actText(act)
	}
	switch kind := node.GetKind().(type) {
	case *pb.Node_Slash:
		return indent(kind.Slash.Typed(), "> ")
	case *pb.Node_Message:
		if kind.Message.GetRole() != pb.Role_ROLE_USER {
			return strings.TrimSpace(kind.Message.Text())
		}
		lines := []string{cmp.Or(kind.Message.GetTyped(), kind.Message.Text())}
		for image := range kind.Message.Images() {
			lines = append(lines, fmt.Sprintf("[an image, %d×%d]", image.GetWidth(), image.GetHeight()))
		}
		return indent(strings.Join(lines, "\n"), "> ")
	case *pb.Node_Notice, *pb.Node_Repair:
		return "[" + node.GetNotice() + node.GetRepair().GetText() + "]"
	case *pb.Node_Queued:
		return "[not delivered]\n" + indent(kind.Queued.GetText(), "> ")
	case *pb.Node_Compaction:
		return compactionText(kind.Compaction)
	case *pb.Node_BranchSummary:
		return fmt.Sprintf("[summary of the branch that was left at #%d]\n%s", kind.BranchSummary.GetFrom(), indent(kind.BranchSummary.GetText(), "  "))
	case *pb.Node_Pin:
		return "[pinned]\n" + indent(kind.Pin, "> ")
	case *pb.Node_Unpin:
		return fmt.Sprintf("[unpinned #%d]", kind.Unpin)
	case *pb.Node_Aside:
		return "[told to the model]\n" + indent(kind.Aside, "  ")
	case *pb.Node_RunEnd:
		if end := kind.RunEnd; end.GetState() != pb.RunState_RUN_STATE_DONE {
			return strings.TrimSpace("[" + stateName(end.GetState()) + "] " + explain(end.GetError()))
		}
	}
	return ""
}

func compactionText(c *pb.Compaction) string {
	text := "[compacted"
	if c.GetTokensAfter() > 0 {
		text += fmt.Sprintf(" from %d to %d tokens", c.GetTokensBefore(), c.GetTokensAfter())
	}
	if masked := len(c.GetMasked()); masked > 0 {
		text += fmt.Sprintf(", results masked: %d", masked)
	}
	if cut := c.GetCut(); cut != nil {
		text += fmt.Sprintf(", kept whole from #%d", cut.GetKept())
	}
	return strings.TrimSpace(text + "] " + c.GetCause() + "\n" + indent(c.GetCut().GetSummary(), "  "))
}
