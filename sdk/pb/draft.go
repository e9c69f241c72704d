package pb

import (
	"cmp"
	"strings"
)

// A Draft joins deltas into parts, in time linear in their size. The zero value is empty.
type Draft struct {
	parts   []*draftPart
	byIndex map[uint32]*draftPart
	size    int
}

type draftPart struct {
	index    uint32
	text     strings.Builder
	thinking *Thinking // without its text
	call     *ToolCall // without its arguments
}

// Add takes in one delta.
func (d *Draft) Add(delta *Delta) {
	p := d.byIndex[delta.GetIndex()]
	if p == nil {
		if d.byIndex == nil {
			d.byIndex = map[uint32]*draftPart{}
		}
		p = &draftPart{index: delta.GetIndex()}
		d.byIndex[p.index] = p
		d.parts = append(d.parts, p)
	}
	text := delta.GetPart().GetText()
	if t := delta.GetPart().GetThinking(); t != nil {
		text = t.GetText()
		signature := p.thinking.GetSignature()
		if len(t.GetSignature()) > 0 {
			signature = t.GetSignature()
		}
		p.thinking = &Thinking{Signature: signature, Api: cmp.Or(t.GetApi(), p.thinking.GetApi())}
	}
	if c := delta.GetPart().GetToolCall(); c != nil {
		text = c.GetArguments()
		p.call = &ToolCall{Id: cmp.Or(c.GetId(), p.call.GetId()), Name: cmp.Or(c.GetName(), p.call.GetName())}
	}
	p.text.WriteString(text)
	d.size += len(text)
}

// Size is the number of bytes of text so far.
func (d *Draft) Size() int { return d.size }

// Deltas returns one delta for each part, which together say all that was added.
func (d *Draft) Deltas() []*Delta {
	deltas := make([]*Delta, len(d.parts))
	for i, p := range d.parts {
		deltas[i] = &Delta{Index: p.index, Part: p.part()}
	}
	return deltas
}

func (p *draftPart) part() *Part {
	switch text := p.text.String(); {
	case p.call != nil:
		return CallPart(&ToolCall{Id: p.call.GetId(), Name: p.call.GetName(), Arguments: text})
	case p.thinking != nil:
		t := &Thinking{Text: text, Signature: p.thinking.GetSignature(), Api: p.thinking.GetApi()}
		return &Part{Kind: &Part_Thinking{Thinking: t}}
	default:
		return TextPart(text)
	}
}
