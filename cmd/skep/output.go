package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/grant"
	"github.com/skep-agent/skep/sdk/pb"
)

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

// printJSON prints one line. protojson varies its spacing on purpose, so that is taken out.
func printJSON(message proto.Message) error {
	text, err := protojson.Marshal(message)
	if err != nil {
		return err
	}
	var line bytes.Buffer
	if err := json.Compact(&line, text); err != nil {
		return err
	}
	line.WriteByte('\n')
	_, err = line.WriteTo(os.Stdout)
	return err
}

// printTable prints rows in aligned columns.
func printTable(rows [][]string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, printable(strings.TrimRight(strings.Join(row, "\t"), "\t")))
	}
	return table.Flush()
}

// printable drops the control characters with which text could drive a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func explain(err *pb.Error) string { return strings.TrimSpace(err.GetMessage() + "\n" + err.GetFix()) }

func indent(text, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+prefix)
}

// quoted sets a plugin's words behind a bar, so that no line of them passes for Skep's.
func quoted(words string) string { return indent(printable(words), "  │ ") }

func actText(act pb.PluginAct) string {
	if act.Words == "" {
		return act.Heading() + "."
	}
	return act.Heading() + ":\n" + quoted(act.Words)
}

// dollars shows a fraction of a cent too, which is what a cheap model's run costs.
func dollars(cost float64) string {
	if cost < 0.1 {
		return fmt.Sprintf("$%.4f", cost)
	}
	return fmt.Sprintf("$%.2f", cost)
}

func stateName(state pb.RunState) string {
	return strings.ToLower(strings.TrimPrefix(state.String(), "RUN_STATE_"))
}

// describeCall is a call on one line: the tool, and what it is aimed at.
func describeCall(call *pb.ToolCall) string {
	var args struct{ Command, Pattern, Path, URL string }
	_ = json.Unmarshal([]byte(call.GetArguments()), &args)
	line := oneLine(call.GetName() + " " + args.Command + " " + args.Pattern + " " + args.Path + " " + args.URL)
	if short := fmt.Sprintf("%.160s", line); short != line {
		return short + "…"
	}
	return line
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// wholeCall is a call with nothing left out, for the user to approve. What can't be seen is spelt out.
func wholeCall(call *pb.ToolCall) string {
	text := "$ " + grant.Command(call)
	if grant.Command(call) == "" {
		var pretty bytes.Buffer
		_ = json.Indent(&pretty, []byte(call.GetArguments()), "", "  ")
		text = call.GetName() + " " + pretty.String()
	}
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "<%U>", r)
		}
	}
	return out.String()
}

// withProjects returns rows without their last column, the project, unless they are of all projects.
func withProjects(rows [][]string, all bool) [][]string {
	for i := 0; i < len(rows) && !all; i++ {
		rows[i] = rows[i][:len(rows[i])-1]
	}
	return rows
}
