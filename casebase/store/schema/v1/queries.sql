-- A query is confirmed while `case_id` names a case that is not removed.
CREATE TABLE queries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    author TEXT NOT NULL,
    evidence TEXT NOT NULL,
    answer TEXT NOT NULL,
    case_id INTEGER REFERENCES cases (id)
);
CREATE INDEX queries_by_case ON queries (case_id) WHERE case_id IS NOT NULL;

-- The cases that voted in each query's answer.
CREATE TABLE votes (
    query_id INTEGER NOT NULL REFERENCES queries (id) ON DELETE CASCADE,
    case_id INTEGER NOT NULL REFERENCES cases (id),
    vote REAL NOT NULL,
    PRIMARY KEY (query_id, case_id)
) WITHOUT ROWID;
