-- Everything here can be computed again from the cases.

-- The names of a packed row of features, shared by all rows of that shape. `id` is a hash.
CREATE TABLE layouts (
    position INTEGER PRIMARY KEY,
    id INTEGER NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    layout TEXT NOT NULL
);
CREATE INDEX layouts_by_kind ON layouts (kind);

CREATE TABLE features (
    case_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    version INTEGER NOT NULL,
    layout_id INTEGER NOT NULL,
    packed BLOB NOT NULL,
    UNIQUE (case_id, kind)
);

-- What a retrieval method learned, from how many cases, as of which change.
CREATE TABLE snapshots (
    name TEXT PRIMARY KEY,
    version TEXT NOT NULL,
    change_id INTEGER NOT NULL,
    case_count INTEGER NOT NULL,
    arrays BLOB NOT NULL
);
