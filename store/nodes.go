package store

import (
	"context"
	"slices"

	"github.com/skep-agent/skep/sdk/pb"
)

const (
	sessionKey = "(SELECT key FROM sessions WHERE id = ?1)"
	putNode    = "INSERT INTO nodes (session, id, parent, body) VALUES (" + sessionKey + ", ?2, ?3, ?4)"
)

// Path returns the nodes from the root down to leaf, or only the last limit of them if limit isn't 0.
func (s *Store) Path(ctx context.Context, session string, leaf, limit uint32) ([]*pb.Node, error) {
	// The LIMIT is inside the recursion, so a page costs the same in a session of any size.
	nodes, err := queryAll(ctx, s.read, scanBody[pb.Node], `
		WITH RECURSIVE path (session, parent, body) AS (
			SELECT session, parent, body FROM nodes WHERE session = `+sessionKey+` AND id = ?2
			UNION ALL
			SELECT nodes.session, nodes.parent, nodes.body
			FROM path JOIN nodes ON nodes.session = path.session AND nodes.id = path.parent
			LIMIT coalesce(nullif(?3, 0), -1)
		)
		SELECT body FROM path`, session, leaf, limit)
	slices.Reverse(nodes)
	return nodes, err
}

// Nodes returns the nodes numbered above after and up to last, on any branch.
func (s *Store) Nodes(ctx context.Context, session string, after, last uint32) ([]*pb.Node, error) {
	return queryAll(ctx, s.read, scanBody[pb.Node],
		"SELECT body FROM nodes WHERE session = "+sessionKey+" AND id > ?2 AND id <= ?3 ORDER BY id", session, after, last)
}
