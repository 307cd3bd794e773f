-- +goose Up

-- Times are microseconds since 1970. States, verdicts and failure kinds are their protobuf numbers.
CREATE TABLE runs (
    number         INTEGER PRIMARY KEY AUTOINCREMENT,
    id             TEXT NOT NULL UNIQUE,
    kind           TEXT NOT NULL,
    subject        TEXT NOT NULL,
    parent_id      TEXT NOT NULL,
    queue          TEXT NOT NULL,
    state          INTEGER NOT NULL,
    verdict        INTEGER NOT NULL,
    failure_kind   INTEGER NOT NULL,
    message        TEXT NOT NULL,
    created_at     INTEGER NOT NULL,
    updated_at     INTEGER NOT NULL,
    event_count    INTEGER NOT NULL,
    head           TEXT NOT NULL,
    subject_folded TEXT NOT NULL,
    request_hash   TEXT UNIQUE,
    -- Runs of one class pass or fail together any filter on these four facts.
    class          TEXT GENERATED ALWAYS AS (state || ' ' || verdict || ' ' || (parent_id = '') || ' ' || kind) STORED
) STRICT;

CREATE INDEX runs_by_class ON runs (class, number, subject_folded);
CREATE INDEX runs_by_parent ON runs (parent_id, number);
CREATE INDEX runs_by_queue ON runs (queue, number);

CREATE TABLE events (
    run_id       TEXT NOT NULL REFERENCES runs (id),
    seq          INTEGER NOT NULL,
    key          TEXT NOT NULL,
    type         TEXT NOT NULL,
    state        INTEGER NOT NULL,
    verdict      INTEGER NOT NULL,
    failure_kind INTEGER NOT NULL,
    message      TEXT NOT NULL,
    time         INTEGER NOT NULL,
    hash         TEXT NOT NULL,
    payload      BLOB NOT NULL,
    PRIMARY KEY (run_id, seq)
) STRICT;

-- Given run_id and key apart, a planner that takes runs to be short reads a long one whole to find a key.
CREATE UNIQUE INDEX events_by_key ON events ((run_id || ' ' || key));

CREATE TABLE blobs (
    hash    TEXT NOT NULL PRIMARY KEY,
    put_at  INTEGER NOT NULL,
    content BLOB NOT NULL
) STRICT;

CREATE TABLE names (
    name TEXT NOT NULL PRIMARY KEY,
    hash TEXT NOT NULL REFERENCES blobs (hash)
) STRICT;

CREATE INDEX names_by_hash ON names (hash);

CREATE TABLE leases (
    run_id     TEXT NOT NULL PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    owner      TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

-- Has a row only inside a transaction that prunes.
CREATE TABLE pruning (active INTEGER NOT NULL) STRICT;

-- +goose StatementBegin
CREATE TRIGGER runs_only_grow BEFORE UPDATE ON runs
WHEN NEW.event_count <= OLD.event_count
    OR (NEW.number, NEW.id, NEW.kind, NEW.subject, NEW.parent_id, NEW.created_at)
    <> (OLD.number, OLD.id, OLD.kind, OLD.subject, OLD.parent_id, OLD.created_at)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;

CREATE TRIGGER events_never_change BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;

CREATE TRIGGER blobs_never_change BEFORE UPDATE OF hash, content ON blobs
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;

CREATE TRIGGER runs_stay BEFORE DELETE ON runs WHEN NOT EXISTS (SELECT 1 FROM pruning)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;

CREATE TRIGGER events_stay BEFORE DELETE ON events WHEN NOT EXISTS (SELECT 1 FROM pruning)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;

CREATE TRIGGER blobs_stay BEFORE DELETE ON blobs WHEN NOT EXISTS (SELECT 1 FROM pruning)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;

-- REPLACE deletes a row without firing the triggers above.
CREATE TRIGGER runs_not_replaced BEFORE INSERT ON runs
WHEN EXISTS (SELECT 1 FROM runs WHERE id = NEW.id OR number = NEW.number OR request_hash = NEW.request_hash)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;

CREATE TRIGGER events_not_replaced BEFORE INSERT ON events
WHEN EXISTS (SELECT 1 FROM events WHERE run_id = NEW.run_id AND seq = NEW.seq)
    OR EXISTS (SELECT 1 FROM events WHERE run_id || ' ' || key = NEW.run_id || ' ' || NEW.key)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;

CREATE TRIGGER blobs_not_replaced BEFORE INSERT ON blobs
WHEN EXISTS (SELECT 1 FROM blobs WHERE hash = NEW.hash AND content <> NEW.content)
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
-- +goose StatementEnd
