// Package memory turns a path of nodes into what a model sees.
package memory

import (
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// A Context is the prompt and the messages of the next request. It depends on
// the nodes alone, so a request's prefix is the same after a restart.
type Context struct {
	Prompt   *pb.Prompt
	Messages []*pb.Message

	unanswered []*pb.ToolCall
}

// Of returns the context at the end of path.
func Of(path []*pb.Node) *Context {
	c := new(Context)
	for _, node := range path {
		c.Add(node)
	}
	return c
}

// Add moves the context on by one node.
func (c *Context) Add(node *pb.Node) {
	if prompt := node.GetPrompt(); prompt != nil {
		c.Prompt = prompt
	}
	message := node.GetMessage()
	switch message.GetRole() {
	case pb.Role_ROLE_UNSPECIFIED:
		return
	case pb.Role_ROLE_ASSISTANT:
		c.unanswered = slices.Collect(message.Calls())
		// Servers refuse a reply that says nothing, and half of a failed one only misleads.
		empty := len(c.unanswered) == 0 && strings.TrimSpace(message.Text()) == ""
		if empty || message.GetStop() == pb.StopReason_STOP_REASON_FAILED {
			return
		}
	case pb.Role_ROLE_TOOL:
		c.unanswered = slices.DeleteFunc(c.unanswered, func(call *pb.ToolCall) bool {
			return call.GetId() == message.Result().GetCallId()
		})
	}
	c.Messages = append(c.Messages, message)
}

// Unanswered returns the calls that need a result before the context is valid.
func (c *Context) Unanswered() []*pb.ToolCall { return slices.Clone(c.unanswered) }
