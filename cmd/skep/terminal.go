package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/sdk/pb"
)

func yesFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().BoolP("yes", "y", false, "don't ask to confirm")
}

// A terminal is where the user can be asked, even when stdin is a pipe.
type terminal struct{ *os.File }

// openTerminal returns nil if there is no one to ask.
func openTerminal() *terminal {
	if !isTerminal(os.Stderr) {
		return nil
	}
	file, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	return &terminal{file}
}

// prompt returns the line that the user types, in lower case, and false if there will be none.
func (t *terminal) prompt(ctx context.Context, text string) (string, bool) {
	line, ok := t.line(ctx, text)
	return strings.ToLower(line), ok
}

// line is prompt, with the letters' case kept.
func (t *terminal) line(ctx context.Context, text string) (string, bool) {
	// What was typed before the question is no answer to it.
	if t.SetReadDeadline(time.Now().Add(10*time.Millisecond)) == nil {
		for err := error(nil); err == nil; {
			_, err = t.Read(make([]byte, 4096))
		}
	}
	_ = t.SetReadDeadline(time.Time{})
	defer context.AfterFunc(ctx, func() { _ = t.SetReadDeadline(time.Now()) })()
	fmt.Fprint(t, printable(text)+" ")
	line, err := bufio.NewReader(t).ReadString('\n')
	if err != nil {
		fmt.Fprintln(t)
	}
	return strings.TrimSpace(line), err == nil
}

// confirm fails unless the user says yes.
func confirm(ctx context.Context, question string) error {
	t := openTerminal()
	if t == nil {
		return pb.Setupf("Nothing was done: that needs confirming, and there is no terminal to ask at.").WithFix("Add --yes if you mean it.")
	}
	defer t.Close()
	if answer, _ := t.prompt(ctx, question+" [y/N]"); answer != "y" && answer != "yes" {
		return pb.Setupf("Nothing was done.")
	}
	return nil
}

var choiceWords = map[pb.Choice]string{
	pb.Choice_CHOICE_ONCE: "once", pb.Choice_CHOICE_SESSION: "session", pb.Choice_CHOICE_PROJECT: "project",
	pb.Choice_CHOICE_RUN: "run", pb.Choice_CHOICE_NO: "no",
}

// ask puts a question about a call. Anything but one of its choices is asked again, and nothing at all is no.
func (t *terminal) ask(ctx context.Context, q *pb.Question, call *pb.ToolCall) pb.Choice {
	text, lead := q.GetText(), "Allow?"
	for _, permission := range q.GetPermissions() {
		lead = "Allow " + grant.Words(permission) + "?"
	}
	if len(q.GetPermissions()) == 0 {
		text += "\n" + indent(wholeCall(call), "  ")
	}
	var options []string
	for _, choice := range q.GetChoices() {
		word := choiceWords[choice]
		options = append(options, "["+word[:1]+"]"+word[1:])
	}
	fmt.Fprintf(t, "\n%s\n", printable(text))
	for {
		answer, ok := t.prompt(ctx, lead+" "+strings.Join(options, ", ")+":")
		if !ok || answer == "" {
			return pb.Choice_CHOICE_NO
		}
		if answer == "y" || answer == "yes" {
			return q.GetChoices()[0] // The least that lets the work go on.
		}
		if i := slices.IndexFunc(q.GetChoices(), func(c pb.Choice) bool { return strings.HasPrefix(choiceWords[c], answer) }); i >= 0 {
			return q.GetChoices()[i]
		}
	}
}
