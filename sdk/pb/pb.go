// Package pb is Skep's one vocabulary: the types of the plugin protocol, the
// loop, the store and the UI. Most of it is generated from the .proto files here.
package pb

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// TextPart returns a part that holds text.
func TextPart(text string) *Part { return &Part{Kind: &Part_Text{Text: text}} }

// ThinkingPart returns a part that holds unsigned reasoning.
func ThinkingPart(text string) *Part {
	return &Part{Kind: &Part_Thinking{Thinking: &Thinking{Text: text}}}
}

// ImagePart returns a part that holds an image.
func ImagePart(image *Image) *Part { return &Part{Kind: &Part_Image{Image: image}} }

// CallPart returns a part that holds a tool call.
func CallPart(call *ToolCall) *Part { return &Part{Kind: &Part_ToolCall{ToolCall: call}} }

// UserMessage returns a message from the user.
func UserMessage(text string) *Message {
	return &Message{Role: Role_ROLE_USER, Parts: []*Part{TextPart(text)}}
}

// ToolMessage returns the message that answers call with result.
func ToolMessage(call *ToolCall, result *ToolResult) *Message {
	result.CallId, result.Tool = call.GetId(), call.GetName()
	return &Message{Role: Role_ROLE_TOOL, Parts: []*Part{{Kind: &Part_ToolResult{ToolResult: result}}}}
}

// ToolError returns a failed result.
func ToolError(text string) *ToolResult { return &ToolResult{Text: text, IsError: true} }

// Text joins the message's text parts.
func (m *Message) Text() string {
	var text strings.Builder
	for _, part := range m.GetParts() {
		text.WriteString(part.GetText())
	}
	return text.String()
}

// Calls yields the message's tool calls in order.
func (m *Message) Calls() iter.Seq[*ToolCall] {
	return func(yield func(*ToolCall) bool) {
		for _, part := range m.GetParts() {
			if call := part.GetToolCall(); call != nil && !yield(call) {
				return
			}
		}
	}
}

// Calls yields the node's tool calls, the model's or the user's own.
func (n *Node) Calls() iter.Seq[*ToolCall] {
	if user := n.GetUserCall(); user != nil {
		return slices.Values([]*ToolCall{user.GetCall()})
	}
	return n.GetMessage().Calls()
}

// CallsAsMade is [Node.Calls] for what shows calls. It also yields a hook's rewrite, which replaces the last call of its id.
func (n *Node) CallsAsMade() iter.Seq[*ToolCall] {
	if call := n.GetRevision().GetCall(); call != nil {
		return slices.Values([]*ToolCall{call})
	}
	return n.Calls()
}

// Result returns a tool message's result, and nil for any other message.
func (m *Message) Result() *ToolResult {
	if len(m.GetParts()) == 0 {
		return nil
	}
	return m.GetParts()[0].GetToolResult()
}

// Ref returns the model's name as users type it: PROVIDER/MODEL.
func (m *Model) Ref() string { return m.GetProvider() + "/" + m.GetId() }

// Images yields the images of the message and of its result.
func (m *Message) Images() iter.Seq[*Image] {
	return func(yield func(*Image) bool) {
		for _, part := range m.GetParts() {
			if image := part.GetImage(); image != nil && !yield(image) {
				return
			}
		}
		slices.Values(m.Result().GetImages())(yield)
	}
}

// PromptTokens counts every token of the request, cached or not.
func (u *Usage) PromptTokens() uint64 {
	return uint64(u.GetInput()) + uint64(u.GetCacheRead()) + uint64(u.GetCacheWrite())
}

// Of returns the cost of a usage, in US dollars.
func (p *Prices) Of(u *Usage) float64 {
	return (p.GetInput()*float64(u.GetInput()) + p.GetOutput()*float64(u.GetOutput()) +
		p.GetCacheRead()*float64(u.GetCacheRead()) + p.GetCacheWrite()*float64(u.GetCacheWrite())) / 1e6
}

// Word returns the level as users type it, and "" if it is unspecified.
func (l ThinkingLevel) Word() string {
	if l == ThinkingLevel_THINKING_LEVEL_UNSPECIFIED {
		return ""
	}
	return strings.ToLower(strings.TrimPrefix(l.String(), "THINKING_LEVEL_"))
}

// ParseThinking is the reverse of [ThinkingLevel.Word].
func ParseThinking(word string) (ThinkingLevel, error) {
	for level := range ThinkingLevel(len(ThinkingLevel_name)) {
		if level.Word() == word {
			return level, nil
		}
	}
	return 0, fmt.Errorf("the thinking level %q is not off, minimal, low, medium, high, xhigh or max", word)
}

// Errorf returns an Error of the given kind.
func Errorf(kind ErrorKind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: ValidText(fmt.Sprintf(format, args...))}
}

// Setupf returns an Error about something on this machine that needs mending.
func Setupf(format string, args ...any) *Error {
	return Errorf(ErrorKind_ERROR_KIND_SETUP, format, args...)
}

// BadRequestf returns an Error about something that was asked for, and can't be.
func BadRequestf(format string, args ...any) *Error {
	return Errorf(ErrorKind_ERROR_KIND_BAD_REQUEST, format, args...)
}

// WithFix sets what the user should do next, and returns e.
func (e *Error) WithFix(format string, args ...any) *Error {
	e.Fix = ValidText(fmt.Sprintf(format, args...))
	return e
}

func (e *Error) Error() string { return e.GetMessage() }

// AsError returns the Error in err's chain, or else one with err's text and no kind.
func AsError(err error) *Error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Message: ValidText(err.Error())}
}

// ValidText replaces bytes that aren't UTF-8, which protobuf refuses in a string.
func ValidText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// Advice returns the error's message, and then what to do about it.
func (e *Error) Advice() string { return strings.TrimSpace(e.GetMessage() + " " + e.GetFix()) }
