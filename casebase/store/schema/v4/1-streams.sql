-- `source` names the monitor, which may watch many streams. One that is `live` is meant to go on,
-- unlike a replay. `trouble` says why a running one cannot do its work.
ALTER TABLE streams ADD COLUMN source TEXT NOT NULL DEFAULT '';
ALTER TABLE streams ADD COLUMN machine TEXT;
ALTER TABLE streams ADD COLUMN live INTEGER NOT NULL DEFAULT 0;
ALTER TABLE streams ADD COLUMN trouble TEXT;
ALTER TABLE streams ADD COLUMN heard_at REAL;
UPDATE streams SET source = name, live = running;
CREATE INDEX streams_by_name ON streams (name);
