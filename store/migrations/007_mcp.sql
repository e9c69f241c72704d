-- +goose Up

-- An MCP server's owner is the project whose file names it, or empty for one of the user's own.

-- A body is a skep.v1.Grant. An empty project means every one.
CREATE TABLE server_grants (
    owner   TEXT NOT NULL,
    name    TEXT NOT NULL,
    project TEXT NOT NULL,
    kind    INTEGER NOT NULL,
    target  TEXT NOT NULL,
    body    BLOB NOT NULL,
    PRIMARY KEY (owner, name, project, kind, target)
) STRICT, WITHOUT ROWID;

-- A body is a skep.v1.McpRecord.
CREATE TABLE server_records (
    owner TEXT NOT NULL,
    name  TEXT NOT NULL,
    body  BLOB NOT NULL,
    PRIMARY KEY (owner, name)
) STRICT;

-- An empty name means all of MCP.
CREATE TABLE server_switches (
    project TEXT NOT NULL,
    name    TEXT NOT NULL,
    enabled INTEGER NOT NULL,
    PRIMARY KEY (project, name)
) STRICT, WITHOUT ROWID;
