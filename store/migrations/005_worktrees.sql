-- +goose Up

-- The one record of whose a worktree is. A body is a skep.v1.Worktree.
CREATE TABLE worktrees (
    folder TEXT PRIMARY KEY,
    body   BLOB NOT NULL
) STRICT, WITHOUT ROWID;

-- A worktree's folder, which counts while it has a row. It isn't in the log, so no import can bring one.
ALTER TABLE sessions ADD COLUMN worktree TEXT NOT NULL DEFAULT '';
