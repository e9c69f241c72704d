package pb

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Typed returns the command as the user would type it.
func (c *SlashCall) Typed() string {
	return strings.TrimSpace("/" + c.GetName() + " " + c.GetArguments())
}

// Own returns the user's own message or slash command, as they could send it again. For any other node it is nil.
func (n *Node) Own() *Message {
	if call := n.GetSlash(); call != nil {
		return UserMessage(call.Typed())
	}
	if m := n.GetMessage(); m.GetRole() == Role_ROLE_USER && m.GetPlugin() == "" {
		return m
	}
	return nil
}

// A PluginAct is what a plugin did at a node.
type PluginAct struct {
	Plugin string
	// Deed follows the plugin's name in a sentence, and is one line. Words are the plugin's own, and may be empty.
	Deed, Words string
}

// PluginAct returns what a plugin did at the node, and false if none did anything to be seen.
func (n *Node) PluginAct() (PluginAct, bool) {
	m, turn, revision := n.GetMessage(), n.GetTurn(), n.GetRevision()
	switch edits := len(revision.GetEdits()); {
	case n.GetPluginNotice() != nil:
		return PluginAct{n.GetPluginNotice().GetPlugin(), "says", n.GetPluginNotice().GetText()}, true
	case m.GetPlugin() != "":
		return PluginAct{m.GetPlugin(), "told the model", m.Text()}, true
	case turn != nil:
		who := strings.Join(strings.Fields(turn.GetModel()), " ")
		if turn.GetSpeaker() != "" {
			who = fmt.Sprintf("%q (%s)", turn.GetSpeaker(), who)
		}
		if turn.GetReadOnly() {
			who += ", read-only"
		}
		return PluginAct{turn.GetPlugin(), "gave a turn to " + who, turn.GetText()}, true
	case edits > 0:
		return PluginAct{revision.GetPlugin(), fmt.Sprintf("changed what the model sees of %d of the messages above", edits), revision.GetText()}, true
	case revision.GetText() != "":
		return PluginAct{revision.GetPlugin(), "told the model", revision.GetText()}, true
	}
	return PluginAct{}, false
}

// Heading says who did what.
func (a PluginAct) Heading() string { return "The " + a.Plugin + " plugin " + a.Deed }

// Label returns what the user reads beside the field.
func (f *Field) Label() string { return cmp.Or(f.GetTitle(), f.GetName()) }

// Lacks returns what the field needs and the value isn't, or "".
func (f *Field) Lacks(value string) string {
	number, notNumber := strconv.ParseFloat(value, 64)
	_, notInteger := strconv.ParseInt(value, 10, 64)
	switch kind := f.GetKind(); {
	case value == "":
		return "a value"
	case f.GetOptions() != nil && !slices.Contains(f.GetOptions(), value):
		return "one of: " + strings.Join(f.GetOptions(), ", ")
	case kind == FieldKind_FIELD_KIND_NUMBER && (notNumber != nil || math.IsNaN(number) || math.IsInf(number, 0)):
		return "a number"
	case kind == FieldKind_FIELD_KIND_INTEGER && notInteger != nil:
		return "a whole number"
	case kind == FieldKind_FIELD_KIND_BOOLEAN && value != "true" && value != "false":
		return "true or false"
	}
	return ""
}
