-- The queries about one fault are one investigation, known by the number of its first. All of them
-- name its case; `is_case` marks the one whose evidence the case took.
ALTER TABLE queries ADD COLUMN investigation INTEGER;
ALTER TABLE queries ADD COLUMN is_case INTEGER NOT NULL DEFAULT 0;
-- The evidence before the register filled it in, as JSON, where that differs.
ALTER TABLE queries ADD COLUMN given TEXT;
-- Set on an investigation's latest query alone, and not on a route's reading that calls for nothing.
ALTER TABLE queries ADD COLUMN is_work INTEGER NOT NULL DEFAULT 1;
-- Closed by hand, until this change is undone or a later query follows.
ALTER TABLE queries ADD COLUMN closed_in INTEGER REFERENCES changes (id);
ALTER TABLE queries ADD COLUMN closed_why TEXT;

-- In earlier formats confirming was the end. Only what a repair failed to fix is still work.
UPDATE queries SET investigation = id, is_case = case_id NOT NULL, is_work = NOT EXISTS (
    SELECT 1 FROM cases WHERE cases.id = case_id AND state != 'removed'
    AND NOT instr(coalesce(repairs, ''), '"not-fixed"]]')
);

CREATE INDEX queries_by_investigation ON queries (investigation);
CREATE INDEX queries_that_are_work ON queries (id) WHERE is_work;
