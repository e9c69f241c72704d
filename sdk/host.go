package sdk

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/skep-agent/skep/sdk/pb"
)

// A Host is Skep, as a tool, a hook or a slash command can call it while it runs.
// Each method needs a permission in the manifest, and without it returns a [*pb.Error].
type Host struct {
	// State is what the plugin had asked to have remembered on this branch when the call began.
	State map[string]string

	mu         sync.Mutex
	exchange   func(*pb.HostCall) (*pb.HostReply, error)
	remembered map[string]string
}

// Remember sets a key of the state once the call ends. An empty value forgets the key. It needs "state".
func (h *Host) Remember(key, value string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.remembered == nil {
		h.remembered = map[string]string{}
	}
	h.remembered[pb.ValidText(key)] = pb.ValidText(value)
}

// changes returns what was remembered, with more laid over it.
func (h *Host) changes(more map[string]string) map[string]string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.remembered == nil {
		return more
	}
	maps.Copy(h.remembered, more)
	return h.remembered
}

// Model returns a model's whole answer to one question, which is no part of the session. It needs "model".
func (h *Host) Model(system, text string) (string, error) {
	reply, err := h.call(&pb.HostCall{Kind: &pb.HostCall_Model{Model: &pb.ModelQuestion{System: pb.ValidText(system), Text: pb.ValidText(text)}}})
	return reply.GetText(), err
}

// Notice adds a line to the transcript, which the model doesn't see. It needs "notices".
func (h *Host) Notice(text string) error {
	_, err := h.call(&pb.HostCall{Kind: &pb.HostCall_Notice{Notice: pb.ValidText(text)}})
	return err
}

// Status shows a few words until the next, or until the run ends. It needs "notices".
func (h *Host) Status(text string) error {
	_, err := h.call(&pb.HostCall{Kind: &pb.HostCall_Status{Status: pb.ValidText(text)}})
	return err
}

// Ask puts a question to the user, and returns whether they said yes and what they gave for
// each field. With no one there, the answer is no. It needs "questions".
func (h *Host) Ask(text string, fields ...*pb.Field) (yes bool, values map[string]string, err error) {
	reply, err := h.call(&pb.HostCall{Kind: &pb.HostCall_Form{Form: &pb.Form{Text: pb.ValidText(text), Fields: fields}}})
	return reply.GetAccepted(), reply.GetValues(), err
}

// Turn has the agent work in the session until it has nothing more to do, and returns
// its last reply. It needs "turns", and only a slash command or a RunEnd hook can call it.
func (h *Host) Turn(turn *pb.Turn) (string, error) {
	reply, err := h.call(&pb.HostCall{Kind: &pb.HostCall_Turn{Turn: turn}})
	return reply.GetText(), err
}

// Models returns each PROVIDER/MODEL that a turn can have, with the run's own first. It needs "turns".
func (h *Host) Models() ([]string, error) {
	reply, err := h.call(&pb.HostCall{Kind: &pb.HostCall_Models{Models: true}})
	return reply.GetModels(), err
}

// Settings decodes the plugin's own settings into a struct: the manifest's, with the user's laid
// over them. A key that the struct lacks is an error, since it is most likely misspelt.
func (h *Host) Settings(into any) error {
	reply, err := h.call(&pb.HostCall{Kind: &pb.HostCall_Settings{Settings: true}})
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(strings.NewReader(reply.GetText()))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf(`its entry under "plugins" in settings.json is wrong: %w`, err)
	}
	return nil
}

func (h *Host) call(call *pb.HostCall) (*pb.HostReply, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	reply, err := h.exchange(call)
	if failure := reply.GetError(); failure != nil {
		return nil, failure
	}
	return reply, err
}
