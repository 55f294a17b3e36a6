-- The companion's results. All are JSON or plain arrays, so that reading them runs no code.

-- Finished trials, from which a ranking resumes. `contest` is a hash of the cases and the split.
CREATE TABLE model_trials (
    contest TEXT NOT NULL,
    trial TEXT NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (contest, trial)
);

CREATE TABLE model_ranking (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    ranking TEXT NOT NULL
);

CREATE TABLE chosen_model (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    digest TEXT NOT NULL,
    arrays BLOB NOT NULL
);
