package session

import "github.com/skep-agent/skep/sdk/pb"

// MaxRule is the longest pin or focus, in bytes.
const MaxRule = 4000

// Compacting returns the input that asks for a compaction.
func Compacting(focus string) Input {
	return Input{Nodes: []*pb.Node{noticeNode(compacting(focus))}, Focus: &focus}
}

func compacting(focus string) string {
	if focus == "" {
		return "Compacting."
	}
	return "Compacting, with the focus: " + focus
}

// words returns the text after a slash command, a pin or a focus, and nil for any other input.
func (in Input) words() *string {
	switch kind := in.Nodes[0].GetKind().(type) {
	case *pb.Node_Slash:
		return &kind.Slash.Arguments
	case *pb.Node_Pin:
		return &kind.Pin
	}
	return in.Focus
}

// hasWords reports whether the input has any that a model may get.
func (in Input) hasWords() bool {
	words := in.words()
	return in.message() != nil || words != nil && *words != ""
}

// screen passes the input's words through the hooks, and changes it as they say.
func (r *run) screen(in Input) error {
	if !in.hasWords() {
		return nil
	}
	if message := in.message(); message != nil {
		return r.own.Hooks.Input(r.ctx, message)
	}
	message := pb.UserMessage(*in.words())
	if err := r.own.Hooks.Input(r.ctx, message); err != nil {
		return err
	}
	if in.Nodes[0].GetSlash() == nil && len(message.Text()) > MaxRule {
		return pb.BadRequestf("A plugin made that longer than the %d bytes that it may have.", MaxRule)
	}
	if *in.words() = message.Text(); in.Focus != nil {
		in.Nodes[0].Kind = &pb.Node_Notice{Notice: compacting(*in.Focus)}
	}
	return nil
}
