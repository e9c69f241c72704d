package store

import (
	"context"
	"database/sql"
	"errors"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skep-agent/skep/sdk/pb"
)

// A Server is an MCP server, as it is used in one project.
type Server struct {
	Project, Name string
	// Owner is the project if its file names the server. It then has nothing of the user's own of that name.
	Owner string
	// Program is a hash of what it runs. No other gets its grants.
	Program string
	// Local says that it may differ from project to project, and so has a record in each.
	Local bool
}

func (s Server) recordedIn() string {
	if s.Local {
		return s.Project
	}
	return ""
}

func (s Server) entry(action pb.AuditAction, p *pb.Permission) *pb.AuditEntry {
	return &pb.AuditEntry{Project: s.Project, Action: action, Permission: p, Detail: "the MCP server " + s.Name}
}

// ServerGrants returns what holds for the server in its project.
func (s *Store) ServerGrants(ctx context.Context, server Server) ([]*pb.Grant, error) {
	return queryAll(ctx, s.read, scanBody[pb.Grant],
		"SELECT body FROM server_grants WHERE owner = ? AND name = ? AND program = ? AND project IN ('', ?) GROUP BY kind, target",
		server.Owner, server.Name, server.Program, server.Project)
}

// GrantServer stores a grant, and audits it.
func (s *Store) GrantServer(ctx context.Context, server Server, grant *pb.Grant, inEveryProject bool) error {
	project := server.Project
	if inEveryProject {
		project = ""
	}
	grant.Time = timestamppb.Now()
	body, err := proto.Marshal(grant)
	if p := grant.GetPermission(); err == nil {
		_, err = s.audited(ctx, server.entry(pb.AuditAction_AUDIT_ACTION_GRANTED, p),
			"REPLACE INTO server_grants VALUES (?, ?, ?, ?, ?, ?, ?)", server.Owner, server.Name, project, p.GetKind(), p.GetTarget(), body, server.Program)
	}
	return err
}

// RevokeServer takes a permission from the server, and reports whether it had it.
func (s *Store) RevokeServer(ctx context.Context, server Server, p *pb.Permission) (bool, error) {
	return s.audited(ctx, server.entry(pb.AuditAction_AUDIT_ACTION_REVOKED, p),
		"DELETE FROM server_grants WHERE owner = ? AND name = ? AND project IN ('', ?) AND kind = ? AND target = ?",
		server.Owner, server.Name, server.Project, p.GetKind(), p.GetTarget())
}

// ForgetServer drops the server's record and all its grants, so that another of its name gets none.
func (s *Store) ForgetServer(ctx context.Context, server Server) error {
	_, err := s.audited(ctx, server.entry(pb.AuditAction_AUDIT_ACTION_REVOKED, nil), "DELETE FROM server_grants WHERE owner = ? AND name = ?", server.Owner, server.Name)
	_, dropErr := s.write.ExecContext(ctx, "DELETE FROM server_records WHERE owner = ? AND name = ?", server.Owner, server.Name)
	return errors.Join(err, dropErr)
}

// ServerRecord returns what was last learnt of the server, or nil. Like [Store.Grants], it takes no context.
func (s *Store) ServerRecord(server Server) (*pb.McpRecord, error) {
	rows, err := s.read.Query("SELECT body FROM server_records WHERE owner = ? AND name = ? AND project = ?", server.Owner, server.Name, server.recordedIn())
	records, err := scanAll(rows, err, scanBody[pb.McpRecord])
	if len(records) == 0 {
		return nil, err
	}
	return records[0], err
}

// PutServerRecord replaces that.
func (s *Store) PutServerRecord(ctx context.Context, server Server, record *pb.McpRecord) error {
	body, err := proto.Marshal(record)
	if err == nil {
		_, err = s.write.ExecContext(ctx, "REPLACE INTO server_records VALUES (?, ?, ?, ?)", server.Owner, server.Name, server.recordedIn(), body)
	}
	return err
}

// ServerSwitches returns those that the user has set in a project, by name. That of all MCP has none.
func (s *Store) ServerSwitches(project string) (map[string]bool, error) {
	switches := map[string]bool{}
	rows, err := s.read.Query("SELECT name, enabled FROM server_switches WHERE project = ?", project)
	_, err = scanAll(rows, err, func(rows *sql.Rows) (name string, err error) {
		var enabled bool
		err = rows.Scan(&name, &enabled)
		switches[name] = enabled
		return name, err
	})
	return switches, err
}

// SwitchServer sets one of them.
func (s *Store) SwitchServer(ctx context.Context, project, name string, enabled bool) error {
	_, err := s.write.ExecContext(ctx, "REPLACE INTO server_switches VALUES (?, ?, ?)", project, name, enabled)
	return err
}

// ForgetSwitches drops the server's. A trusted project may have its own of that name, so one that is off there stays off.
func (s *Store) ForgetSwitches(ctx context.Context, server Server) error {
	_, err := s.write.ExecContext(ctx,
		"DELETE FROM server_switches WHERE name = ? AND (project = ? OR ? = '' AND (enabled OR project NOT IN (SELECT project FROM trust)))",
		server.Name, server.Project, server.Owner)
	return err
}
