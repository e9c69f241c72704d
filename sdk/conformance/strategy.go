package conformance

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// Task returns a conversation that fills most of its window: twelve times a request, a call, a long result and an answer.
// The last of those is its tail.
func Task(occasion pb.Occasion) *pb.Task {
	task := &pb.Task{Occasion: occasion, SummaryTokens: 1000, QuestionTokens: 8000}
	add := func(message *pb.Message, text string) {
		entry := &pb.Entry{Node: uint32(len(task.GetEntries()) + 1), Message: message, Tokens: uint32(pb.Tokens(text)) + 4}
		entry.Said, entry.CanCut = message.GetRole() == pb.Role_ROLE_USER, message.Result() == nil
		if message.Result() != nil {
			entry.Maskable = entry.GetTokens() - 20
		}
		task.Entries, task.Tokens = append(task.Entries, entry), task.GetTokens()+entry.GetTokens()
	}
	says := func(part *pb.Part) *pb.Message {
		return &pb.Message{Role: pb.Role_ROLE_ASSISTANT, Parts: []*pb.Part{part}}
	}
	for i := range 12 {
		request, answer := fmt.Sprintf("What does part%d.go do?", i), fmt.Sprintf("It has the steps of part %d.", i)
		call := &pb.ToolCall{Id: fmt.Sprint("call", i), Name: "read", Arguments: fmt.Sprintf(`{"path":"part%d.go"}`, i)}
		file := strings.Repeat(fmt.Sprintf("func step%d() error { return nil }\n", i), 150)
		task.Tail = uint32(len(task.GetEntries()) + 1)
		add(pb.UserMessage(request), request)
		add(says(pb.CallPart(call)), call.GetArguments())
		add(pb.ToolMessage(call, &pb.ToolResult{Text: file}), file)
		add(says(pb.TextPart(answer)), answer)
	}
	if task.Window = task.GetTokens() * 5 / 4; occasion == pb.Occasion_OCCASION_BRANCH {
		task.Tail = uint32(len(task.GetEntries()) + 1)
	}
	return task
}

func (c *Client) strategyChecks() []check {
	if !c.Manifest.Strategy {
		return nil
	}
	propose := func(claim string, task *pb.Task) check {
		return check{"strategy", claim, func(ctx context.Context) error {
			_, err := c.Compact(ctx, task)
			return err
		}}
	}
	// With such a model it may give up, but not crash or propose what can't be taken.
	endure := func(claim string, model answer) check {
		return check{"strategy", claim, func(ctx context.Context) error {
			_, err := c.compact(ctx, Task(pb.Occasion_OCCASION_MANUAL), model)
			if _, gaveUp := errors.AsType[failure](err); gaveUp {
				return nil
			}
			return err
		}}
	}
	again, short := Task(pb.Occasion_OCCASION_LAG), Task(pb.Occasion_OCCASION_MANUAL)
	again.Summary, short.Entries, short.Tail = "The user is reading through the parts.", short.GetEntries()[:1], 1
	checks := []check{
		propose("proposes soundly as the window fills", Task(pb.Occasion_OCCASION_THRESHOLD)),
		propose("proposes soundly when the user asks", Task(pb.Occasion_OCCASION_MANUAL)),
		propose("proposes soundly for a branch that is left", Task(pb.Occasion_OCCASION_BRANCH)),
		propose("proposes soundly after an earlier summary", again),
		propose("proposes soundly with nothing before the tail", short),
	}
	if c.Manifest.Permissions.Model {
		checks = append(checks, endure("copes with a model that fails", failing),
			endure("copes with a model that writes too much", func(*pb.HostCall) *pb.HostReply {
				return &pb.HostReply{Text: strings.Repeat("And then some more. ", 2000)}
			}))
	}
	return checks
}
