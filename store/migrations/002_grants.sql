-- +goose Up

-- A session of '' means the whole project. A body is a skep.v1.Grant.
CREATE TABLE grants (
    project TEXT NOT NULL,
    session TEXT NOT NULL,
    kind    INTEGER NOT NULL,
    target  TEXT NOT NULL,
    body    BLOB NOT NULL,
    PRIMARY KEY (project, session, kind, target)
) STRICT, WITHOUT ROWID;

-- The hash of what a project's settings asked for when the user approved it.
CREATE TABLE trust (
    project TEXT PRIMARY KEY,
    hash    TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- A body is a skep.v1.AuditEntry.
CREATE TABLE audit (
    id      INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    body    BLOB NOT NULL
) STRICT;
