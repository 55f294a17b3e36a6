-- The change that acknowledged an alert, which can be taken back.
ALTER TABLE alerts ADD COLUMN acknowledged_in INTEGER REFERENCES changes (id);
UPDATE alerts SET acknowledged_by = (
    SELECT changes.author FROM queries JOIN cases ON cases.id = case_id AND cases.state != 'removed'
    JOIN changes ON changes.id = created_in WHERE queries.id = query_id
) WHERE acknowledged_by IS NULL;
CREATE INDEX alerts_that_stand ON alerts (id) WHERE acknowledged_by IS NULL OR state = 'open';

-- A stream is retired until it is heard after `retired_at`.
ALTER TABLE streams ADD COLUMN retired_in INTEGER REFERENCES changes (id);
ALTER TABLE streams ADD COLUMN retired_at REAL;
