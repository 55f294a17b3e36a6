-- An answer from a large base counts a diagnosis's latest repairs without reading its other cases.
CREATE INDEX cases_with_repairs ON cases (diagnosis_key, id, machine_id, state, state_reason)
WHERE repairs IS NOT NULL;
