// Package memory turns a path of nodes into what a model sees, and keeps that within the model's window.
//
// A strategy only proposes. Whatever it says, the context that follows a cut has the user's words,
// their pinned rules, the project's instructions and a ledger of files and commands, all from the log.
package memory

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// A Context is the conversation as one model should see it. It depends on the
// nodes and the model alone, so a request's prefix is the same after a restart.
type Context struct {
	model  *pb.Model
	prompt *pb.Prompt
	gauge  gauge

	// cut is the latest, and head the message that stands for all before it.
	cut     *pb.Cut
	head    entry
	entries []entry
	// backlog is what has been cut and that no summary covers yet.
	backlog []entry
	ledger  ledger

	// last is the newest node, and added the estimate of all that has ever been added.
	last  uint32
	added int
	// refused says that a run was refused since the last reply.
	refused bool
	// inTurn says that the model has been given a plugin's turn, and not been told that those are over.
	inTurn  bool
	open    []*openCall
	callIDs map[string]bool
	// state is what each plugin remembers, and instructions the nested ones that the model has.
	state        map[string]map[string]string
	instructions map[string]string
	urls         []string
}

// An entry is one message.
type entry struct {
	node uint32
	// start is the node at which a cut would keep it. It is zero if no cut can fall there.
	start uint32
	// message is what is sent, and whole the same before any mask or clip.
	message, whole *pb.Message
	sizes          [shares]int
	tokens         int
	// said is true of what the user wrote, as against what they ran or mentioned.
	said bool
	// call and result are set if it is a result that can be masked or clipped.
	call   *openCall
	result *pb.ToolResult
}

func (e *entry) set(message *pb.Message) {
	e.message, e.sizes, e.tokens = message, measure(message), 0
	for _, size := range e.sizes {
		e.tokens += size
	}
}

// An openCall is waiting for its result.
type openCall struct {
	*pb.ToolCall
	// sentAs is its id in requests, unless it is the user's. That has a node of its own.
	sentAs string
	user   *pb.UserCall
	node   uint32
	// made is set if a hook rewrote it.
	made *pb.ToolCall
}

// Of returns the context at the end of path, which may start as late as the base
// of its last cut. Without a model, it is good for all but requests.
func Of(path []*pb.Node, model *pb.Model) *Context {
	c := &Context{
		model: model, gauge: gauge{scale: 1}, callIDs: map[string]bool{},
		state: map[string]map[string]string{}, instructions: map[string]string{},
	}
	for _, node := range path {
		c.Add(node)
	}
	return c
}

// scratch returns a copy on which to try a repair or a compaction.
func (c *Context) scratch() *Context {
	trial := *c
	trial.entries, trial.backlog, trial.ledger.words = slices.Clone(c.entries), slices.Clone(c.backlog), slices.Clone(c.ledger.words)
	return &trial
}

// Add moves the context on by one node.
func (c *Context) Add(node *pb.Node) {
	id := node.GetId()
	told := func(text string) { c.push(entry{node: id, start: id}, pb.UserMessage(text)) }
	heard := func(message *pb.Message) {
		c.ledger.say(id, message.Text())
		c.push(entry{node: id, start: id, said: true}, &pb.Message{Role: pb.Role_ROLE_USER, Parts: message.GetParts()})
	}
	c.urls = append(c.urls, node.GetUrls()...)
	switch c.last = id; kind := node.GetKind().(type) {
	case *pb.Node_Prompt:
		c.setPrompt(kind.Prompt)
	case *pb.Node_RunEnd:
		failure := kind.RunEnd.GetError().GetKind()
		c.refused = c.refused || failure == pb.ErrorKind_ERROR_KIND_REFUSED || failure == pb.ErrorKind_ERROR_KIND_BAD_REQUEST
		c.ledger.conclude(pb.Outcome_OUTCOME_UNFINISHED)
	case *pb.Node_UserCall:
		c.open = append(c.open, &openCall{ToolCall: kind.UserCall.GetCall(), user: kind.UserCall, node: id})
	case *pb.Node_Repair:
		if kind.Repair.GetModel() == c.model.Ref() {
			c.repair(kind.Repair)
		}
	case *pb.Node_Compaction:
		c.apply(kind.Compaction)
	case *pb.Node_BranchSummary:
		c.ledger.adopt(kind.BranchSummary.GetLedger())
		told(kind.BranchSummary.GetText())
	case *pb.Node_Aside:
		c.inTurn = c.inTurn && kind.Aside != turnsOver
		told("[From Skep, not the user: " + kind.Aside + "]")
	case *pb.Node_Said:
		heard(pb.UserMessage(kind.Said))
	case *pb.Node_Turn:
		c.inTurn = true
		told(fromPlugin(kind.Turn.GetPlugin(), kind.Turn.GetText()))
	case *pb.Node_Revision:
		c.remember(kind.Revision.GetPlugin(), kind.Revision.GetState())
		if made := kind.Revision.GetCall(); made != nil {
			c.rewrite(made)
		}
		for node, text := range kind.Revision.GetEdits() {
			c.edit(node, text)
		}
		if text := kind.Revision.GetText(); text != "" {
			told(fromPlugin(kind.Revision.GetPlugin(), text))
		}
	case *pb.Node_Pin:
		c.ledger.pin(id, kind.Pin)
		told(fmt.Sprintf("[The user has pinned rule #%d, which holds from now on:]\n%s", id, kind.Pin))
	case *pb.Node_Unpin:
		// The rule's text may be unknown here, if the path starts after its pin.
		c.ledger.unpin(kind.Unpin)
		told(fmt.Sprintf("[The user has withdrawn pinned rule #%d. It no longer holds.]", kind.Unpin))
	case *pb.Node_Message:
		switch kind.Message.GetRole() {
		case pb.Role_ROLE_ASSISTANT:
			c.addReply(id, kind.Message)
		case pb.Role_ROLE_TOOL:
			c.addResult(id, kind.Message.Result())
		default:
			if plugin := kind.Message.GetPlugin(); plugin != "" {
				told(fromPlugin(plugin, kind.Message.Text()))
			} else {
				heard(kind.Message)
			}
		}
	}
}

// URLs returns those that the user typed, on as much of the path as was read.
func (c *Context) URLs() []string { return slices.Clip(c.urls) }

func (c *Context) setPrompt(prompt *pb.Prompt) {
	c.prompt, c.gauge.prompt, c.gauge.slack = prompt, estimatePrompt(prompt), 0
}

func (c *Context) addReply(node uint32, reply *pb.Message) {
	own := reply.GetModel() == c.model.Ref()
	if own {
		c.gauge.calibrate(reply.GetUsage(), c.estimate())
	}
	// Half of a failed reply only misleads.
	if reply.GetStop() == pb.StopReason_STOP_REASON_FAILED {
		return
	}
	c.refused = false
	sent := &pb.Message{Role: pb.Role_ROLE_ASSISTANT, Model: reply.GetModel(), Stop: reply.GetStop()}
	for i, part := range reply.GetParts() {
		if part.GetThinking() != nil && !own {
			continue
		}
		if call := part.GetToolCall(); call != nil {
			id := call.GetId()
			if !own || id == "" || c.callIDs[id] {
				id = portableID(node, i)
				part = pb.CallPart(&pb.ToolCall{Id: id, Name: call.GetName(), Arguments: call.GetArguments()})
			}
			c.callIDs[call.GetId()] = true
			c.open = append(c.open, &openCall{ToolCall: call, sentAs: id})
		}
		sent.Parts = append(sent.Parts, part)
	}
	if len(c.open) == 0 && reply.GetStop() == pb.StopReason_STOP_REASON_END {
		c.ledger.conclude(pb.Outcome_OUTCOME_ANSWERED)
	}
	// Servers refuse a reply that says nothing.
	if len(c.open) > 0 || strings.TrimSpace(sent.Text()) != "" {
		c.push(entry{node: node, start: node}, sent)
	}
}

func (c *Context) addResult(node uint32, result *pb.ToolResult) {
	i := slices.IndexFunc(c.open, func(call *openCall) bool { return call.GetId() == result.GetCallId() })
	if i < 0 {
		return
	}
	call := c.open[i]
	c.open = slices.Delete(c.open, i, i+1)
	if call.user.GetPrivate() {
		return
	}
	c.remember(result.GetPlugin(), result.GetState())
	for _, instructions := range result.GetInstructions() {
		c.instructions[instructions.GetPath()] = instructions.GetText()
	}
	c.ledger.did(node, cmp.Or(call.made, call.ToolCall), result)
	c.push(entry{node: node, start: call.node, call: call, result: result}, resultMessage(call, result, result.GetText(), result.GetImages()))
}

func (c *Context) push(e entry, message *pb.Message) {
	if !c.model.GetImages() {
		message = withoutImages(message, "this model takes no images")
	}
	e.set(message)
	e.whole = message
	c.entries, c.added = append(c.entries, e), c.added+e.tokens
}

// A Request is what a model is asked to go on from.
type Request struct {
	Prompt   *pb.Prompt
	Messages []*pb.Message
	// Tokens is about how many they come to.
	Tokens int
}

// Request returns the next request. A message that hasn't changed keeps its address.
func (c *Context) Request() *Request {
	r := &Request{Prompt: c.prompt, Messages: make([]*pb.Message, 0, len(c.entries)+1), Tokens: c.Tokens()}
	if c.cut != nil {
		r.Messages = append(r.Messages, c.head.message)
	}
	for i := range c.entries {
		r.Messages = append(r.Messages, c.entries[i].message)
	}
	return r
}

// AwaitsReply reports whether there is a message that the model hasn't answered.
func (c *Context) AwaitsReply() bool {
	return len(c.entries) > 0 && c.entries[len(c.entries)-1].message.GetRole() != pb.Role_ROLE_ASSISTANT
}

// Prompt returns the start of the next request.
func (c *Context) Prompt() *pb.Prompt { return c.prompt }

// Last returns the newest node.
func (c *Context) Last() uint32 { return c.last }

// Added returns a count of tokens that only grows, as messages are added.
func (c *Context) Added() int { return c.added }

// Facts returns the ledger's facts of one kind, oldest first.
func (c *Context) Facts(kind pb.FactKind) []*pb.Fact {
	return slices.DeleteFunc(c.ledger.all(), func(f *pb.Fact) bool { return f.GetKind() != kind })
}

// Unanswered returns the calls that need a result before the context is valid.
func (c *Context) Unanswered() (calls []*pb.ToolCall) {
	for _, call := range c.open {
		calls = append(calls, call.ToolCall)
	}
	return calls
}

// State returns what a plugin has asked to have remembered. It changes with the next result.
func (c *Context) State(plugin string) map[string]string { return c.state[plugin] }

// Prepare readies a new message for the log. Each call gets an id of its own, since some servers
// send none or the same one every time, and a result loses the instructions that have been shown.
func (c *Context) Prepare(message *pb.Message) {
	named := map[string]bool{"": true}
	for call := range message.Calls() {
		for named[call.GetId()] || c.callIDs[call.GetId()] {
			call.Id = NewCallID()
		}
		named[call.GetId()] = true
	}
	if result := message.Result(); result != nil {
		result.Instructions = slices.DeleteFunc(slices.Clone(result.GetInstructions()), func(i *pb.Instructions) bool {
			return c.instructions[i.GetPath()] == i.GetText()
		})
	}
}

// NewCallID returns an id that every vendor takes.
func NewCallID() string { return rand.Text()[:callIDLength] }
