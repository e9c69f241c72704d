package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skep-agent/skep/sdk/pb"
)

const getGrants = "SELECT body FROM grants WHERE project = ? AND session IN ('', ?)"

// Grants returns what holds for the whole project, and for the session if one is named.
// It takes no context: watching one would cost more than the query.
func (s *Store) Grants(project, session string) ([]*pb.Grant, error) {
	rows, err := s.getGrants.Query(project, session)
	return scanAll(rows, err, scanBody[pb.Grant])
}

// Grant stores a grant, and audits it.
func (s *Store) Grant(ctx context.Context, project string, grant *pb.Grant) error {
	grant.Time = timestamppb.Now()
	body, err := proto.Marshal(grant)
	if err != nil {
		return err
	}
	p := grant.GetPermission()
	_, err = s.audited(ctx, &pb.AuditEntry{
		Project: project, Session: grant.GetSession(), Action: pb.AuditAction_AUDIT_ACTION_GRANTED, Permission: p, Detail: grant.GetBy(),
	}, "REPLACE INTO grants VALUES (?, ?, ?, ?, ?)", project, grant.GetSession(), p.GetKind(), p.GetTarget(), body)
	return err
}

// Revoke takes a permission from the project and its sessions, and reports whether any had it.
func (s *Store) Revoke(ctx context.Context, project string, p *pb.Permission) (bool, error) {
	return s.audited(ctx, &pb.AuditEntry{Project: project, Action: pb.AuditAction_AUDIT_ACTION_REVOKED, Permission: p},
		"DELETE FROM grants WHERE project = ? AND kind = ? AND target = ?", project, p.GetKind(), p.GetTarget())
}

// Trusted returns the hash of the project's request that the user approved, if any.
func (s *Store) Trusted(ctx context.Context, project string) (hash string, err error) {
	err = s.read.QueryRowContext(ctx, "SELECT hash FROM trust WHERE project = ?", project).Scan(&hash)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return hash, err
}

// Trust approves the project's request with this hash, in place of any other, and audits that with detail.
func (s *Store) Trust(ctx context.Context, project, hash, detail string) error {
	_, err := s.audited(ctx, &pb.AuditEntry{Project: project, Action: pb.AuditAction_AUDIT_ACTION_TRUSTED, Detail: detail},
		"REPLACE INTO trust VALUES (?, ?)", project, hash)
	return err
}

// keptAudit is how many entries are kept, over all projects.
const keptAudit = 100_000

// Audit adds an entry to the trail.
func (s *Store) Audit(ctx context.Context, entry *pb.AuditEntry) error {
	_, err := s.audited(ctx, entry, "")
	return err
}

// audited commits a change together with its entry. A change to no row needs none.
func (s *Store) audited(ctx context.Context, entry *pb.AuditEntry, change string, args ...any) (changed bool, err error) {
	entry.Time = timestamppb.Now()
	body, err := proto.Marshal(entry)
	if err != nil {
		return false, err
	}
	tx, err := s.write.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return false, err
	}
	defer func() { _ = tx.Rollback() }()
	if change != "" {
		result, err := tx.Exec(change, args...)
		if err != nil {
			return false, err
		}
		if rows, err := result.RowsAffected(); rows == 0 {
			return false, err
		}
	}
	if _, err := tx.Exec("INSERT INTO audit (project, body) VALUES (?, ?)", entry.GetProject(), body); err != nil {
		return false, err
	}
	if _, err := tx.Exec("DELETE FROM audit WHERE id <= last_insert_rowid() - ?", keptAudit); err != nil {
		return false, err
	}
	return true, tx.Commit()
}

// AuditTrail returns a project's latest entries, or all projects' if it is empty, oldest first.
func (s *Store) AuditTrail(ctx context.Context, project string, limit uint32) ([]*pb.AuditEntry, error) {
	entries, err := queryAll(ctx, s.read, scanBody[pb.AuditEntry],
		"SELECT body FROM audit WHERE ?1 IN ('', project) ORDER BY id DESC LIMIT ?2", project, limit)
	slices.Reverse(entries)
	return entries, err
}
