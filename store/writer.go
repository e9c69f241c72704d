package store

import (
	"context"
	"crypto/rand"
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
	store   *Store
	lock    *flock.Flock
	session *pb.Session
}

// Create returns the writer of a new session, which exists once it has a node.
func (s *Store) Create(project string) (*Writer, error) {
	id := strings.ToLower(rand.Text()[:12])
	lock, err := s.lock(id)
	if err != nil {
		return nil, err
	}
	session := &pb.Session{Id: id, Project: project, Usage: &pb.TotalUsage{}, Created: timestamppb.Now()}
	return &Writer{store: s, lock: lock, session: session}, nil
}

// Acquire returns the writer of the session with this id, or [ErrBusy].
func (s *Store) Acquire(ctx context.Context, id string) (*Writer, error) {
	lock, err := s.lock(id)
	if err != nil {
		return nil, err
	}
	session, err := s.Session(ctx, id)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Writer{store: s, lock: lock, session: session}, nil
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
func (w *Writer) Session() *pb.Session { return w.session }

// Append commits nodes durably, all or none. Their ids must go on from the session's last.
func (w *Writer) Append(nodes ...*pb.Node) error {
	session := proto.CloneOf(w.session)
	for _, node := range nodes {
		if node.GetId() != session.GetLast()+1 {
			return fmt.Errorf("node %d can't follow node %d", node.GetId(), session.GetLast())
		}
		fold(session, node)
	}
	if err := w.commit(session, nodes); err != nil {
		return pb.Setupf("Can't save the session to %s: %v.", w.store.path, err).
			WithFix("Check that the disk has room. All that was shown as finished is saved.")
	}
	w.session = session
	return nil
}

// commit takes no context: the nodes that record a stop must be saved too.
func (w *Writer) commit(session *pb.Session, nodes []*pb.Node) error {
	tx, err := w.store.write.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.Stmt(w.store.putSession).Exec(sessionValues(session)...); err != nil {
		return err
	}
	put := tx.Stmt(w.store.putNode)
	for _, node := range nodes {
		body, err := proto.Marshal(node)
		if err != nil {
			return err
		}
		if _, err := put.Exec(session.GetId(), node.GetId(), node.GetParent(), body); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// Close frees the session for another writer.
func (w *Writer) Close() error {
	if w.session.GetLast() == 0 {
		_ = os.Remove(w.lock.Path()) // No one else has heard of it.
	}
	return w.lock.Close()
}
