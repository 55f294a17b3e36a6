-- One row per transaction that a user asked for.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    author TEXT NOT NULL,
    action TEXT NOT NULL,
    summary TEXT NOT NULL,
    undone_by INTEGER REFERENCES changes (id)
);

-- A removed case keeps its row, so that its number is never reused and the removal can be undone.
CREATE TABLE cases (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL,
    revision INTEGER NOT NULL DEFAULT 1,
    created_in INTEGER NOT NULL REFERENCES changes (id),
    changed_in INTEGER NOT NULL REFERENCES changes (id),
    -- Hash of the row as it was imported, and its occurrence among the table's identical rows.
    origin BLOB,
    occurrence INTEGER,
    -- Hash of the case as it is now.
    content BLOB NOT NULL,
    diagnosis TEXT NOT NULL,
    diagnosis_key TEXT NOT NULL,
    state TEXT NOT NULL,
    state_reason TEXT,
    pinned INTEGER NOT NULL,
    simulated INTEGER NOT NULL,
    key TEXT,
    repairs TEXT,
    severity TEXT,
    component TEXT,
    source TEXT,
    notes TEXT,
    meta TEXT,
    machine TEXT,
    machine_type TEXT,
    point TEXT,
    date TEXT,
    rpm REAL,
    orders TEXT,
    line_frequency REAL,
    poles INTEGER,
    codes TEXT,
    text TEXT,
    recording TEXT,
    series TEXT,
    measurements TEXT
);
CREATE UNIQUE INDEX cases_by_uuid ON cases (uuid) WHERE state != 'removed';
CREATE UNIQUE INDEX cases_by_key ON cases (key) WHERE key IS NOT NULL AND state != 'removed';
CREATE INDEX cases_by_origin ON cases (origin, occurrence) WHERE origin IS NOT NULL;
CREATE INDEX cases_by_diagnosis ON cases (diagnosis_key, state);
CREATE INDEX cases_by_machine ON cases (machine) WHERE machine IS NOT NULL;
CREATE INDEX cases_by_change ON cases (changed_in);

CREATE TABLE attachments (digest TEXT PRIMARY KEY, data BLOB NOT NULL);

-- The measurements that each change brought, so that undoing it frees their names and types.
CREATE TABLE measurement_types (
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    change_id INTEGER NOT NULL REFERENCES changes (id)
);
CREATE INDEX measurement_types_by_name ON measurement_types (name, change_id);

-- Settings and machines, as JSON.
CREATE TABLE documents (
    collection TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (collection, name)
);

-- What each change replaced, as JSON.
CREATE TABLE replaced_cases (
    change_id INTEGER NOT NULL REFERENCES changes (id),
    case_id INTEGER NOT NULL REFERENCES cases (id),
    before TEXT NOT NULL,
    PRIMARY KEY (change_id, case_id)
);
CREATE INDEX replaced_cases_by_case ON replaced_cases (case_id);

CREATE TABLE replaced_documents (
    change_id INTEGER NOT NULL REFERENCES changes (id),
    collection TEXT NOT NULL,
    name TEXT NOT NULL,
    before TEXT,
    PRIMARY KEY (change_id, collection, name)
);
