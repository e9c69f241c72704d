package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/skep-agent/skep/sdk/pb"
)

// A Plugin is one that the user installed.
type Plugin struct {
	Name, Hash string
	Body       []byte
	// Enabled is for the project that was asked about, and Everywhere for those with no choice of their own.
	Enabled, Everywhere bool
}

// Plugins returns those that are installed, in order of name.
func (s *Store) Plugins(project string) ([]Plugin, error) {
	return queryAll(context.Background(), s.read, func(rows *sql.Rows) (p Plugin, err error) {
		err = rows.Scan(&p.Name, &p.Hash, &p.Body, &p.Enabled, &p.Everywhere)
		return p, err
	}, `SELECT p.name, hash, body, coalesce(here.enabled, every.enabled, 0), coalesce(every.enabled, 0) FROM plugins p
		LEFT JOIN plugin_switches here ON here.name = p.name AND here.project = ?
		LEFT JOIN plugin_switches every ON every.name = p.name AND every.project = '' ORDER BY p.name`, project)
}

// PutPlugin stores a plugin in place of the one with the hash was, which is empty for a first install.
// It reports false if that is not what is there. What is audited, and changes no switch.
func (s *Store) PutPlugin(ctx context.Context, p Plugin, was, what string) (bool, error) {
	return s.audited(ctx, pluginEntry("", what), `REPLACE INTO plugins SELECT ?1, ?2, ?3
		WHERE coalesce((SELECT hash FROM plugins WHERE name = ?1), '') = ?4`, p.Name, p.Hash, p.Body, was)
}

// RemovePlugin forgets a plugin and its switches, and reports whether there was one.
func (s *Store) RemovePlugin(ctx context.Context, name string) (bool, error) {
	return s.audited(ctx, pluginEntry("", "removed "+name), "DELETE FROM plugin_switches WHERE name = ?1; DELETE FROM plugins WHERE name = ?1", name)
}

// SwitchPlugin turns a plugin on or off in a project. With none it does so in all, whatever each had chosen.
func (s *Store) SwitchPlugin(ctx context.Context, name, project string, enabled bool) error {
	what := fmt.Sprintf("turned %s %s", name, map[bool]string{true: "on", false: "off"}[enabled])
	if project == "" {
		what += " in all projects"
	}
	_, err := s.audited(ctx, pluginEntry(project, what), `DELETE FROM plugin_switches WHERE name = ?1 AND ?2 = '';
		REPLACE INTO plugin_switches VALUES (?1, ?2, ?3, 0)`, name, project, enabled)
	return err
}

// TrustPlugins turns on those that a project's settings ask for, in place of any that they asked for before.
// The user's own choice for that project stands.
func (s *Store) TrustPlugins(ctx context.Context, project string, names []string) error {
	_, err := s.write.ExecContext(ctx, "DELETE FROM plugin_switches WHERE project = ? AND trusted", project)
	for _, name := range names {
		if err == nil {
			_, err = s.write.ExecContext(ctx, "INSERT OR IGNORE INTO plugin_switches VALUES (?, ?, 1, 1)", name, project)
		}
	}
	return err
}

// Writable returns the folders that the agent has been able to write: its projects, their worktrees, and what was granted.
func (s *Store) Writable() ([]string, error) {
	return queryAll(context.Background(), s.read, func(rows *sql.Rows) (path string, err error) {
		err = rows.Scan(&path)
		return path, err
	}, "SELECT project FROM sessions UNION SELECT folder FROM worktrees UNION SELECT target FROM grants WHERE kind = ?", pb.PermissionKind_PERMISSION_KIND_WRITE)
}

func pluginEntry(project, what string) *pb.AuditEntry {
	return &pb.AuditEntry{Project: project, Action: pb.AuditAction_AUDIT_ACTION_PLUGIN, Detail: pb.ValidText(what)}
}
