-- Each time that an import read a case's row. Undoing the change deletes it.
CREATE TABLE origins (
    id INTEGER PRIMARY KEY,
    case_id INTEGER NOT NULL REFERENCES cases (id),
    change_id INTEGER NOT NULL REFERENCES changes (id),
    key TEXT,
    -- Hashes of the row as it was read and as the file has it, each with its occurrence among the
    -- table's identical rows.
    content BLOB,
    occurrence INTEGER,
    digest BLOB,
    digest_occurrence INTEGER,
    -- NULL for a plant's own table. For an export, the version that the row was written from.
    exported TEXT,
    -- What the table has said so far, as JSON. NULL if that is the case as the change left it.
    said TEXT
);

-- The field that each column of an import was read as, as JSON.
CREATE TABLE imported_columns (
    change_id INTEGER PRIMARY KEY REFERENCES changes (id),
    fields TEXT NOT NULL
);

-- Hashes by which an import knows the rows of cases that were purged.
CREATE TABLE purged (
    mark BLOB PRIMARY KEY,
    change_id INTEGER NOT NULL REFERENCES changes (id)
) WITHOUT ROWID;

-- In earlier formats, an import put its row in the place of the whole case.
INSERT INTO origins (case_id, change_id, key, content, occurrence)
SELECT cases.id, change_id,
    coalesce((
        SELECT iif(json_valid(before), before ->> 'key', NULL) FROM replaced_cases AS next
        WHERE next.case_id = cases.id AND next.change_id > read.change_id ORDER BY next.change_id
    ), key),
    iif(change_id = max(change_id) OVER (PARTITION BY cases.id), origin, NULL), occurrence
FROM (SELECT id AS case_id, created_in AS change_id FROM cases
      UNION SELECT case_id, change_id FROM replaced_cases) AS read
JOIN cases ON cases.id = read.case_id
JOIN changes ON changes.id = change_id AND action = 'import' AND undone_by IS NULL
ORDER BY change_id, cases.id;

DROP INDEX cases_by_origin;
ALTER TABLE cases DROP COLUMN origin;
ALTER TABLE cases DROP COLUMN occurrence;

CREATE INDEX origins_by_case ON origins (case_id);
CREATE INDEX origins_by_key ON origins (key) WHERE key NOT NULL;
CREATE INDEX origins_by_content ON origins (content, occurrence) WHERE key IS NULL;
CREATE INDEX origins_by_digest ON origins (digest, digest_occurrence) WHERE digest NOT NULL;
