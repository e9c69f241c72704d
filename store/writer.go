package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skep-agent/skep/sdk/pb"
)

// ErrBusy says that a session already has a writer.
var ErrBusy = errors.New("the session has another writer")

// A Writer appends to one session. It holds a file lock, which the system
// frees if the process dies, so a run with no end and no writer was interrupted.
type Writer struct {
	store *Store
	lock  *flock.Flock
	at    position
}

// Create returns the writer of a new session, which exists once it has a node.
func (s *Store) Create(project string) (*Writer, error) {
	id := strings.ToLower(rand.Text()[:12])
	lock, err := s.lock(id)
	if err != nil {
		return nil, err
	}
	session := &pb.Session{Id: id, Family: id, Project: project, Usage: &pb.TotalUsage{}, Created: timestamppb.Now()}
	return &Writer{store: s, lock: lock, at: position{session: session}}, nil
}

// Acquire returns the writer of the session with this id, or [ErrBusy].
func (s *Store) Acquire(ctx context.Context, id string) (*Writer, error) {
	lock, err := s.lock(id)
	if err != nil {
		return nil, err
	}
	w := &Writer{store: s, lock: lock}
	w.at.session, err = s.Session(ctx, id)
	if _, gone := errors.AsType[*pb.Error](err); gone {
		return nil, errors.Join(err, w.Close())
	}
	if err == nil {
		w.at.place, w.at.branch, err = locate(ctx, s.read, id, w.at.session.GetHead())
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return w, nil
}

func (s *Store) lock(id string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(s.locks, id))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = ErrBusy
	}
	return lock, err
}

// Session returns the summary as of the last commit.
func (w *Writer) Session() *pb.Session { return w.at.session }

// Append commits nodes durably, all or none. Their ids must go on from the session's last.
func (w *Writer) Append(nodes ...*pb.Node) error {
	for i, node := range nodes {
		if last := w.Session().GetLast() + uint32(i); node.GetId() != last+1 {
			return fmt.Errorf("node %d can't follow node %d", node.GetId(), last)
		}
	}
	return w.commit(nodes, func(tx *sql.Tx) error {
		for _, node := range nodes {
			if err := release(tx, node); err != nil {
				return err
			}
		}
		return nil
	})
}

// commit saves nodes, and then does the rest, in one transaction.
func (w *Writer) commit(nodes []*pb.Node, rest func(*sql.Tx) error) error {
	f := &fold{store: w.store, position: position{proto.CloneOf(w.at.session), w.at.place, proto.CloneOf(w.at.branch)}}
	err := w.store.transact(func(tx *sql.Tx) error {
		f.tx = tx
		put := tx.Stmt(w.store.putNode)
		err := f.over(nodes, func(node *pb.Node, p place) error {
			body, err := proto.Marshal(node)
			if err == nil {
				_, err = put.Exec(f.session.GetId(), node.GetId(), p.branch, p.start, p.base, p.state, p.model, node.GetParent(), body)
			}
			return err
		})
		if err != nil {
			return err
		}
		return rest(tx)
	})
	if known, ok := errors.AsType[*pb.Error](err); ok {
		return known
	} else if err != nil {
		return pb.Setupf("Can't save the session to %s: %v.", w.store.path, err).
			WithFix("Check that the disk has room. All that was shown as finished is saved.")
	}
	w.at = f.position
	return nil
}

// A Copy is the whole log of a session that is to be made at once.
type Copy struct {
	Project string
	// Family is empty if the session starts one.
	Family string
	// Worktree is where it works, if not in the project's folder.
	Worktree *pb.Worktree
	// Nodes are in the order of their ids, which may have gaps.
	Nodes []*pb.Node
	// Blobs are the images, by hash, that may not be stored yet.
	Blobs map[string][]byte
}

// Adopt makes a session of a copy, all or nothing.
func (s *Store) Adopt(c Copy) (*pb.Session, error) {
	w, err := s.Create(c.Project)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	w.at.session.Family, w.at.session.Worktree = cmp.Or(c.Family, w.Session().GetId()), c.Worktree
	err = w.commit(c.Nodes, func(tx *sql.Tx) error {
		for hash, data := range c.Blobs {
			if _, err := tx.Exec(putBlob, hash, data); err != nil {
				return err
			}
		}
		var lost bool
		err := tx.QueryRow("SELECT EXISTS (SELECT 1 FROM uses WHERE session = "+sessionKey+" AND hash NOT IN (SELECT hash FROM blobs))",
			w.Session().GetId()).Scan(&lost)
		if lost {
			return pb.BadRequestf("One of the session's images has been deleted, so it can't be copied.")
		}
		return err
	})
	return w.Session(), err
}

// Close frees the session for another writer.
func (w *Writer) Close() error {
	if w.Session().GetLast() == 0 {
		_ = os.Remove(w.lock.Path()) // There is no such session.
	}
	return w.lock.Close()
}
