package hook

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// Input passes the user's message through each hook, and changes it as they say.
func (s Set) Input(ctx context.Context, message *pb.Message) error {
	for p := range s.on(sdk.OnInput, "") {
		text := message.Text()
		outcome, err := s.ask(ctx, p, &pb.Hook{Kind: &pb.Hook_Input{Input: text}}, len(text), "refused the message")
		if err != nil {
			return err
		}
		if outcome.Text == nil || outcome.GetText() == text {
			continue
		}
		message.Typed, message.LiteralSize = "", 0 // The transcript shows what the model got.
		message.Parts = slices.DeleteFunc(message.GetParts(), func(part *pb.Part) bool { return part.GetImage() == nil })
		if strings.TrimSpace(outcome.GetText()) != "" {
			message.Parts = slices.Insert(message.GetParts(), 0, pb.TextPart(outcome.GetText()))
		} else if len(message.GetParts()) == 0 {
			return pb.BadRequestf("The %s plugin left nothing of the message.", p.Name)
		}
		s.Run.Notice(fmt.Sprintf("The %s plugin changed your message.", p.Name))
	}
	return nil
}

// RunStart returns what the hooks add to the system prompt.
func (s Set) RunStart(ctx context.Context, start *pb.RunStart) string {
	return strings.Join(s.tell(ctx, sdk.OnRunStart, &pb.Hook{Kind: &pb.Hook_RunStart{RunStart: start}}), "")
}

// RunEnd tells the hooks that the run has nothing more to do.
func (s Set) RunEnd(ctx context.Context, end *pb.RunEnd) {
	s.tell(ctx, sdk.OnRunEnd, &pb.Hook{Kind: &pb.Hook_RunEnd{RunEnd: end}})
}

// Branch tells the hooks that the user has moved in the tree.
func (s Set) Branch(ctx context.Context, change *pb.BranchChange) {
	s.tell(ctx, sdk.OnBranch, &pb.Hook{Kind: &pb.Hook_Branch{Branch: change}})
}

// A Conversation is what a model is about to be sent.
type Conversation interface {
	// Since returns the messages after a node.
	Since(node uint32) []*pb.Entry
	// TextAt returns the text of the message at a node, if the model is sent one.
	TextAt(node uint32) (string, bool)
	Last() uint32
}

// Context shows each hook what is new to it, and logs what it changes.
func (s Set) Context(ctx context.Context, c Conversation) error {
	for p := range s.on(sdk.OnContext, "") {
		entries := c.Since(p.shown)
		if entries == nil {
			continue
		}
		outcome, err := s.ask(ctx, p, &pb.Hook{Kind: &pb.Hook_Context{Context: &pb.NewEntries{Entries: entries}}}, 0, "stopped the request")
		if err != nil {
			return err
		}
		revision := &pb.Revision{Plugin: p.Name, Text: strings.TrimSpace(outcome.GetText()), Edits: outcome.GetEdits()}
		growth := 0
		maps.DeleteFunc(revision.GetEdits(), func(node uint32, edit string) bool {
			text, sent := c.TextAt(node) // It may have been cut since it was shown.
			growth += max(0, len(edit)-len(text))
			return !sent || text == edit
		})
		if growth > maxText {
			return pb.BadRequestf("The edits of the %s plugin add more than %d KiB of text.", p.Name, maxText>>10)
		}
		if revision.GetText() != "" || len(revision.GetEdits()) > 0 {
			s.Run.Revise(revision)
		}
		p.shown = c.Last()
	}
	return nil
}

// Slash runs a slash command, and returns the message that it has for the model, if any.
func (s Set) Slash(ctx context.Context, call *pb.SlashCall) (string, error) {
	i := slices.IndexFunc(s.Plugins, func(p *Plugin) bool { return p.Name == call.GetPlugin() })
	if i < 0 {
		return "", pb.BadRequestf("The %s plugin was switched on after this run began.", call.GetPlugin()).WithFix("Send /%s again.", call.GetName())
	}
	outcome, err := s.ask(ctx, s.Plugins[i], &pb.Hook{Kind: &pb.Hook_Slash{Slash: call}}, len(call.GetArguments()), "says")
	return outcome.GetText(), err
}
