-- What a reading was called before a machine or point was renamed: its columns, and the points in
-- its query's answer by their paths. Both are JSON.
CREATE TABLE replaced_readings (
    change_id INTEGER NOT NULL REFERENCES changes (id),
    reading_id INTEGER NOT NULL REFERENCES readings (id) ON DELETE CASCADE,
    before TEXT NOT NULL,
    answered TEXT NOT NULL,
    PRIMARY KEY (change_id, reading_id)
);
CREATE INDEX replaced_readings_by_reading ON replaced_readings (reading_id);

-- The way back from a renaming that merged nothing, for what arrives under the new name.
CREATE TABLE renamings (
    change_id INTEGER PRIMARY KEY REFERENCES changes (id),
    back TEXT NOT NULL
);
