-- `source` names the monitor, which may watch many streams. One that is `live` is meant to go on,
-- unlike a replay. `trouble` says why a running one cannot do its work. One that is `split` gave
-- way to a stream for each machine.
ALTER TABLE streams ADD COLUMN source TEXT NOT NULL DEFAULT '';
ALTER TABLE streams ADD COLUMN machine TEXT;
ALTER TABLE streams ADD COLUMN live INTEGER NOT NULL DEFAULT 0;
ALTER TABLE streams ADD COLUMN trouble TEXT;
ALTER TABLE streams ADD COLUMN heard_at REAL;
ALTER TABLE streams ADD COLUMN split INTEGER NOT NULL DEFAULT 0;
UPDATE streams SET source = name, live = running;
CREATE INDEX streams_by_name ON streams (name);

-- What lets a pass go on after a restart: its last state, and a broker's lines that came since.
CREATE TABLE stream_states (
    stream_id INTEGER PRIMARY KEY REFERENCES streams (id),
    state BLOB NOT NULL
);
INSERT INTO stream_states SELECT id, state FROM streams WHERE state NOT NULL;
ALTER TABLE streams DROP COLUMN state;
CREATE TABLE stream_lines (
    id INTEGER PRIMARY KEY,
    stream_id INTEGER NOT NULL REFERENCES streams (id),
    lines BLOB NOT NULL
);
CREATE INDEX stream_lines_by_stream ON stream_lines (stream_id);

-- How a monitor sorts a broker's messages into streams, with the rows that are not whole yet.
CREATE TABLE subscriptions (source TEXT PRIMARY KEY, position TEXT NOT NULL);

-- `held` lists the events up to `event_id` that a receiver still lacks.
ALTER TABLE deliveries ADD COLUMN kind TEXT NOT NULL DEFAULT '';
ALTER TABLE deliveries ADD COLUMN held TEXT NOT NULL DEFAULT '[]';
