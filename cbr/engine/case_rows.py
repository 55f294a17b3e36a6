"""The cases' columns and cached features as they are stored, and a copy that is quick to read."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from casebase.features import Layout, Learned, Packed, Sensors
from casebase.packed_texts import pack_texts, unpack_texts
from casebase.store.changes import last_change
from casebase.store.connection import Store
from casebase.store.features import load_features
from casebase.store.loading import Which, changed_at_least, changed_cases
from casebase.store.snapshots import Stamp, load_snapshot, save_snapshot, snapshot_stamp
from cbr.features.extract import FEATURE_VERSION
from cbr.kinds import names_of
from cbr.kinds.kind import TermKind
from cbr.library import COLUMNS

# The columns that are worked out, and not stored.
DERIVED = ("findings", "shaft_rpm", "doubts", "places", "healthy", "influence", "stands_for")
# Every start reads the cases that changed since the copy, and so many begin to be felt.
COPY_AFTER = 1000
MOST_FEATURE_BYTES = 200_000_000  # a copy is one value, which SQLite limits
_COPY = "copy of the cases"

Groups = defaultdict[Layout, tuple[list[int], bytearray]]


@dataclass(frozen=True)
class CaseRows:
    """As of one change. `groups` has each layout's case numbers and their packed features."""

    change: int
    columns: dict[str, np.ndarray]
    groups: Groups = field(default_factory=lambda: defaultdict(lambda: ([], bytearray())))

    def gather(self, features: Iterable[tuple[int, Packed]]) -> None:
        current = None
        for case_id, (layout, data) in features:
            if layout is not current:  # hashing a layout for every row would double the time
                current = layout
                ids, values = self.groups[layout]
            ids.append(case_id)
            values += data


def changed_rows(store: Store, which: Which, features: bool = True) -> CaseRows:
    stored, kinds = _stored(), names_of(TermKind)
    types = {name: COLUMNS.get(name, [object])[0] for name in (*stored, *kinds)}
    parts: dict[str, list[np.ndarray]] = {name: [np.empty(0, kind)] for name, kind in types.items()}
    with store.reading():
        # In batches, and with one copy of each repeated name, to spare a large base's memory.
        for batch in changed_cases(store, which, stored, kinds):
            for (name, kind), cells in zip(types.items(), batch, strict=True):
                shared = map(sys.intern, cells) if name in ("diagnosis", "state") else cells
                parts[name].append(np.fromiter(shared, kind, len(cells)))
        rows = CaseRows(last_change(store), {n: np.concatenate(parts.pop(n)) for n in types})
        rows.gather(load_features(store, FEATURE_VERSION, which) if features else ())
    return rows


def copied_rows(store: Store) -> CaseRows | None:
    with store.reading():
        if not (stamp := snapshot_stamp(store, _COPY, _version())):
            return None
        saved = load_snapshot(store, _COPY)
    rows = CaseRows(stamp.change_id, {n: _unpacked(each) for n, each in saved["columns"].items()})
    for (kind, names, categories, sensors), ids, values in saved["groups"]:
        layout = Layout(kind, tuple(names), tuple(categories), Sensors.from_list(sensors))
        rows.groups[layout] = ids.tolist(), bytearray(values)
    return rows


def renew_copy(store: Store) -> None:
    """If enough has changed."""
    stamp = snapshot_stamp(store, _COPY, _version())
    if store.read_only or not changed_at_least(store, stamp.change_id if stamp else 0, COPY_AFTER):
        return
    rows = changed_rows(store, 0)
    if sum(len(values) for _, values in rows.groups.values()) > MOST_FEATURE_BYTES:
        return
    groups = [
        [[*layout[:3], list(layout.sensors)], np.array(ids), np.frombuffer(values, np.uint8)]
        for layout, (ids, values) in rows.groups.items()
    ]
    saved = {"columns": {n: _packed(each) for n, each in rows.columns.items()}, "groups": groups}
    save_snapshot(store, _COPY, _version(), Stamp(rows.change, len(rows.columns["id"])), saved)


def _stored() -> list[str]:
    return [name for name in COLUMNS if name not in DERIVED] + ["other_findings"]


def _version() -> str:
    return " ".join([str(FEATURE_VERSION), *_stored(), *names_of(TermKind)])


def _packed(column: np.ndarray) -> Learned:
    """Of objects, each distinct one is kept once."""
    if column.dtype != object:
        return {"cells": column}
    numbers: dict[object, int] = {}
    cells = np.array([numbers.setdefault(cell, len(numbers)) for cell in column.tolist()])
    return {"cells": cells.astype(np.min_scalar_type(len(numbers))), "of": pack_texts([*numbers])}


def _unpacked(saved: Learned) -> np.ndarray:
    cells: np.ndarray = saved["cells"]
    if "of" not in saved:
        return cells
    values = [tuple(each) if type(each) is list else each for each in unpack_texts(saved["of"])]
    distinct: np.ndarray = np.fromiter(values, object, len(values))[cells]
    return distinct
