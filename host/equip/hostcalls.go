package equip

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// A caller is one invocation of a plugin, as the host answers it.
type caller struct {
	*toolbox
	plugin string
	// usual are the settings in its manifest.
	usual sdk.Settings
	// call is set for a tool's.
	call         string
	mayTakeTurns bool
}

// The sizes of what a plugin shows: a notice and a status in tokens, past which they are cut, and a form in bytes.
const (
	maxNotice = 4000
	maxStatus = 40
	maxForm   = 64 << 10
)

func (c caller) answer(ctx context.Context, call *pb.HostCall) (reply *pb.HostReply, err error) {
	reply = new(pb.HostReply)
	switch kind := call.GetKind().(type) {
	case *pb.HostCall_Model:
		reply.Text, err = c.scribe.ask(ctx, kind.Model, pb.ThinkingLevel_THINKING_LEVEL_LOW, session.Meter{Spent: c.run.Spend})
	case *pb.HostCall_Notice:
		c.run.Relay(&pb.PluginNotice{Plugin: c.plugin, Text: pb.Shorten(kind.Notice, maxNotice, "\n[…]\n")})
	case *pb.HostCall_Status:
		text := strings.Join(strings.Fields(pb.Prefix(kind.Status, maxStatus)), " ")
		c.run.Emit(&pb.Event{Kind: &pb.Event_Status{Status: &pb.PluginStatus{Plugin: c.plugin, Text: text}}})
	case *pb.HostCall_Form:
		reply.Accepted, reply.Values, err = c.ask(ctx, kind.Form)
	case *pb.HostCall_Turn:
		reply.Text, err = c.takeTurn(ctx, kind.Turn)
	case *pb.HostCall_Models:
		reply.Models, err = c.models(ctx)
	case *pb.HostCall_Settings:
		text, _ := json.Marshal(c.settings.For(c.plugin, c.usual)) // They were read from JSON.
		reply.Text = string(text)
	default:
		err = pb.BadRequestf("This Skep has no such host call.")
	}
	return reply, err
}

func (c caller) ask(ctx context.Context, form *pb.Form) (yes bool, values map[string]string, err error) {
	if proto.Size(form) > maxForm {
		return false, nil, pb.BadRequestf("A form may have %d KiB.", maxForm>>10)
	}
	for i, field := range form.GetFields() {
		if field.GetName() == "" || slices.ContainsFunc(form.GetFields()[:i], func(f *pb.Field) bool { return f.GetName() == field.GetName() }) {
			return false, nil, pb.BadRequestf("Each field of a form needs a name of its own.")
		}
	}
	choice, values := c.run.Ask(ctx, &pb.Question{
		Plugin: c.plugin, CallId: c.call, Text: form.GetText(), Fields: form.GetFields(), Choices: []pb.Choice{pb.Choice_CHOICE_ONCE, pb.Choice_CHOICE_NO},
	})
	return choice == pb.Choice_CHOICE_ONCE, values, nil
}
