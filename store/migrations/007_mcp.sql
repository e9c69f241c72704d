-- +goose Up

-- An MCP server's owner is the project whose file names it, or empty for one of the user's own.

-- A body is a skep.v1.Grant. An empty project means every one. It holds only while the entry has the program with that hash.
CREATE TABLE server_grants (
    owner   TEXT NOT NULL,
    name    TEXT NOT NULL,
    project TEXT NOT NULL,
    kind    INTEGER NOT NULL,
    target  TEXT NOT NULL,
    body    BLOB NOT NULL,
    program TEXT NOT NULL,
    PRIMARY KEY (owner, name, program, project, kind, target)
) STRICT, WITHOUT ROWID;

-- A body is a skep.v1.McpRecord. The project is empty if the entry means the same in every one.
CREATE TABLE server_records (
    owner   TEXT NOT NULL,
    name    TEXT NOT NULL,
    project TEXT NOT NULL,
    body    BLOB NOT NULL,
    PRIMARY KEY (owner, name, project)
) STRICT;

-- An empty name means all of MCP.
CREATE TABLE server_switches (
    project TEXT NOT NULL,
    name    TEXT NOT NULL,
    enabled INTEGER NOT NULL,
    PRIMARY KEY (project, name)
) STRICT, WITHOUT ROWID;
