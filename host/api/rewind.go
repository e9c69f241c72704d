package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/checkpoint"
	"github.com/skep-agent/skep/host/equip"
	"github.com/skep-agent/skep/host/memory"
	"github.com/skep-agent/skep/host/plugin"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// Rewind takes back the files, the conversation or both, or previews that, or undoes it.
func (s *Service) Rewind(ctx context.Context, req *apipb.RewindRequest) (*apipb.RewindResponse, error) {
	found, err := s.Store.Session(ctx, req.GetSession())
	if err != nil {
		return nil, err
	}
	r := &rewind{Service: s, req: req, resp: new(apipb.RewindResponse)}
	if req.GetPreview() {
		err = r.plan(ctx, found)
	} else {
		err = s.Sessions.Edit(ctx, found.GetId(), func(ctx context.Context, e *session.Editor) error {
			if err := r.plan(ctx, e.Session); err != nil {
				return err
			}
			return r.apply(ctx, e)
		})
	}
	if err != nil {
		return nil, err
	}
	return r.resp, nil
}

// A rewind is one request at work.
type rewind struct {
	*Service
	req      *apipb.RewindRequest
	resp     *apipb.RewindResponse
	past     *checkpoint.Past
	recorder *checkpoint.Recorder
	// branch is git's, and rules are the nodes that carry the pinned rules to the new head.
	branch string
	rules  []*pb.Node
}

func (r *rewind) plan(ctx context.Context, s *pb.Session) error {
	plugins, err := r.Equipment.Library.Bundled()
	if err != nil {
		return err
	}
	scope := r.req.GetScope()
	if r.req.GetUndo() {
		scope = apipb.RewindScope_REWIND_SCOPE_UNSPECIFIED
		r.past, err = checkpoint.Rewound(ctx, r.Store, s, r.req.GetNode())
	} else {
		r.past, err = checkpoint.Since(ctx, r.Store, s, r.req.GetNode(), func(tool string) bool { return onlyReads(plugins, tool) })
	}
	if err != nil {
		return err
	}
	r.resp.Node, r.resp.Draft = r.past.Node.GetId(), r.past.Node.GetMessage()
	r.resp.Conversation = scope != apipb.RewindScope_REWIND_SCOPE_FILES && r.past.Head != nil && *r.past.Head != s.GetHead()
	if err := r.planRules(ctx, s); err != nil || scope == apipb.RewindScope_REWIND_SCOPE_CONVERSATION {
		return err
	}
	if s.GetState() == pb.RunState_RUN_STATE_RUNNING && r.req.GetPreview() {
		r.resp.Unrecorded = []string{"The session's run hasn't ended, so more may have changed."}
	}
	if err := r.planFiles(ctx, s, equip.Workspace(plugins)); err != nil {
		return err
	}
	r.resp.Unrecorded = append(r.resp.Unrecorded, r.past.Unrecorded...)
	if r.past.Unrecorded != nil && r.resp.GetFiles() == nil && !r.req.GetForce() {
		return pb.BadRequestf("The files can't be rewound. %s", r.past.Unrecorded[0]).
			WithFix("Nothing was changed. You can still rewind only the conversation.")
	}
	return nil
}

// planRules has the same rules hold after the conversation moves as before.
func (r *rewind) planRules(ctx context.Context, s *pb.Session) error {
	if !r.resp.GetConversation() {
		return nil
	}
	var pins [2][]*pb.Fact
	for i, head := range []uint32{s.GetHead(), *r.past.Head} {
		path, err := r.Store.Recent(ctx, s.GetId(), head)
		if err != nil {
			return err
		}
		pins[i] = memory.Of(path, nil).Facts(pb.FactKind_FACT_KIND_PINNED)
	}
	for _, pin := range without(pins[1], pins[0]) {
		r.resp.Unpinned, r.rules = append(r.resp.Unpinned, pin.GetText()), append(r.rules, &pb.Node{Kind: &pb.Node_Unpin{Unpin: pin.GetNode()}})
	}
	for _, pin := range without(pins[0], pins[1]) {
		r.resp.Pinned, r.rules = append(r.resp.Pinned, pin.GetText()), append(r.rules, &pb.Node{Kind: &pb.Node_Pin{Pin: pin.GetText()}})
	}
	return nil
}

// without goes by text, since a rule has another number on each branch that it is carried to.
func without(pins, others []*pb.Fact) []*pb.Fact {
	return slices.DeleteFunc(slices.Clone(pins), func(pin *pb.Fact) bool {
		return slices.ContainsFunc(others, func(other *pb.Fact) bool { return other.GetText() == pin.GetText() })
	})
}

// onlyReads reports whether a tool is known to change nothing. The host's own, such as recall, don't.
func onlyReads(plugins []*plugin.Plugin, name string) bool {
	return !slices.ContainsFunc(plugins, func(p *plugin.Plugin) bool {
		return slices.ContainsFunc(p.Tools, func(tool sdk.ToolSpec) bool { return tool.Name == name && !tool.ReadOnly })
	})
}

func (r *rewind) planFiles(ctx context.Context, s *pb.Session, workspace *plugin.Plugin) error {
	if r.past.Deeds == nil {
		return nil
	}
	if workspace == nil {
		return pb.Setupf("The workspace plugin is missing.").WithFix("Build Skep again with `make build`.")
	}
	root, err := r.Equipment.Folder(s)
	if err != nil {
		return err
	}
	guarded, err := r.inspect(ctx, root, "")
	if err != nil {
		return err
	}
	recorder, limits := guarded.Recorder(workspace)
	req := &pb.PlanRequest{Deeds: r.past.Deeds, Force: r.req.GetForce(), Diffs: r.req.GetDiffs(), Shown: r.req.GetPlan()}
	planned, err := recorder.Plan(ctx, limits, req)
	r.recorder, r.branch, r.resp.Files, r.resp.Plan = recorder, req.GetBranch(), planned.GetFiles(), planned.GetPlan()
	return err
}

func isRewound(file *pb.RewoundFile) bool {
	return file.GetAction() != pb.RewindAction_REWIND_ACTION_CONFLICT && file.GetAction() != pb.RewindAction_REWIND_ACTION_SKIP
}

// apply logs the rewind before it touches a file, so that one that is cut short can be undone like any other.
func (r *rewind) apply(ctx context.Context, e *session.Editor) error {
	record := &pb.Rewind{Undo: r.req.GetUndo()}
	if slices.ContainsFunc(r.resp.GetFiles(), isRewound) {
		record.Files = &pb.Checkpoint{Kept: r.resp.GetPlan(), Branch: r.branch}
	}
	if r.resp.GetConversation() {
		record.Head = new(e.Session.GetHead())
	}
	if record.GetFiles() != nil || record.Head != nil {
		mark := rewindMark(record)
		if err := e.Append(mark); err != nil {
			return err
		}
		r.resp.Rewind = mark.GetId()
	}
	end := new(pb.Rewind)
	if record.GetFiles() != nil {
		settled, err := r.applyFiles(ctx)
		if err != nil {
			return pb.Errorf(pb.AsError(err).GetKind(), "The rewind was cut short. %v", err).
				WithFix("Run it again to finish it, or undo it with `skep session rewind --undo %d`.", r.resp.GetRewind())
		}
		end.Settlement = &pb.Settlement{Rewind: r.resp.GetRewind(), Since: r.resp.GetNode(), Undo: r.req.GetUndo(), Paths: settled}
	}
	if r.req.GetUndo() && !slices.ContainsFunc(r.resp.GetFiles(), func(file *pb.RewoundFile) bool {
		return file.GetAction() == pb.RewindAction_REWIND_ACTION_CONFLICT || file.GetFailed()
	}) {
		end.Undone = r.resp.GetNode()
	}
	var nodes []*pb.Node
	if record.Head != nil {
		nodes = append(nodes, session.HeadAt(*r.past.Head))
	} else if slices.ContainsFunc(r.resp.GetFiles(), isRewound) {
		nodes = append(nodes, asideNode(r.aside()))
	}
	if r.rules != nil {
		nodes = slices.Concat(nodes, []*pb.Node{asideNode("The user has moved the conversation here. Their rules come along.")}, r.rules)
	}
	if end.GetSettlement() != nil || end.GetUndone() != 0 {
		nodes = append(nodes, rewindMark(end))
	}
	return e.Append(nodes...)
}

func (r *rewind) applyFiles(ctx context.Context) (settled []byte, err error) {
	applied, err := r.recorder.Apply(ctx, r.resp.GetPlan())
	byPath := map[string]*pb.RewoundFile{}
	for _, file := range applied.GetLeft() {
		byPath[file.GetPath()] = file
	}
	for i, file := range r.resp.GetFiles() {
		r.resp.Files[i] = cmp.Or(byPath[file.GetPath()], file)
		delete(byPath, file.GetPath())
	}
	// A folder that was opened on the way, and can't be shut again, isn't in the plan.
	r.resp.Files = slices.AppendSeq(r.resp.Files, maps.Values(byPath))
	return applied.GetSettled(), err
}

func asideNode(text string) *pb.Node { return &pb.Node{Kind: &pb.Node_Aside{Aside: text}} }

func rewindMark(record *pb.Rewind) *pb.Node {
	return &pb.Node{Kind: &pb.Node_Mark{Mark: &pb.Mark{Kind: &pb.Mark_Rewind{Rewind: record}}}}
}

// aside tells the model that the files are no longer as the conversation left them.
func (r *rewind) aside() string {
	const maxNamed = 40
	var names []string
	for _, file := range r.resp.GetFiles() {
		if isRewound(file) {
			names = append(names, fmt.Sprintf("%q", file.GetPath()))
		}
	}
	if len(names) > maxNamed {
		names = append(names[:maxNamed], fmt.Sprintf("and %d more", len(names)-maxNamed))
	}
	what := fmt.Sprintf("took back your changes to files since their message %.80q", cmp.Or(r.resp.GetDraft().GetTyped(), r.resp.GetDraft().Text()))
	if r.req.GetUndo() {
		what = "undid a rewind of the files"
	}
	return fmt.Sprintf("The user %s. This changed %s. Read a file again before you rely on it.", what, strings.Join(names, ", "))
}
