-- A machine, however its name is spelt. `name` is the spelling that the base first saw.
CREATE TABLE machines (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL
);

ALTER TABLE cases ADD COLUMN machine_id INTEGER REFERENCES machines (id);
ALTER TABLE cases ADD COLUMN finding_point TEXT;
ALTER TABLE cases ADD COLUMN other_findings TEXT;
ALTER TABLE cases ADD COLUMN observations TEXT;
DROP INDEX cases_by_machine;
CREATE INDEX cases_by_machine ON cases (machine_id) WHERE machine_id IS NOT NULL;
CREATE INDEX cases_with_other_findings ON cases (id) WHERE other_findings IS NOT NULL;

-- By case number, and folded. Trigrams find any part of a word, in any script.
CREATE VIRTUAL TABLE case_search
USING fts5 (prose, codes, tokenize = 'trigram case_sensitive 1', columnsize = 0);

ALTER TABLE readings RENAME TO judged_windows;

-- Evidence without a finding. One that a change added stands until that change is undone. One
-- without `created_in` belongs to a kept query. `at` is its date, or else when it was stored.
CREATE TABLE readings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created_in INTEGER REFERENCES changes (id),
    at TEXT NOT NULL,
    content BLOB NOT NULL,
    machine_id INTEGER REFERENCES machines (id),
    machine TEXT,
    machine_type TEXT,
    point TEXT,
    date TEXT,
    rpm REAL,
    orders TEXT,
    line_frequency REAL,
    poles INTEGER,
    observations TEXT
);
CREATE INDEX readings_by_machine ON readings (machine_id, at);
CREATE INDEX readings_by_content ON readings (content);

ALTER TABLE queries ADD COLUMN reading_id INTEGER REFERENCES readings (id);
CREATE INDEX queries_by_reading ON queries (reading_id);
