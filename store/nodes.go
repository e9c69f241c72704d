package store

import (
	"context"
	"database/sql"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/skep-agent/skep/sdk/pb"
)

const (
	sessionKey = "(SELECT key FROM sessions WHERE id = ?1)"
	nodesAfter = "SELECT body FROM nodes WHERE session = " + sessionKey + " AND id > ?2"
	putNode    = "INSERT INTO nodes (session, id, " + placeColumns + ", parent, body) VALUES (" + sessionKey + ", ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"
)

func noNode(session string, id uint32) error {
	return pb.BadRequestf("Session %s has no node %d.", session, id).WithFix("`skep session tree` shows its nodes.")
}

// Node returns one node, which may be a mark.
func (s *Store) Node(ctx context.Context, session string, id uint32) (*pb.Node, error) {
	nodes, err := s.Nodes(ctx, session, max(id, 1)-1, id)
	if err != nil {
		return nil, err
	}
	if len(nodes) == 0 {
		return nil, noNode(session, id)
	}
	return nodes[0], nil
}

// Nodes returns the nodes numbered above after and up to last, on any branch, marks included.
func (s *Store) Nodes(ctx context.Context, session string, after, last uint32) ([]*pb.Node, error) {
	return queryAll(ctx, s.read, scanBody[pb.Node], nodesAfter+" AND id <= ?3 ORDER BY id", session, after, last)
}

// Backward hands yield the nodes of every branch from last down, each with its branch, until yield returns false.
func (s *Store) Backward(ctx context.Context, session string, last uint32, yield func(node *pb.Node, branch uint32) bool) error {
	rows, err := s.read.QueryContext(ctx,
		"SELECT body, branch FROM nodes WHERE session = "+sessionKey+" AND id <= ?2 AND branch != 0 ORDER BY id DESC", session, last)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var body sql.RawBytes
		var branch uint32
		if err := rows.Scan(&body, &branch); err != nil {
			return err
		}
		node := &pb.Node{}
		if err := proto.Unmarshal(body, node); err != nil || !yield(node, branch) {
			return err
		}
	}
	return rows.Err()
}

// Path returns the nodes from the root down to leaf, or only the last limit of them if limit isn't 0.
func (s *Store) Path(ctx context.Context, session string, leaf, limit uint32) ([]*pb.Node, error) {
	return s.climb(ctx, session, 0, leaf, limit)
}

// PathAfter returns the nodes of the path to leaf that are numbered above after, oldest first.
func (s *Store) PathAfter(ctx context.Context, session string, after, leaf uint32) ([]*pb.Node, error) {
	return s.climb(ctx, session, after, leaf, 0)
}

// PageAfter returns the first limit of PathAfter's nodes, or all if limit is 0. It decodes no others.
func (s *Store) PageAfter(ctx context.Context, session string, after, leaf, limit uint32) ([]*pb.Node, error) {
	return queryAll(ctx, s.read, scanBody[pb.Node], `
		WITH RECURSIVE path (id) AS (
			SELECT ?2 WHERE ?2 > ?4
			UNION ALL
			SELECT parent FROM path JOIN nodes ON session = `+sessionKey+` AND nodes.id = path.id WHERE parent > ?4
		)
		SELECT body FROM nodes
		WHERE session = `+sessionKey+` AND id IN (SELECT id FROM path ORDER BY id LIMIT coalesce(nullif(?3, 0), -1))
		ORDER BY id`, session, leaf, limit, after)
}

// Recent returns what it takes to go on from leaf: its path, from the base of the last cut on it.
func (s *Store) Recent(ctx context.Context, session string, leaf uint32) ([]*pb.Node, error) {
	at, err := placeOf(ctx, s.read, session, leaf)
	if err != nil {
		return nil, err
	}
	return s.climb(ctx, session, max(at.base, 1)-1, leaf, 0)
}

func (s *Store) climb(ctx context.Context, session string, after, leaf, limit uint32) ([]*pb.Node, error) {
	if leaf <= after {
		return nil, nil
	}
	// Both bounds are inside the recursion, so a page costs the same in a session of any size.
	nodes, err := queryAll(ctx, s.read, scanBody[pb.Node], `
		WITH RECURSIVE path (session, parent, body) AS (
			SELECT session, parent, body FROM nodes WHERE session = `+sessionKey+` AND id = ?2
			UNION ALL
			SELECT nodes.session, nodes.parent, nodes.body
			FROM path JOIN nodes ON nodes.session = path.session AND nodes.id = path.parent
			WHERE path.parent > ?4
			LIMIT coalesce(nullif(?3, 0), -1)
		)
		SELECT body FROM path`, session, leaf, limit, after)
	slices.Reverse(nodes)
	return nodes, err
}

// Choices returns how the session's next run is set up unless the user says otherwise, or nil if it has had none.
// They are those of its newest run, so going back loosens nothing. Only at the end of a branch is the model that branch's.
func (s *Store) Choices(ctx context.Context, session *pb.Session) (*pb.RunStart, error) {
	var start uint32
	var atTip bool
	err := s.read.QueryRowContext(ctx, `
		SELECT
			(SELECT coalesce(max(id), 0) FROM nodes INDEXED BY run_starts WHERE session = `+sessionKey+` AND start = id),
			EXISTS (SELECT 1 FROM branches WHERE session = `+sessionKey+` AND id = ?2 AND tip = ?3)`,
		session.GetId(), session.GetBranch(), session.GetHead()).Scan(&start, &atTip)
	if err != nil || start == 0 {
		return nil, err
	}
	node, err := s.Node(ctx, session.GetId(), start)
	if err != nil {
		return nil, err
	}
	choices := node.GetRunStart()
	if atTip && session.GetModel() != "" || choices.GetModel() == "" {
		choices.Model = session.GetModel()
	}
	return choices, nil
}

// TurnStart returns the node before a message of the user's, and before the nodes that opened its run if it began one.
func (s *Store) TurnStart(ctx context.Context, session string, userNode uint32) (uint32, error) {
	turn, err := s.Node(ctx, session, userNode)
	if err != nil {
		return 0, err
	}
	if turn.Own() == nil && turn.GetUserCall() == nil {
		return 0, pb.BadRequestf("Node %d is not a message of yours.", userNode).WithFix("`skep session tree` shows which are.")
	}
	for node := turn; node.GetParent() != 0; {
		if node, err = s.Node(ctx, session, node.GetParent()); err != nil {
			return 0, err
		}
		switch node.GetKind().(type) {
		case *pb.Node_RunStart:
			return node.GetParent(), nil
		case *pb.Node_Prompt, *pb.Node_Notice:
		default:
			return turn.GetParent(), nil
		}
	}
	return turn.GetParent(), nil
}

// Private reports whether a node is a call that the user has kept from the model, or its result.
func (s *Store) Private(ctx context.Context, session string, node *pb.Node) (private bool, err error) {
	result := node.GetMessage().Result()
	if result == nil {
		return node.GetUserCall().GetPrivate(), nil
	}
	calls, err := s.privateCalls(ctx, session)
	return slices.Contains(calls, result.GetCallId()), err
}

func (s *Store) privateCalls(ctx context.Context, session string) ([]string, error) {
	return queryAll(ctx, s.read, scanValue[string], "SELECT call FROM private_calls WHERE session = "+sessionKey, session)
}
