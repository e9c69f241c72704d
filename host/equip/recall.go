package equip

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/skep-agent/skep/host/agent"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// recallSpec is the one tool that the host runs itself. It reads the session's own log, and nothing else.
var recallSpec = &pb.ToolSpec{
	Name:        "recall",
	Description: `Search this session's earlier messages and tool output, which may no longer be in your context. A query such as "#12" opens that message.`,
	Parameters: `{"type":"object","properties":{"query":{"type":"string","minLength":1},` +
		`"offset":{"type":"integer","minimum":0,"description":"Byte to go on from, in an opened message"}},"required":["query"]}`,
}

const (
	maxHits = 12
	// maxPage is in tokens.
	maxPage = 12_000
)

type recall struct {
	store   *store.Store
	session string
	run     session.Run
	window  int
}

func (r recall) call(ctx context.Context, call agent.Call) (*pb.ToolResult, error) {
	var args struct {
		Query  string
		Offset int
	}
	if err := json.Unmarshal([]byte(call.GetArguments()), &args); err != nil {
		return nil, err
	}
	head, err := r.run.Head()
	if err != nil {
		return nil, err
	}
	if number, ok := strings.CutPrefix(strings.Trim(args.Query, ` "`), "#"); ok {
		if id, err := strconv.ParseUint(number, 10, 32); err == nil {
			return r.open(ctx, head, uint32(id), args.Offset)
		}
	}
	// The search's own call, and earlier ones, would match too.
	hits, err := r.store.Search(ctx, store.Query{Text: args.Query, Session: r.session, Leaf: head, Limit: 3 * maxHits})
	if err == nil {
		hits, err = r.asSent(ctx, head, hits, args.Query)
	}
	hits = slices.DeleteFunc(hits, func(hit store.Hit) bool {
		m := hit.Node.GetMessage()
		who, _ := transcribe(hit.Node)
		return who == "" || m.Result().GetTool() == recallSpec.GetName() || slices.ContainsFunc(slices.Collect(m.Calls()), func(c *pb.ToolCall) bool { return c.GetName() == recallSpec.GetName() })
	})
	if len(hits) == 0 {
		return &pb.ToolResult{Text: "Nothing earlier has all those words. Try fewer."}, err
	}
	var text strings.Builder
	for _, hit := range hits[:min(len(hits), maxHits)] {
		who, _ := transcribe(hit.Node)
		fmt.Fprintf(&text, "#%d %s: %s\n", hit.Node.GetId(), who, hit.Snippet)
	}
	if len(hits) > maxHits {
		text.WriteString("[There are older matches. Add words to find them.]")
	}
	return &pb.ToolResult{Text: text.String()}, nil
}

// open takes a node of any branch, since the summary of one names its nodes.
func (r recall) open(ctx context.Context, head, id uint32, offset int) (*pb.ToolResult, error) {
	node, err := r.store.Node(ctx, r.session, id)
	if err != nil {
		return nil, err
	}
	edits, err := r.editsSince(ctx, head, id)
	if err != nil {
		return nil, err
	}
	who, text := transcribe(node)
	if edit, ok := edits[id]; ok {
		text = edit
	}
	if private, err := r.store.Private(ctx, r.session, node); err != nil || private || who == "" {
		return pb.ToolError(fmt.Sprintf("#%d is not a message.", id)), err
	}
	result := new(pb.ToolResult)
	if offset == 0 {
		result.Images = slices.Collect(node.GetMessage().Images())
	}
	offset = min(offset, len(text))
	page := pb.Prefix(text[offset:], min(r.window/8, maxPage))
	result.Text = fmt.Sprintf("#%d %s:\n%s", id, who, page)
	if next := offset + len(page); next < len(text) {
		result.Text += fmt.Sprintf("\n[%d bytes more. Go on with offset %d.]", len(text)-next, next)
	}
	return result, nil
}

// asSent leaves the hits that match what the model was sent, and has them show that.
func (r recall) asSent(ctx context.Context, head uint32, hits []store.Hit, query string) (sent []store.Hit, err error) {
	if hits == nil {
		return nil, nil
	}
	edits, err := r.editsSince(ctx, head, hits[len(hits)-1].Node.GetId())
	if err != nil {
		return nil, err
	}
	for _, hit := range hits {
		matches := true
		if edit, ok := edits[hit.Node.GetId()]; ok {
			hit.Snippet, matches = store.Excerpt(edit, query)
		}
		if matches {
			sent = append(sent, hit)
		}
	}
	return sent, nil
}

// editsSince returns the latest text that hooks gave each node from oldest on. An edit on any branch counts, as any can be opened.
func (r recall) editsSince(ctx context.Context, head, oldest uint32) (map[uint32]string, error) {
	edits, results := map[uint32]string{}, map[string]uint32{}
	err := r.store.Backward(ctx, r.session, head, func(node *pb.Node, _ uint32) bool {
		for id, edit := range node.GetRevision().GetEdits() {
			if _, later := edits[id]; !later {
				edits[id] = edit
			}
		}
		// The user's own call is sent as a part of its result.
		if result := node.GetMessage().Result(); result != nil {
			results[result.GetCallId()] = node.GetId()
		} else if edit, ok := edits[results[node.GetUserCall().GetCall().GetId()]]; ok && node.GetUserCall() != nil {
			edits[node.GetId()] = edit
		}
		return node.GetId() > oldest
	})
	return edits, err
}

// transcribe returns whose a node's words are, and those words. Both are empty if the model never saw it.
func transcribe(node *pb.Node) (who, text string) {
	if act, ok := node.PluginAct(); ok && node.GetPluginNotice() == nil {
		return "the " + act.Plugin + " plugin", act.Words
	}
	switch m := node.GetMessage(); {
	case m.GetRole() == pb.Role_ROLE_USER, node.GetSaid() != "":
		return "user", m.Text() + node.GetSaid()
	case m.Result() != nil:
		return "result of " + m.Result().GetTool(), m.Result().GetText()
	case m != nil, node.GetUserCall() != nil:
		lines := []string{m.Text()}
		for call := range node.Calls() {
			lines = append(lines, call.GetName()+" "+call.GetArguments())
		}
		if who = "you"; m == nil {
			who = "the user's call"
		}
		return who, strings.TrimSpace(strings.Join(lines, "\n"))
	case node.GetPin() != "":
		return "user's rule", node.GetPin()
	case node.GetCompaction().GetCut() != nil, node.GetBranchSummary() != nil:
		return "summary", node.GetCompaction().GetCut().GetText() + node.GetBranchSummary().GetText()
	}
	return "", ""
}
