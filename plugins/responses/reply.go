package responses

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skep-agent/skep/plugins/internal/wire"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/apierror"
	"github.com/skep-agent/skep/sdk/endpoint"
	"github.com/skep-agent/skep/sdk/pb"
)

// An event has the fields of the frequent ones. The rest are read from the data.
type event struct {
	Type   string `json:"type"`
	ItemID string `json:"item_id"`
	Index  *int   `json:"output_index"`
	// Delta is a string in every event that is read.
	Delta any `json:"delta"`
	Error any `json:"error"`
	// Object is in the answer of a server that doesn't stream.
	Object string `json:"object"`
}

// An item is one of the response's. Its label, if it has one, is the part at the index before its own.
type item struct {
	kind              string
	part              uint32
	sent              int
	labelled, settled bool
}

// A reader turns events into a reply.
type reader struct {
	reply *sdk.Reply
	// Some servers give no index, and some a new id in each event.
	byID     map[string]*item
	byIndex  map[int]*item
	last     *item
	reasoned bool
}

func read(resp *http.Response, reply *sdk.Reply) error {
	r := &reader{reply: reply, byID: map[string]*item{}, byIndex: map[int]*item{}}
	return endpoint.Read(resp, "a response of OpenAI's API", r.take)
}

func (r *reader) take(e *event, data []byte) (endpoint.Progress, error) {
	if e.Error != nil && e.Object != "response" || e.Type == "error" {
		return endpoint.Finished, apierror.FromStream(data)
	}
	switch strings.TrimPrefix(e.Type, "response.") {
	case "output_text.delta", "refusal.delta", "reasoning_summary_text.delta", "reasoning_text.delta", "function_call_arguments.delta":
		text, _ := e.Delta.(string)
		r.add(cmp.Or(r.find(e.ItemID, e.Index), r.last), text)
	case "reasoning_summary_part.added":
		if it := r.find(e.ItemID, e.Index); it != nil && it.sent > 0 {
			r.add(it, "\n\n")
		}
	case "output_item.added":
		r.open(gjson.GetBytes(data, "item"), e.Index)
	case "output_item.done":
		r.settle(gjson.GetBytes(data, "item"), e.Index)
	case "completed", "incomplete", "failed":
		return endpoint.Closed, r.finish(gjson.GetBytes(data, "response"), e.Type == "response.failed")
	case "":
		if e.Object == "response" {
			return endpoint.Closed, r.finish(gjson.ParseBytes(data), e.Error != nil)
		}
	}
	return endpoint.Waiting, nil
}

func (r *reader) find(id string, index *int) *item {
	if it := r.byID[id]; it != nil || index == nil {
		return it
	}
	return r.byIndex[*index]
}

func (r *reader) open(value gjson.Result, index *int) *item {
	it := &item{kind: value.Get("type").Str, part: 1}
	if r.last != nil {
		it.part = r.last.part + 2
	}
	r.last, r.byID[value.Get("id").Str], r.byID[value.Get("call_id").Str] = it, it, it
	delete(r.byID, "")
	if index != nil {
		r.byIndex[*index] = it
	}
	switch it.kind {
	case reasoningItem:
		r.reasoned = true
		r.reply.Add(it.part, wire.Thinking(api, "", ""))
	case messageItem, callItem:
		it.labelled = r.reasoned || value.Get("phase").Str != ""
		r.describe(it, value)
	}
	return it
}

// describe sends all but the text of a message or a call.
func (r *reader) describe(it *item, value gjson.Result) {
	if it.labelled {
		r.reply.Add(it.part-1, wire.Thinking(api, "", value.Get("{type,id,phase}").Raw))
	}
	if it.kind == callItem {
		r.reply.Add(it.part, pb.CallPart(&pb.ToolCall{Id: pb.ValidText(value.Get("call_id").Str), Name: pb.ValidText(value.Get("name").Str)}))
	}
}

func (r *reader) add(it *item, text string) {
	if it == nil || text == "" {
		return
	}
	it.sent += len(text)
	switch it.kind {
	case reasoningItem:
		r.reply.Add(it.part, wire.Thinking(api, text, ""))
	case messageItem:
		r.reply.Add(it.part, pb.TextPart(text))
	case callItem:
		r.reply.Add(it.part, pb.CallPart(&pb.ToolCall{Arguments: text}))
	}
}

// settle takes a whole item, and sends what of it wasn't streamed.
func (r *reader) settle(value gjson.Result, index *int) {
	it := cmp.Or(r.byID[value.Get("call_id").Str], r.find(value.Get("id").Str, index))
	if it == nil {
		it = r.open(value, index)
	}
	if it.settled {
		return
	}
	if it.kind == reasoningItem {
		if it.sent == 0 {
			r.add(it, pb.ValidText(cmp.Or(join(value.Get("summary.#.text"), "\n\n"), join(value.Get("content.#.text"), "\n\n"))))
		}
		r.reply.Add(it.part, wire.Thinking(api, "", value.Raw))
		it.settled = standsAlone(value) // Azure sends the encrypted content only at the end.
		return
	}
	r.describe(it, value)
	whole := value.Get("arguments").String() + join(value.Get("content.#.text"), "") + join(value.Get("content.#.refusal"), "")
	r.add(it, pb.ValidText(whole[min(it.sent, len(whole)):]))
	it.settled = true
}

func join(list gjson.Result, separator string) string {
	var texts []string
	for _, text := range list.Array() {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, separator)
}

func (r *reader) finish(response gjson.Result, failed bool) error {
	if usage := response.Get("usage"); usage.IsObject() {
		r.reply.Usage = wire.Usage(usage, "input", "output")
	}
	status, reason := response.Get("status").Str, response.Get("incomplete_details.reason").Str
	switch {
	case failed || status == "failed" || status == "cancelled":
		// The rest of a response quotes the request, whose words say nothing of the error.
		return apierror.FromStream([]byte(response.Get("{error}").Raw))
	case reason == "content_filter":
		return apierror.Filtered("")
	case status == "incomplete" || reason != "":
		r.reply.Stop = pb.StopReason_STOP_REASON_LENGTH
	}
	streamed := r.last != nil
	for i, value := range response.Get("output").Array() {
		if !streamed || r.byID[value.Get("id").Str] != nil {
			r.settle(value, &i)
		}
	}
	return nil
}
