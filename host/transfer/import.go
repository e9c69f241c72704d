package transfer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skep-agent/skep/host/images"
	"github.com/skep-agent/skep/host/settings"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// An import is one commit, which every run waits for. These limits keep that to seconds.
const (
	// MaxSize is the largest file that can be imported.
	MaxSize  = 256 << 20
	maxNodes = 250_000
	// maxJumps is of marks, and nodes that don't follow the one before.
	maxJumps = 25_000
	maxCalls = 1000
)

// Imported is a session that has been read from a file.
type Imported struct {
	Nodes []*pb.Node
	// Blobs are its images, by hash.
	Blobs map[string][]byte
	// Notes say what was left out or mended.
	Notes []string
}

// An importer is what the two formats share.
type importer struct {
	*log
	blobs    map[string][]byte
	line     int
	problems []*problem
}

// A problem is something that was put up with, once or many times.
type problem struct {
	text        string
	line, count int
}

// A header is a file's first line, in both formats.
type header struct {
	Type    string `json:"type"`
	Version int    `json:"version"`
}

func refuse(format string, args ...any) *pb.Error {
	return pb.BadRequestf("Nothing was imported: "+format+".", args...)
}

// Import reads Skep's JSONL or a session file of Pi's. The file is a stranger's, so only its conversation comes in.
func Import(ctx context.Context, data []byte) (*Imported, error) {
	if len(data) > MaxSize {
		return nil, refuse("the file is larger than %d MiB", MaxSize>>20)
	}
	data, err := io.ReadAll(settings.Text(bytes.NewReader(data)))
	if err != nil {
		return nil, err
	}
	in := &importer{log: newLog(), blobs: map[string][]byte{}}
	var read func(line []byte) error
	for line := range bytes.Lines(data) {
		in.line++
		switch line = bytes.TrimSpace(line); {
		case len(line) == 0:
		case read == nil:
			read, err = in.reader(line)
		case !json.Valid(line):
			in.note("A torn or damaged line was left out")
		default:
			err = read(line)
		}
		if len(in.nodes) > maxNodes {
			err = refuse("the session has more than %d nodes", maxNodes)
		}
		if err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
	}
	if len(in.nodes) == 0 {
		return nil, refuse("the file has no messages")
	}
	return in.result()
}

func (in *importer) reader(first []byte) (func([]byte) error, error) {
	var h header
	_ = json.Unmarshal(first, &h)
	switch {
	case h.Type == skepType && h.Version <= skepVersion:
		return (&skepReader{importer: in, images: map[string]*pb.Image{}}).read, nil
	case h.Type == "session" && h.Version <= piVersion:
		return (&piReader{importer: in, linear: h.Version < 2, entries: map[string]span{}}).read, nil
	case h.Type == skepType || h.Type == "session":
		return nil, refuse("the file's format, version %d, is newer than this Skep knows", h.Version).WithFix("Update Skep.")
	}
	return nil, refuse("line %d is not the start of a session", in.line).
		WithFix("Give a file from `skep session export --format jsonl`, or one from ~/.pi/agent/sessions, with one JSON object to a line.")
}

func (in *importer) result() (*Imported, error) {
	jumps, last, used := 0, uint32(0), map[string][]byte{}
	for _, node := range in.nodes {
		if node.GetMark() != nil || node.GetParent() != last {
			jumps++
		}
		if node.GetMark() == nil {
			last = node.GetId()
		}
		for _, image := range store.Images(node) {
			used[image.GetHash()] = in.blobs[image.GetHash()]
		}
	}
	if jumps > maxJumps {
		return nil, refuse("the session has more than %d branches and marks", maxJumps)
	}
	open := 0
	for _, t := range in.trails {
		if !t.followed {
			open += len(t.open)
		}
	}
	if len(in.nodes)+open > maxNodes {
		return nil, refuse("the session has more than %d nodes", maxNodes)
	}
	in.finish()
	imported := &Imported{Nodes: in.nodes, Blobs: used}
	for _, p := range in.problems {
		where := fmt.Sprintf("line %d", p.line)
		if p.count > 1 {
			where += fmt.Sprintf(" and %d more", p.count-1)
		}
		imported.Notes = append(imported.Notes, fmt.Sprintf("%s (%s).", p.text, where))
	}
	return imported, nil
}

func (in *importer) note(text string) {
	i := slices.IndexFunc(in.problems, func(p *problem) bool { return p.text == text })
	if i < 0 {
		i, in.problems = len(in.problems), append(in.problems, &problem{text: text, line: in.line})
	}
	in.problems[i].count++
}

// at sets the time of the next nodes. One in the future would make the session the latest for ever.
func (in *importer) at(t *timestamppb.Timestamp) {
	if t.IsValid() && t.GetSeconds() > 0 {
		if in.now = t; t.AsTime().After(time.Now()) {
			in.now = timestamppb.Now()
		}
	}
}

// fit keeps an image's data, and returns what a node should have in its place, or nil.
func (in *importer) fit(data []byte) *pb.Image {
	image, err := images.Fit(data)
	if err != nil {
		in.note("An image that can't be read was left out")
		return nil
	}
	in.blobs[image.GetHash()], image.Data = image.GetData(), nil
	return image
}

const lostImage = "[An image was left out.]"

// portable strips a node of all that has an effect on one machine, or means something only there.
// It reports false if that is the whole node.
func portable(node *pb.Node) bool {
	node.Urls = nil
	switch kind := node.GetKind().(type) {
	case nil:
		return false
	case *pb.Node_Revision:
		kind.Revision.State = nil
	case *pb.Node_RunStart:
		kind.RunStart = &pb.RunStart{Model: kind.RunStart.GetModel(), Thinking: kind.RunStart.GetThinking()}
	case *pb.Node_Compaction:
		if cut := kind.Compaction.GetCut(); cut != nil {
			cut.State = nil
		}
	case *pb.Node_Message:
		kind.Message.Parts = slices.DeleteFunc(kind.Message.GetParts(), func(part *pb.Part) bool { return !portablePart(part) })
	case *pb.Node_Mark:
		switch kind.Mark.GetKind().(type) {
		case *pb.Mark_Head, *pb.Mark_Label, *pb.Mark_BranchName, *pb.Mark_Dismissed, *pb.Mark_Title,
			*pb.Mark_SuggestedTitle, *pb.Mark_Archived, *pb.Mark_Spent, *pb.Mark_CopiedFrom:
		default:
			return false
		}
	}
	return true
}

func portablePart(part *pb.Part) bool {
	switch kind := part.GetKind().(type) {
	case nil:
		return false
	case *pb.Part_Thinking:
		kind.Thinking = &pb.Thinking{Text: kind.Thinking.GetText()}
		return kind.Thinking.GetText() != ""
	case *pb.Part_ToolResult:
		r := kind.ToolResult
		kind.ToolResult = &pb.ToolResult{
			CallId: r.GetCallId(), Tool: r.GetTool(), Plugin: r.GetPlugin(), Text: r.GetText(), IsError: r.GetIsError(), Images: r.GetImages(),
			Instructions: r.GetInstructions(), Diff: r.GetDiff(), ExitCode: r.ExitCode, ChangedPaths: r.GetChangedPaths(),
		}
	}
	return true
}

// price keeps a cost that could be one.
func price(cost float64) *float64 {
	if cost >= 0 && cost < 1e6 {
		return new(cost)
	}
	return nil
}
