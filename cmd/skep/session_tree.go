package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/api"
	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/sdk/pb"
)

func sessionTreeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "tree", Short: "Outline a session's branches"}
	req, asJSON := new(apipb.GetTreeRequest), jsonFlag(cmd)
	all := cmd.Flags().BoolP("all", "a", false, "outline every node, calls and results too")
	branches := cmd.Flags().Bool("branches", false, "list only the branches and the labels")
	only := cmd.Flags().String("branch", "", "outline only the branch that `NODE` is on")
	cmd.Flags().Uint32VarP(&req.Limit, "limit", "n", 100, "outline the newest `N` nodes, up to 10000")
	cmd.Flags().Uint32Var(&req.Before, "before", 0, "outline the nodes numbered below `N`")
	return onSession(cmd, func(ctx context.Context, skep *api.Service, id string, _ []string) (err error) {
		if req.Session = id; !*all {
			req.Kinds = []apipb.NodeKind{
				apipb.NodeKind_NODE_KIND_USER, apipb.NodeKind_NODE_KIND_REPLY, apipb.NodeKind_NODE_KIND_COMPACTION,
				apipb.NodeKind_NODE_KIND_SUMMARY, apipb.NodeKind_NODE_KIND_PIN, apipb.NodeKind_NODE_KIND_PLUGIN,
			}
		}
		if req.Branch, err = findNode(ctx, skep, id, *only); err != nil {
			return err
		}
		tree, err := skep.GetTree(ctx, req)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(tree)
		case *branches:
			return printBranches(tree)
		}
		err = printTree(tree)
		if tree.GetBefore() != 0 {
			tell("There is more: add --before %d. --branches lists every branch and label.", tree.GetBefore())
		}
		return err
	})
}

func outlineLine(node *apipb.Outline) string {
	kind := strings.ToLower(strings.TrimPrefix(node.GetKind().String(), "NODE_KIND_"))
	return fmt.Sprintf("%d %s: %s", node.GetId(), kind, node.GetText())
}

func printBranches(tree *apipb.GetTreeResponse) error {
	rows := [][]string{{"", "FROM", "END", "UPDATED", "STATE", "NAME", "FIRST MESSAGE"}}
	for _, b := range tree.GetBranches() {
		current := map[bool]string{true: "*"}[b.GetId() == tree.GetSession().GetBranch()]
		rows = append(rows, []string{
			current, fmt.Sprint(b.GetFrom()), fmt.Sprint(b.GetTip()), b.GetUpdated().AsTime().Local().Format(timeLayout),
			sessionState(&pb.Session{State: b.GetState()}), oneLine(b.GetName()), b.GetTitle(),
		})
	}
	err := printTable(rows)
	for _, label := range tree.GetLabels() {
		fmt.Printf("Node %d has the label %q.\n", label.GetNode(), label.GetText())
	}
	return err
}

// maxDepth keeps lines short in a session whose every branch grows from the last.
const maxDepth = 12

// A drawing is a page of a tree, with each branch set in at the place where it forks.
type drawing struct {
	*bufio.Writer
	head   uint32
	labels map[uint32]string
	nodes  map[uint32][]*apipb.Outline // by branch
	forks  map[uint32][]*pb.Branch     // by stem, in the order of their forks
}

func printTree(tree *apipb.GetTreeResponse) error {
	d := drawing{bufio.NewWriter(os.Stdout), tree.GetSession().GetHead(), map[uint32]string{}, map[uint32][]*apipb.Outline{}, map[uint32][]*pb.Branch{}}
	for _, label := range tree.GetLabels() {
		d.labels[label.GetNode()] = label.GetText()
	}
	for _, node := range tree.GetNodes() {
		d.nodes[node.GetBranch()] = append(d.nodes[node.GetBranch()], node)
	}
	for _, b := range slices.SortedStableFunc(slices.Values(tree.GetBranches()), func(a, b *pb.Branch) int { return cmp.Compare(a.GetFrom(), b.GetFrom()) }) {
		if stem := b.GetStem(); d.nodes[b.GetId()] != nil {
			if d.nodes[stem] == nil {
				stem = 0 // It isn't on this page.
			}
			d.forks[stem] = append(d.forks[stem], b)
		}
	}
	fmt.Fprintf(d, "%s\nSession %s, at node %d\n", tree.GetSession().GetTitle(), tree.GetSession().GetId(), d.head)
	for _, b := range d.forks[0] {
		d.branch(b, 0)
	}
	return d.Flush()
}

func (d drawing) branch(b *pb.Branch, depth int) {
	margin, title := strings.Repeat("│ ", min(depth, maxDepth)), "branch"
	if b.GetName() != "" {
		title += fmt.Sprintf(" %q", b.GetName())
	}
	if b.GetFrom() != 0 {
		title += fmt.Sprintf(" from %d", b.GetFrom())
	}
	title += fmt.Sprintf(" to %d", b.GetTip())
	if state := b.GetState(); state != pb.RunState_RUN_STATE_DONE && state != pb.RunState_RUN_STATE_UNSPECIFIED {
		title += ", " + stateName(state)
	}
	fmt.Fprintf(d, "%s┌ %s\n", margin, title)
	forks := d.forks[b.GetId()]
	for _, node := range d.nodes[b.GetId()] {
		for ; len(forks) > 0 && forks[0].GetFrom() < node.GetId(); forks = forks[1:] {
			d.branch(forks[0], depth+1)
		}
		line := outlineLine(node)
		if label := d.labels[node.GetId()]; label != "" {
			line += fmt.Sprintf("  [%s]", oneLine(label))
		}
		if node.GetId() == d.head {
			line += "  ← head"
		}
		fmt.Fprintf(d, "%s│ %s\n", margin, printable(line))
	}
	for _, fork := range forks {
		d.branch(fork, depth+1)
	}
}
