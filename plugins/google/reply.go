package google

import (
	"cmp"
	"net/http"
	"strings"

	"google.golang.org/genai"

	"github.com/skep-agent/skep/plugins/internal/wire"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/apierror"
	"github.com/skep-agent/skep/sdk/endpoint"
	"github.com/skep-agent/skep/sdk/pb"
)

// A chunk is one event of a stream.
type chunk struct {
	Candidates []struct {
		Content struct {
			Parts []part `json:"parts"`
		} `json:"content"`
		FinishReason  genai.FinishReason `json:"finishReason"`
		FinishMessage string             `json:"finishMessage"`
	} `json:"candidates"`
	Feedback genai.GenerateContentResponsePromptFeedback `json:"promptFeedback"`
	Usage    *genai.GenerateContentResponseUsageMetadata `json:"usageMetadata"`
	Error    any                                         `json:"error"`
}

// A reader turns chunks into a reply. Gemini's parts have no index, so a run of one kind is one part.
type reader struct {
	reply *sdk.Reply
	// kind is that of the part at the index open, or "" if nothing can join it.
	kind       string
	open, next uint32
}

func read(resp *http.Response, reply *sdk.Reply) error {
	return endpoint.Read(resp, "a reply of the Gemini API", (&reader{reply: reply}).take)
}

func (r *reader) take(c *chunk, data []byte) (endpoint.Progress, error) {
	if u := c.Usage; u != nil && u.PromptTokenCount > 0 {
		cached := min(u.CachedContentTokenCount, u.PromptTokenCount)
		r.reply.Usage = &pb.Usage{
			Input: uint32(u.PromptTokenCount - cached), CacheRead: uint32(cached), Output: uint32(u.CandidatesTokenCount + u.ThoughtsTokenCount),
		}
	}
	if c.Error != nil {
		return endpoint.Begun, apierror.FromStream(data)
	}
	if c.Feedback.BlockReason != "" {
		return endpoint.Finished, apierror.Filtered(string(c.Feedback.BlockReason))
	}
	if len(c.Candidates) == 0 {
		return endpoint.Waiting, nil
	}
	candidate := c.Candidates[0]
	for i := range candidate.Content.Parts {
		r.add(&candidate.Content.Parts[i])
	}
	why := strings.TrimSpace(string(candidate.FinishReason) + " " + candidate.FinishMessage)
	switch candidate.FinishReason {
	case "", genai.FinishReasonUnspecified:
		return endpoint.Begun, nil
	case genai.FinishReasonStop:
	case genai.FinishReasonMaxTokens, genai.FinishReasonContinuation:
		r.reply.Stop = pb.StopReason_STOP_REASON_LENGTH
	case genai.FinishReasonMalformedFunctionCall, genai.FinishReasonUnexpectedToolCall, genai.FinishReasonTooManyToolCalls,
		genai.FinishReasonMalformedResponse, genai.FinishReasonOther:
		// These are the luck of one sample, so they get the kind that the host tries again.
		return endpoint.Finished, pb.Errorf(pb.ErrorKind_ERROR_KIND_OVERLOADED, "The model's reply went wrong: %.300s.", why)
	case genai.FinishReasonMissingThoughtSignature:
		return endpoint.Finished, pb.Errorf(pb.ErrorKind_ERROR_KIND_BAD_REQUEST, "The server refused the history: %.300s.", why)
	default:
		return endpoint.Finished, apierror.Filtered(why)
	}
	return endpoint.Finished, nil
}

func (r *reader) add(p *part) {
	text := *cmp.Or(p.Text, new(""))
	sign := func(index uint32, signed string) {
		r.reply.Add(index, wire.Thinking(api, "", signed+":"+p.ThoughtSignature))
	}
	switch c := p.FunctionCall; {
	case c != nil:
		if p.ThoughtSignature != "" {
			sign(r.fresh(), ofCall)
		}
		arguments := cmp.Or(pb.ValidText(strings.TrimPrefix(string(c.Args), "null")), "{}")
		r.reply.Add(r.fresh(), pb.CallPart(&pb.ToolCall{Id: c.ID, Name: c.Name, Arguments: arguments}))
		r.kind = ""
	case p.Thought:
		if text != "" {
			r.reply.Add(r.run(ofThought), wire.Thinking(api, text, ""))
		}
		if p.ThoughtSignature != "" {
			sign(r.run(ofThought), ofThought)
			r.kind = ""
		}
	default:
		if text != "" {
			r.reply.Add(r.run(ofText), pb.TextPart(text))
		}
		if p.ThoughtSignature != "" {
			sign(r.fresh(), ofText)
		}
	}
}

func (r *reader) fresh() uint32 {
	r.next++
	return r.next - 1
}

// run returns the index of the open part if it is of this kind, and else opens one.
func (r *reader) run(kind string) uint32 {
	if r.kind != kind {
		r.kind, r.open = kind, r.fresh()
	}
	return r.open
}
