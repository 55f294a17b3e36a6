-- Of an imported reading: the running time since new or since the last repair, and its unit.
ALTER TABLE readings ADD COLUMN age REAL;
ALTER TABLE readings ADD COLUMN age_unit TEXT;
-- A cache of the levels at its places, as JSON, so that a trend need not analyse its files again.
ALTER TABLE readings ADD COLUMN levels TEXT;

-- A life ended at this reading, unless the change was undone. A later table may bring the end.
CREATE TABLE life_ends (
    reading_id INTEGER NOT NULL REFERENCES readings (id) ON DELETE CASCADE,
    change_id INTEGER NOT NULL REFERENCES changes (id),
    "end" TEXT NOT NULL,
    diagnosis TEXT,
    repair TEXT,
    PRIMARY KEY (reading_id, change_id)
);
CREATE TRIGGER life_ended AFTER INSERT ON life_ends BEGIN
    UPDATE machines SET revision = revision + 1
    WHERE id = (SELECT machine_id FROM readings WHERE id = new.reading_id);
END;
CREATE TRIGGER life_end_undone AFTER UPDATE OF undone_by ON changes BEGIN
    UPDATE machines SET revision = revision + 1 WHERE id IN (
        SELECT machine_id FROM life_ends JOIN readings ON readings.id = reading_id
        WHERE change_id = new.id);
END;

CREATE INDEX cases_that_end_lives ON cases (machine_id, revision)
WHERE machine_id NOT NULL AND date NOT NULL AND (repairs NOT NULL OR other_findings NOT NULL);
