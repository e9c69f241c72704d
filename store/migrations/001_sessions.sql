-- +goose Up

-- A read model: each row is a fold over its session's nodes. Times are Unix microseconds.
CREATE TABLE sessions (
    key     INTEGER PRIMARY KEY,
    id      TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    title   TEXT NOT NULL,
    model   TEXT NOT NULL,
    state   INTEGER NOT NULL,
    head    INTEGER NOT NULL,
    last    INTEGER NOT NULL,
    input   INTEGER NOT NULL,
    output  INTEGER NOT NULL,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL
) STRICT;

-- The log. A body is a skep.v1.Node, and a root's parent is 0.
CREATE TABLE nodes (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id      INTEGER NOT NULL,
    parent  INTEGER NOT NULL CHECK (parent < id),
    body    BLOB NOT NULL,
    PRIMARY KEY (session, id)
) STRICT;

-- +goose StatementBegin
CREATE TRIGGER nodes_never_change BEFORE UPDATE ON nodes
BEGIN
    SELECT RAISE(ABORT, 'a committed node never changes');
END;
-- +goose StatementEnd
