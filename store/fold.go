package store

import (
	"cmp"
	"context"
	"database/sql"
	"strings"
	"unicode"

	"github.com/skep-agent/skep/sdk/pb"
)

// A position is a session, with what holds at its head.
type position struct {
	session *pb.Session
	place   place
	branch  *pb.Branch // nil while the head is 0
}

// A fold brings a session's read models up to date with its next nodes.
// An ordinary node costs it no query: it reads only when the head moves.
type fold struct {
	store *Store
	tx    *sql.Tx
	position
}

// over folds the nodes in order, and has each saved with its place.
func (f *fold) over(nodes []*pb.Node, save func(*pb.Node, place) error) error {
	if f.session.GetLast() == 0 { // The other rows refer to this one.
		if err := f.flush(); err != nil {
			return err
		}
	}
	for _, node := range nodes {
		if node.GetId() <= f.session.GetLast() {
			return pb.BadRequestf("Node %d can't follow node %d.", node.GetId(), f.session.GetLast())
		}
		var at place
		var err error
		if node.GetMark() != nil {
			err = f.mark(node)
		} else {
			err = f.grow(node)
			at = f.place
		}
		if err != nil {
			return err
		}
		if err := save(node, at); err != nil {
			return err
		}
		f.session.Last = node.GetId()
	}
	return f.flush()
}

func (f *fold) flush() error {
	if _, err := f.tx.Stmt(f.store.putSession).Exec(sessionValues(f.session)...); err != nil {
		return err
	}
	return f.saveBranch(f.branch)
}

func (f *fold) saveBranch(b *pb.Branch) (err error) {
	if b != nil {
		_, err = f.tx.Stmt(f.store.putBranch).Exec(f.session.GetId(), b.GetId(),
			b.GetTip(), b.GetName(), b.GetTitle(), b.GetState(), b.GetModel(), b.GetUpdated().AsTime().UnixMicro())
	}
	return err
}

// exec runs a statement whose ?1 is the session's id.
func (f *fold) exec(query string, args ...any) error {
	_, err := f.tx.Exec(query, append([]any{f.session.GetId()}, args...)...)
	return err
}

// locate is the package's, but knows what this fold has yet to save.
func (f *fold) locate(node uint32) (place, *pb.Branch, error) {
	if node == f.session.GetHead() {
		return f.place, f.branch, nil
	}
	at, branch, err := locate(context.Background(), f.tx, f.session.GetId(), node)
	if at.branch == f.branch.GetId() {
		branch = f.branch
	}
	return at, branch, err
}

func (f *fold) moveTo(node uint32) error {
	if node == f.session.GetHead() {
		return nil
	}
	err := f.saveBranch(f.branch)
	if err == nil {
		f.place, f.branch, err = f.locate(node)
	}
	f.session.Head = node
	f.followHead()
	return err
}

// followHead gives the session its head's branch, model and state.
func (f *fold) followHead() {
	s := f.session
	s.Branch, s.Model, s.State = f.place.branch, f.place.model, f.place.state
	if s.GetHead() == f.branch.GetTip() {
		s.State = f.branch.GetState()
	} else if s.GetState() == pb.RunState_RUN_STATE_RUNNING || s.GetState() == pb.RunState_RUN_STATE_INTERRUPTED {
		s.State = pb.RunState_RUN_STATE_STOPPED
	}
}

// sprout starts a branch at a node that follows the head.
func (f *fold) sprout(node *pb.Node) error {
	if err := f.saveBranch(f.branch); err != nil {
		return err
	}
	f.branch = &pb.Branch{Id: node.GetId(), From: node.GetParent(), Stem: f.branch.GetId(), State: f.session.GetState(), Updated: node.GetTime()}
	return f.exec(newBranch, node.GetId(), node.GetParent(), f.branch.GetStem())
}

// grow adds a node to the tree, where it becomes the head.
func (f *fold) grow(node *pb.Node) error {
	err := f.moveTo(node.GetParent())
	if err == nil && (f.branch == nil || f.branch.GetTip() != node.GetParent()) {
		err = f.sprout(node)
	}
	if err != nil {
		return err
	}
	s, b := f.session, f.branch
	// Results and ends may be written long after a crash, and must not make that session the latest.
	if node.GetRunEnd() == nil && node.GetMessage().Result() == nil {
		s.Updated, b.Updated = node.GetTime(), node.GetTime()
	}
	switch kind := node.GetKind().(type) {
	case *pb.Node_RunStart:
		b.State, f.place.start = pb.RunState_RUN_STATE_RUNNING, node.GetId()
		f.place.model = cmp.Or(kind.RunStart.GetModel(), f.place.model)
	case *pb.Node_RunEnd:
		b.State = kind.RunEnd.GetState()
	case *pb.Node_Compaction:
		if cut := kind.Compaction.GetCut(); cut != nil {
			f.place.base = cut.GetBase()
		}
	case *pb.Node_Message:
		f.spend(kind.Message.GetUsage())
		if b.GetTitle() == "" && kind.Message.GetRole() == pb.Role_ROLE_USER {
			f.entitle(cmp.Or(kind.Message.GetTyped(), kind.Message.Text()))
		}
	case *pb.Node_Slash:
		if b.GetTitle() == "" {
			f.entitle(kind.Slash.Typed())
		}
	}
	s.Head, b.Tip, b.Model = node.GetId(), node.GetId(), f.place.model
	f.place.branch, f.place.state = b.GetId(), b.GetState()
	f.followHead()
	return f.register(node)
}

// entitle names the branch, and the session if it has no name, by what the user first typed.
func (f *fold) entitle(typed string) {
	f.branch.Title = Title(typed)
	f.session.Title = cmp.Or(f.session.GetTitle(), f.branch.GetTitle())
}

// register notes a node's images, and its call if that is private.
func (f *fold) register(node *pb.Node) error {
	for _, image := range Images(node) {
		if err := f.exec("INSERT OR IGNORE INTO uses VALUES ("+sessionKey+", ?2)", image.GetHash()); err != nil {
			return err
		}
	}
	if call := node.GetUserCall(); call.GetPrivate() {
		return f.exec("INSERT OR IGNORE INTO private_calls VALUES ("+sessionKey+", ?2)", call.GetCall().GetId())
	}
	return nil
}

func (f *fold) spend(usage *pb.Usage) {
	total := f.session.GetUsage()
	total.Input += usage.PromptTokens()
	total.Output += uint64(usage.GetOutput())
	total.Cost += usage.GetCost()
}

func (f *fold) mark(node *pb.Node) error {
	s := f.session
	switch kind := node.GetMark().GetKind().(type) {
	case *pb.Mark_Head:
		if kind.Head {
			s.Updated = node.GetTime()
			return f.moveTo(node.GetParent())
		}
	case *pb.Mark_Label:
		if kind.Label == "" {
			return f.exec("DELETE FROM labels WHERE session = "+sessionKey+" AND node = ?2", node.GetParent())
		}
		return f.exec("REPLACE INTO labels VALUES ("+sessionKey+", ?2, ?3)", node.GetParent(), kind.Label)
	case *pb.Mark_BranchName:
		return f.amend(node.GetParent(), func(b *pb.Branch) { b.Name = kind.BranchName })
	case *pb.Mark_Dismissed:
		return f.amend(node.GetParent(), func(b *pb.Branch) {
			if b.GetState() == pb.RunState_RUN_STATE_INTERRUPTED {
				b.State = pb.RunState_RUN_STATE_STOPPED
			}
		})
	case *pb.Mark_Title:
		s.Title, s.Titled = Title(kind.Title), pb.TitleSource_TITLE_SOURCE_USER
	case *pb.Mark_SuggestedTitle:
		if title := Title(kind.SuggestedTitle); title != "" && s.GetTitled() != pb.TitleSource_TITLE_SOURCE_USER {
			s.Title, s.Titled = title, pb.TitleSource_TITLE_SOURCE_MODEL
		}
	case *pb.Mark_Archived:
		s.Archived = kind.Archived
	case *pb.Mark_Project:
		s.Project = kind.Project
	case *pb.Mark_Spent:
		f.spend(kind.Spent)
	case *pb.Mark_CopiedFrom:
		s.Usage, s.Updated = &pb.TotalUsage{}, node.GetTime()
	}
	return nil
}

// amend changes the branch that a node is on.
func (f *fold) amend(node uint32, change func(*pb.Branch)) error {
	_, branch, err := f.locate(node)
	if err != nil || branch == nil {
		return err
	}
	change(branch)
	f.followHead()
	return f.saveBranch(branch)
}

// refold builds the read models that a migration has left unbuilt, one session at a time.
func (s *Store) refold(ctx context.Context) error {
	const page = 1000
	stale, err := queryAll(ctx, s.write, scanSession, "SELECT "+sessionColumns+" FROM unfolded JOIN sessions ON key = session")
	for _, old := range stale {
		id := old.GetId()
		err := s.transact(func(tx *sql.Tx) error {
			fresh := &pb.Session{Id: id, Project: old.GetProject(), Usage: &pb.TotalUsage{}}
			f := &fold{store: s, tx: tx, position: position{session: fresh}}
			for {
				nodes, err := queryAll(ctx, tx, scanBody[pb.Node], nodesAfter+" ORDER BY id LIMIT ?3", id, fresh.GetLast(), page)
				if err != nil || len(nodes) == 0 {
					return cmp.Or(err, f.exec("DELETE FROM unfolded WHERE session = "+sessionKey))
				}
				if err := f.over(nodes, func(node *pb.Node, p place) error {
					return f.exec(putPlace, node.GetId(), p.branch, p.start, p.base, p.state, p.model)
				}); err != nil {
					return err
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return err
}

const titleLength = 80

// Title is the start of a text's first line.
func Title(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	var runes []rune
	for _, r := range line {
		if len(runes) == titleLength {
			return strings.TrimSpace(string(runes[:titleLength-1])) + "…"
		}
		if unicode.IsControl(r) {
			r = ' '
		}
		runes = append(runes, r)
	}
	return strings.TrimSpace(string(runes))
}
