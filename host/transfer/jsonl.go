package transfer

import (
	"encoding/json"
	"io"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

const (
	skepType    = "skep-session"
	skepVersion = 1
)

// A record is a line after the header: a skep.v1.Node, or a skep.v1.Image that a later node names.
type record struct {
	Node  json.RawMessage `json:"node,omitempty"`
	Image json.RawMessage `json:"image,omitempty"`
}

// JSONL writes a session's whole log, but for what an import would drop. It changes the nodes.
func JSONL(w io.Writer, nodes []*pb.Node, blob func(hash string) ([]byte, error)) error {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	if err := out.Encode(header{skepType, skepVersion}); err != nil {
		return err
	}
	written := map[string]bool{}
	for _, node := range nodes {
		if !portable(node) {
			continue
		}
		for _, image := range store.Images(node) {
			if written[image.GetHash()] {
				continue
			}
			written[image.GetHash()] = true
			data, err := blob(image.GetHash())
			if err != nil {
				return err
			}
			text, err := protojson.Marshal(&pb.Image{Hash: image.GetHash(), Data: data})
			if err != nil {
				return err
			}
			if err := out.Encode(record{Image: text}); err != nil {
				return err
			}
		}
		text, err := protojson.Marshal(node)
		if err != nil {
			return err
		}
		if err := out.Encode(record{Node: text}); err != nil {
			return err
		}
	}
	return nil
}

type skepReader struct {
	*importer
	images map[string]*pb.Image // by the hash that the file claims
}

func (r *skepReader) read(line []byte) error {
	var rec record
	image, node := &pb.Image{}, &pb.Node{}
	err := json.Unmarshal(line, &rec)
	switch {
	case err == nil && rec.Image != nil:
		if err = protojson.Unmarshal(rec.Image, image); err == nil {
			r.images[image.GetHash()] = r.fit(image.GetData())
			return nil
		}
	case err == nil:
		err = protojson.Unmarshal(rec.Node, node)
	}
	if err != nil {
		return refuse("line %d is neither a node nor an image: %.200v", r.line, err).WithFix("Mend the line, or update Skep if a newer one wrote it.")
	}
	if !portable(node) {
		r.note("Something that holds only where it was written was left out")
		return nil
	}
	if fault := r.fault(node); fault != "" {
		return refuse("node %d, on line %d, %s", node.GetId(), r.line, fault).WithFix("The file is damaged. Export it again.")
	}
	r.mend(node)
	r.keep(node)
	return nil
}

// fault says what keeps a node from being the next in a log that Skep wrote.
func (r *skepReader) fault(node *pb.Node) string {
	parent, message, cut := r.trails[node.GetParent()], node.GetMessage(), node.GetCompaction().GetCut()
	switch state := node.GetRunEnd().GetState(); {
	case node.GetId() <= r.last || node.GetId() > math.MaxInt32:
		return "is out of order"
	case parent == nil:
		return "follows one that isn't there"
	case message != nil && !wellFormed(message), node.GetUserCall() != nil && node.GetUserCall().GetCall() == nil:
		return "is not a message that a model can be sent"
	case len(slices.Collect(node.Calls()))+len(parent.open) > maxCalls:
		return "has too many calls"
	case message != nil && message.Result() == nil && len(parent.open) > 0:
		return "comes between a call and its result"
	case node.GetRunEnd() != nil && (state == pb.RunState_RUN_STATE_RUNNING || pb.RunState_name[int32(state)] == ""):
		return "doesn't end its run"
	case cut.GetBase() > node.GetId() || cut.GetKept() > node.GetId()+1:
		return "cuts at a later node"
	}
	return ""
}

func wellFormed(m *pb.Message) bool {
	has := func(is func(*pb.Part) bool) bool { return slices.ContainsFunc(m.GetParts(), is) }
	switch m.GetRole() {
	case pb.Role_ROLE_USER:
		return len(m.GetParts()) > 0 && !has(func(p *pb.Part) bool {
			return p.GetToolCall() != nil || p.GetToolResult() != nil || p.GetThinking() != nil
		})
	case pb.Role_ROLE_ASSISTANT:
		return !has(func(p *pb.Part) bool { return p.GetToolResult() != nil })
	case pb.Role_ROLE_TOOL:
		return len(m.GetParts()) == 1 && m.Result() != nil
	}
	return false
}

// mend replaces what the file claims of times, costs and images with what is so.
func (r *skepReader) mend(node *pb.Node) {
	r.at(node.GetTime())
	node.Time = r.now
	for _, usage := range []*pb.Usage{node.GetMessage().GetUsage(), node.GetMark().GetSpent()} {
		if usage != nil && usage.Cost != nil {
			usage.Cost = price(usage.GetCost())
		}
	}
	if cut := node.GetCompaction().GetCut(); cut != nil && (math.IsNaN(cut.GetScale()) || cut.GetScale() < 0 || cut.GetScale() > 100) {
		cut.Scale = 0
	}
	if node.GetPin() != "" {
		r.note("A rule is pinned, which `skep session tree` shows")
	}
	if len(node.GetRevision().GetEdits()) > 0 {
		r.note("A plugin changed what the model sees of a message, which `skep session context` shows")
	}
	lost := func(image *pb.Image) bool {
		known := r.images[image.GetHash()]
		if known == nil {
			r.note("An image that the file doesn't have was left out")
			return true
		}
		proto.Reset(image)
		proto.Merge(image, known)
		return false
	}
	if queued := node.GetQueued(); queued != nil {
		queued.Images = slices.DeleteFunc(queued.GetImages(), lost)
	}
	for _, part := range node.GetMessage().GetParts() {
		if result := part.GetToolResult(); result != nil {
			result.Images = slices.DeleteFunc(result.GetImages(), lost)
		} else if part.GetImage() != nil && lost(part.GetImage()) {
			part.Kind = &pb.Part_Text{Text: lostImage}
		}
	}
}
