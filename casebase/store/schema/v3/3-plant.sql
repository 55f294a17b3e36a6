-- Raised by whatever concerns the machine, so that its condition is worked out only when it changes.
ALTER TABLE machines ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;

-- Spares reading through each query's long answer to reach the columns behind it.
DROP INDEX queries_by_reading;
CREATE INDEX queries_by_reading ON queries (reading_id, at, investigation, case_id, is_case, closed_in);
CREATE INDEX queries_by_closing ON queries (closed_in) WHERE closed_in NOT NULL;

CREATE TRIGGER reading_added AFTER INSERT ON readings BEGIN
    UPDATE machines SET revision = revision + 1 WHERE id = new.machine_id;
END;
CREATE TRIGGER reading_changed AFTER UPDATE ON readings BEGIN
    UPDATE machines SET revision = revision + 1 WHERE id IN (old.machine_id, new.machine_id);
END;
CREATE TRIGGER reading_deleted AFTER DELETE ON readings BEGIN
    UPDATE machines SET revision = revision + 1 WHERE id = old.machine_id;
END;

CREATE TRIGGER case_added AFTER INSERT ON cases WHEN new.machine_id NOT NULL BEGIN
    UPDATE machines SET revision = revision + 1 WHERE id = new.machine_id;
END;
CREATE TRIGGER case_changed AFTER UPDATE ON cases BEGIN
    UPDATE machines SET revision = revision + 1 WHERE id IN (
        SELECT old.machine_id UNION SELECT new.machine_id UNION
        SELECT machine_id FROM queries JOIN readings ON readings.id = reading_id
        WHERE case_id = new.id);
END;

-- A query comes and goes with its reading.
CREATE TRIGGER query_changed AFTER UPDATE ON queries BEGIN
    UPDATE machines SET revision = revision + 1 WHERE id IN (
        SELECT machine_id FROM readings WHERE id = new.reading_id UNION
        SELECT machine_id FROM cases WHERE id IN (old.case_id, new.case_id));
END;

CREATE TRIGGER alert_changed AFTER UPDATE ON alerts
WHEN (old.state, old.finding, old.query_id) IS NOT (new.state, new.finding, new.query_id) BEGIN
    UPDATE machines SET revision = revision + 1 WHERE id IN (
        SELECT machine_id FROM queries JOIN readings ON readings.id = reading_id
        WHERE queries.id = new.query_id);
END;

-- Readings and closings stand only as long as the change that made them.
CREATE TRIGGER change_undone AFTER UPDATE OF undone_by ON changes BEGIN
    UPDATE machines SET revision = revision + 1 WHERE id IN (
        SELECT machine_id FROM readings WHERE created_in = new.id UNION
        SELECT machine_id FROM queries JOIN readings ON readings.id = reading_id
        WHERE closed_in = new.id UNION
        SELECT machine_id FROM queries JOIN cases ON cases.id = case_id WHERE closed_in = new.id);
END;
CREATE INDEX readings_by_change ON readings (created_in) WHERE created_in NOT NULL;
