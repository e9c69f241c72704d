package transfer

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// Markdown returns a path for people to read. All that anyone said is in a fence, so none of it
// becomes a heading, a link or HTML. Private calls are left out unless they are asked for.
func Markdown(session *pb.Session, path []*pb.Node, private bool) []byte {
	page := fmt.Appendf(nil, "# %s\n", inline(cmp.Or(session.GetTitle(), "Untitled")))
	block := func(heading, text string) {
		if text = strings.Trim(text, "\r\n"); strings.TrimSpace(text) == "" {
			return
		}
		fence := "```"
		for _, run := range backticks.FindAllString(text, -1) {
			fence = max(fence, run+"`")
		}
		page = fmt.Appendf(page, "\n%s\n\n%stext\n%s\n%s\n", heading, fence, text, fence)
	}
	calls, hidden := map[string]*pb.ToolCall{}, map[string]bool{}
	for _, node := range path {
		message := node.GetMessage()
		for call := range node.CallsAsMade() {
			calls[call.GetId()], hidden[call.GetId()] = call, node.GetUserCall().GetPrivate() && !private
		}
		act, byPlugin := node.PluginAct()
		switch result := message.Result(); {
		case byPlugin:
			block("## "+inline(act.Heading()), cmp.Or(act.Words, "(no text)"))
		case node.GetSlash() != nil:
			block("## User", node.GetSlash().Typed())
		case result != nil && hidden[result.GetCallId()]:
			continue
		case result != nil:
			call := calls[result.GetCallId()]
			block("### "+inline(call.GetName()), cmp.Or(store.CallText(call), "(no arguments)"))
			block(map[bool]string{false: "Result:", true: "Error:"}[result.GetIsError()], result.GetText())
		case message.GetRole() == pb.Role_ROLE_USER:
			block("## User", cmp.Or(message.GetTyped(), message.Text(), "(no text)"))
		case message != nil:
			block("## "+inline(cmp.Or(message.GetModel(), "Model")), message.Text())
		}
		block("## Summary of the conversation so far", node.GetCompaction().GetCut().GetSummary())
		block("## Summary of another branch", node.GetBranchSummary().GetSummary())
		block("## Pinned rule", node.GetPin())
		block("## Note to the model", node.GetAside())
		block("## The run ended early", node.GetRunEnd().GetError().GetMessage())
		for image := range message.Images() {
			page = fmt.Appendf(page, "\n(An image, %d×%d.)\n", image.GetWidth(), image.GetHeight())
		}
	}
	return page
}

var (
	backticks = regexp.MustCompile("```+")
	// markup is what can start a link, a tag or a style within a line.
	markup = regexp.MustCompile("[\\\\`*_<>\\[\\]&#~|$:@]")
)

func inline(text string) string {
	return markup.ReplaceAllString(strings.Join(strings.Fields(text), " "), `\$0`)
}
