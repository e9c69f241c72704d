package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/sdk/pb"
)

// progress shows a run on stderr, and its final answer on stdout. A terminal
// gets text and output as they come. A file gets whole messages.
type progress struct {
	live    bool // stderr is a terminal
	sameEye bool // and so is stdout, so an answer that was streamed needn't be repeated
	dim     bool

	calls    map[string]*pb.ToolCall // those not yet announced
	streamed string                  // the kind of text that the current line has: "", "text", "thinking" or "output"
	shown    strings.Builder         // the text of the current reply so far
	midLine  bool
	output   bool // whether the current call's output has been streamed
	answer   *pb.Message
	asked    bool // whether the user has sent a message, and not just a command
	last     *pb.ToolResult
	cost     float64
}

func newProgress() *progress {
	live := isTerminal(os.Stderr)
	return &progress{
		live: live, sameEye: live && isTerminal(os.Stdout), calls: map[string]*pb.ToolCall{},
		dim: live && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}
}

func (p *progress) show(event *pb.Event) error {
	switch kind := event.GetKind().(type) {
	case *pb.Event_Delta:
		p.stream("thinking", kind.Delta.GetPart().GetThinking().GetText())
		p.stream("text", kind.Delta.GetPart().GetText())
	case *pb.Event_ToolStart:
		p.announce(kind.ToolStart.GetCallId(), kind.ToolStart.GetPlugin())
	case *pb.Event_ToolOutput:
		p.stream("output", kind.ToolOutput.GetText())
		p.output = p.output || p.live && kind.ToolOutput.GetText() != ""
	case *pb.Event_Retry:
		p.shown.Reset()
		delay := (time.Duration(kind.Retry.GetDelayMs()) * time.Millisecond).Round(100 * time.Millisecond)
		p.line("%s Trying again in %v (%d of %d).", kind.Retry.GetError().GetMessage(), delay, kind.Retry.GetAttempt()+1, kind.Retry.GetMaxAttempts())
	case *pb.Event_Waiting:
		p.line("Waiting for the model's server, which may be silent for %v.", time.Duration(kind.Waiting.GetLimitSeconds())*time.Second)
	case *pb.Event_Status:
		if text := kind.Status.GetText(); text != "" && p.live {
			p.line("The %s plugin is at: %s", kind.Status.GetPlugin(), text)
		}
	case *pb.Event_Resync:
		p.shown.Reset()
	case *pb.Event_Node:
		return p.showNode(kind.Node)
	}
	return nil
}

func (p *progress) showNode(node *pb.Node) error {
	message := node.GetMessage()
	if result := message.Result(); result != nil {
		p.announce(result.GetCallId(), result.GetPlugin())
		p.showResult(result)
	}
	for call := range node.CallsAsMade() {
		p.calls[call.GetId()] = call
	}
	p.asked = p.asked || message.GetRole() == pb.Role_ROLE_USER || node.GetTurn() != nil
	p.showPlugin(node)
	if notice := node.GetNotice() + node.GetRepair().GetText(); notice != "" {
		p.line("%s", notice)
	}
	if c := node.GetCompaction(); c != nil {
		p.line("Compacted from %d to %d tokens, by %s. %s", c.GetTokensBefore(), c.GetTokensAfter(), cmp.Or(c.GetStrategy(), "a cut with the ledger"), c.GetCause())
	}
	if node.GetPin() != "" {
		p.line("Pinned at #%d.", node.GetId())
	}
	p.cost += node.GetMark().GetSpent().GetCost()
	if start := node.GetRunStart(); start.GetUnconfined() {
		p.line("UNCONFINED: your settings let this project's commands run outside the sandbox.")
	} else if start.GetMode() == pb.Mode_MODE_READ_ONLY {
		p.line("This run is read-only. `--mode default` lets a run change things.")
	}
	if message.GetRole() == pb.Role_ROLE_ASSISTANT {
		p.answer, p.cost = message, p.cost+message.GetUsage().GetCost()
		calls := slices.Collect(message.Calls())
		// A fast reply can be finished before its deltas are seen.
		if unseen := strings.TrimPrefix(message.Text(), p.shown.String()); p.live || len(calls) > 0 {
			p.write("text", unseen)
		}
		p.shown.Reset()
		p.endLine()
	}
	if end := node.GetRunEnd(); end != nil {
		p.endLine()
		if p.cost > 0 {
			defer p.line("This run cost %s.", dollars(p.cost))
		}
		switch {
		case end.GetState() != pb.RunState_RUN_STATE_DONE:
		case p.asked:
			return p.finish()
		case p.last != nil:
			return p.finishCommand()
		}
	}
	return nil
}

// showPlugin says what a plugin did. The text of a turn or a revision is left to `skep session show`.
func (p *progress) showPlugin(node *pb.Node) {
	switch act, ok := node.PluginAct(); {
	case !ok:
	case node.GetPluginNotice() != nil, node.GetMessage() != nil:
		p.line("%s", actText(act))
	case node.GetTurn() != nil:
		// The last speaker's reply was held back as the answer, and now isn't that.
		if !p.live && !slices.ContainsFunc(p.answer.GetParts(), func(part *pb.Part) bool { return part.GetToolCall() != nil }) {
			p.write("text", p.answer.Text())
		}
		p.answer = nil
		p.line("\n── %s", act.Heading())
	default:
		p.line("%s.", act.Heading())
	}
}

// shownLines is how much of a result's end is shown, if its output wasn't seen as it came.
const shownLines = 8

func (p *progress) showResult(result *pb.ToolResult) {
	text, _, _ := strings.Cut(result.GetText(), "[Sandbox: ") // That part is shown in the user's own terms.
	lines := strings.Split(strings.TrimSpace(text), "\n")
	switch p.last = result; {
	case !p.asked:
		lines = nil // The output is the answer.
	case p.output && result.GetIsError():
		lines = lines[len(lines)-1:]
	case p.output, !result.GetIsError() && (!p.live || result.ExitCode == nil):
		lines = nil
	}
	p.output = p.output && !p.asked
	p.endLine()
	for _, line := range lines[max(0, len(lines)-shownLines):] {
		p.write("output", fmt.Sprintf("  %.300s\n", line))
	}
	if whole := result.GetWhole(); whole != "" {
		p.line("  The whole output is in %s", whole)
	}
	for _, denial := range result.GetDenials() {
		if permission := denial.GetPermission(); permission != nil {
			p.line("Refused: %s To open it: skep allow %s", denial.GetText(), grant.Words(permission))
		} else {
			p.line("Refused: %s", denial.GetText())
		}
	}
}

func (p *progress) finish() error {
	text := strings.TrimRight(p.answer.Text(), "\n")
	if isTerminal(os.Stdout) {
		text = printable(text)
	}
	if text == "" {
		p.line("The model ended without an answer.")
	} else if !p.sameEye {
		if _, err := fmt.Println(text); err != nil {
			return err
		}
	}
	if p.answer.GetStop() == pb.StopReason_STOP_REASON_LENGTH {
		p.line(`The answer was cut off at the model's output limit. Raise "maxTokens" in models.json, or ask it to go on.`)
	}
	return nil
}

// finishCommand prints the output of the user's own command.
func (p *progress) finishCommand() error {
	if !p.sameEye || !p.output {
		if _, err := fmt.Println(printable(strings.TrimRight(p.last.GetText(), "\n"))); err != nil {
			return err
		}
	}
	if p.last.GetIsError() {
		return exitFailed
	}
	return nil
}

func (p *progress) announce(id, plugin string) {
	if call := p.calls[id]; call != nil {
		delete(p.calls, id)
		if plugin != "" {
			plugin = "  [" + plugin + "]"
		}
		p.line("→ %s%s", describeCall(call), plugin)
	}
}

func (p *progress) stream(kind, text string) {
	if !p.live {
		return
	}
	if kind == "text" {
		p.shown.WriteString(text)
	}
	p.write(kind, text)
}

func (p *progress) write(kind, text string) {
	if text = printable(text); text == "" {
		return
	}
	if kind != p.streamed {
		p.endLine()
	}
	p.streamed, p.midLine = kind, !strings.HasSuffix(text, "\n")
	if p.dim && kind != "text" {
		text = "\x1b[2m" + text + "\x1b[0m"
	}
	fmt.Fprint(os.Stderr, text)
}

func (p *progress) line(format string, args ...any) {
	p.endLine()
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf(format, args...)))
}

func (p *progress) endLine() {
	if p.midLine {
		fmt.Fprintln(os.Stderr)
		p.midLine = false
	}
}
