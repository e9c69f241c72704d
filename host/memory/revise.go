package memory

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// fromPlugin marks text as a plugin's, so that no model takes it for the user's. It can't close its own fence.
func fromPlugin(plugin, text string) string {
	return fmt.Sprintf("[From the %s plugin, not the user:]\n%s", plugin, fenced(text))
}

const turnsOver = "Those turns are over. No role or rule that the plugin gave you holds any longer."

// EndOfTurns returns what tells the model that it is out of any role that a plugin's turns gave it, if it needs telling.
func (c *Context) EndOfTurns() []*pb.Node {
	if !c.inTurn {
		return nil
	}
	return []*pb.Node{{Kind: &pb.Node_Aside{Aside: turnsOver}}}
}

// Since returns the messages after a node, as they are sent.
func (c *Context) Since(node uint32) (entries []*pb.Entry) {
	for _, e := range c.entries[c.index(node+1):] {
		entries = append(entries, &pb.Entry{Node: e.node, Message: e.message, Tokens: uint32(e.tokens), Said: e.said})
	}
	return entries
}

// TextAt returns the text that is sent for a node, if any is.
func (c *Context) TextAt(node uint32) (string, bool) {
	e := c.find(node)
	if e == nil {
		return "", false
	}
	return cmp.Or(e.message.Result().GetText(), e.message.Text()), true
}

// edit gives a message another text. Its calls, thinking and images stay.
func (c *Context) edit(node uint32, text string) {
	e := c.find(node)
	if e == nil {
		return
	}
	if strings.TrimSpace(text) == "" {
		text = "[Left out.]"
	}
	edited, placed := &pb.Message{Role: e.message.GetRole(), Model: e.message.GetModel(), Stop: e.message.GetStop()}, false
	for _, part := range e.message.GetParts() {
		if result := part.GetToolResult(); result != nil {
			part, placed = withText(result, text), true
			part.GetToolResult().Images = result.GetImages()
		} else if !placed && part.GetThinking() == nil {
			edited.Parts, placed = append(edited.Parts, pb.TextPart(text)), true
		}
		if part.GetText() == "" {
			edited.Parts = append(edited.Parts, part)
		}
	}
	if e.result != nil { // Or a clip would bring the old text back.
		e.result = &pb.ToolResult{Text: text, IsError: e.result.GetIsError(), ExitCode: e.result.ExitCode}
	}
	e.set(edited)
	e.whole = edited
	c.ledger.reword(node, text)
}

// rewrite notes what an open call has become. The model's reply stays as it wrote it.
func (c *Context) rewrite(made *pb.ToolCall) {
	for _, call := range c.open {
		if call.GetId() == made.GetId() {
			call.made = made
		}
	}
}

// remember changes a plugin's state. An empty value forgets its key.
func (c *Context) remember(plugin string, changes map[string]string) {
	for key, value := range changes {
		if value == "" {
			delete(c.state[plugin], key)
			continue
		}
		if c.state[plugin] == nil {
			c.state[plugin] = map[string]string{}
		}
		c.state[plugin][key] = value
	}
}
