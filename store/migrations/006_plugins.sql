-- +goose Up

-- The hash is of an installed plugin's files, and the body is what the user approved with them.
CREATE TABLE plugins (
    name TEXT PRIMARY KEY,
    hash TEXT NOT NULL,
    body BLOB NOT NULL
) STRICT;

-- A project of '' means every one that has no row of its own. A trusted row comes from the project's settings.
CREATE TABLE plugin_switches (
    name    TEXT NOT NULL,
    project TEXT NOT NULL,
    enabled INTEGER NOT NULL,
    trusted INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (name, project)
) STRICT, WITHOUT ROWID;
