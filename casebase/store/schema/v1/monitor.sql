-- One pass of a monitor over a source. `state` lets it go on after a restart.
CREATE TABLE streams (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    sensors TEXT NOT NULL DEFAULT '[]',
    row INTEGER NOT NULL DEFAULT 0,
    seen_at REAL NOT NULL,
    running INTEGER NOT NULL DEFAULT 1,
    state BLOB
);

-- One row per episode. Replaying the same samples gives the same fingerprint.
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    stream_id INTEGER NOT NULL REFERENCES streams (id),
    fingerprint TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL,
    opened_at TEXT NOT NULL,
    closed_at TEXT,
    finding TEXT NOT NULL,
    start_row INTEGER NOT NULL,
    row INTEGER NOT NULL,
    -- The readings around its opening, which are the last to be dropped.
    first_row INTEGER NOT NULL,
    last_row INTEGER NOT NULL,
    query_id INTEGER REFERENCES queries (id) ON DELETE SET NULL,
    acknowledged_by TEXT
);
CREATE INDEX alerts_by_stream ON alerts (stream_id, first_row);
CREATE INDEX alerts_by_query ON alerts (query_id);

-- Each opening, renaming and closing, and how far each receiver has been told of them.
CREATE TABLE alert_events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    stream TEXT NOT NULL,
    line TEXT NOT NULL
);
CREATE TABLE deliveries (
    stream TEXT NOT NULL,
    receiver TEXT NOT NULL,
    event_id INTEGER NOT NULL,
    PRIMARY KEY (stream, receiver)
);

-- A judged window: its scores, and the samples that were new in it, as float32.
CREATE TABLE readings (
    id INTEGER PRIMARY KEY,
    stream_id INTEGER NOT NULL REFERENCES streams (id),
    row INTEGER NOT NULL,
    at REAL NOT NULL,
    departure REAL,
    probability REAL,
    width INTEGER NOT NULL,
    samples BLOB NOT NULL,
    UNIQUE (stream_id, row)
);
