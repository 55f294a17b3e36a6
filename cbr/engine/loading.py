"""Reading a base's cases into a Library. Recordings stay where they are."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import numpy as np

from casebase.features import Layout, Packed
from casebase.model import Evidence
from casebase.store.cases import get_case, get_cases
from casebase.store.changes import last_change
from casebase.store.connection import Store
from casebase.store.features import load_features, save_features
from casebase.store.loading import changed_cases, changed_ids
from casebase.store.queries import track_records
from casebase.store.spending import spending_of
from cbr.engine.extraction import Extractor, packed
from cbr.engine.register import load_register
from cbr.features.extract import CONTEXT, FEATURE_VERSION, PLACES, RPM
from cbr.features.place import unflattened
from cbr.features.table import FeatureTable
from cbr.kinds import names_of
from cbr.kinds.kind import NumberKind, TermKind
from cbr.library import COLUMNS, Library, combination
from cbr.plant.condition import as_registered
from cbr.plant.register import Register
from cbr.progress import Progress
from cbr.retrieve.reduction.confidence import influence

# The columns that are worked out here, and not stored.
_DERIVED = ("findings", "shaft_rpm", "doubts", "places", "healthy", "influence")

Groups = defaultdict[Layout, tuple[list[int], bytearray]]


def load_library(
    store: Store, earlier: Library | None, since: int, progress: Progress
) -> tuple[Library, int]:
    """The library now, and the change that it reflects, reading only what changed `since`."""
    groups: Groups = defaultdict(lambda: ([], bytearray()))
    with store.reading():
        change = last_change(store)
        columns = _columns(store, since)
        _fill_findings(store, columns)
        _gather(groups, load_features(store, FEATURE_VERSION, since))
        register, records = load_register(store), track_records(store)
    changed = columns["id"]
    stored = np.flatnonzero(columns["state"] != "removed")
    stored = stored[np.argsort(changed[stored])]
    columns = {name: column[stored] for name, column in columns.items()}
    cached = [np.array(ids, int) for ids, _ in groups.values()]
    lacking = columns["id"][~np.isin(columns["id"], np.concatenate([changed[:0], *cached]))]
    _gather(groups, _recompute(store, lacking.tolist(), progress))
    for row in np.flatnonzero(columns["machine"].astype(bool)) if register.machines else ():
        own_type = columns["machine_type"][row]
        columns["machine_type"][row] = own_type or register.machine_type(columns["machine"][row])
    _fill_context(columns, groups)
    _fill_places(columns, groups, register)
    tables = {kind: _table(kind, groups, columns["id"]) for kind in names_of(NumberKind)}
    library = Library(
        columns, tables, partial(_evidence, store, register), partial(spending_of, store)
    )
    if earlier is not None:
        library = earlier.followed_by(library)
        current = np.flatnonzero(
            np.r_[~np.isin(earlier["id"], changed), np.ones(len(stored), bool)]
        )
        if len(current) < len(library) or (np.diff(library["id"]) < 0).any():
            library = library.take(current[np.argsort(library["id"][current])])
    healthy = register.healthy.mask(library.diagnoses, library.labels)
    return _with_influence(library.with_column("healthy", healthy), records), change


def _columns(store: Store, since: int) -> dict[str, np.ndarray]:
    stored = [name for name in COLUMNS if name not in _DERIVED] + ["other_findings"]
    kinds = names_of(TermKind)
    types = {name: COLUMNS.get(name, [object])[0] for name in (*stored, *kinds)}
    parts: dict[str, list[np.ndarray]] = {name: [np.empty(0, kind)] for name, kind in types.items()}
    # In batches, and with one copy of each repeated name, to spare a large base's memory.
    for batch in changed_cases(store, since, stored, kinds):
        for (name, kind), cells in zip(types.items(), batch, strict=True):
            shared = map(sys.intern, cells) if name in ("diagnosis", "state") else cells
            parts[name].append(np.fromiter(shared, kind, len(cells)))
    columns = {name: np.concatenate(parts.pop(name)) for name in types}
    size = len(columns["id"])
    return columns | {name: np.full(size, COLUMNS[name][1], COLUMNS[name][0]) for name in _DERIVED}


def _fill_findings(store: Store, columns: dict[str, np.ndarray]) -> None:
    rows = np.flatnonzero(columns.pop("other_findings").astype(bool))
    for row, case in zip(rows, get_cases(store, columns["id"][rows]), strict=True):
        columns["findings"][row] = case.findings
        columns["diagnosis"][row] = combination(each.diagnosis for each in case.findings)


def _gather(groups: Groups, features: Iterable[tuple[int, Packed]]) -> None:
    current = None
    for case_id, (layout, data) in features:
        if layout is not current:  # hashing a layout for every row would double the time
            current = layout
            ids, values = groups[layout]
        ids.append(case_id)
        values += data


def _table(kind: str, groups: Groups, ids: np.ndarray) -> FeatureTable:
    its = {
        layout: (np.searchsorted(ids, case_ids), values)
        for layout, (case_ids, values) in groups.items()
        if layout.kind == kind and layout.names
    }
    return FeatureTable.unpack(len(ids), its)


def _fill_context(columns: dict[str, np.ndarray], groups: Groups) -> None:
    for layout, (case_ids, packs) in groups.items():
        if layout.kind == CONTEXT:
            rows = np.searchsorted(columns["id"], case_ids)
            columns["doubts"][rows] = frozenset(layout.names) - {RPM}
            if RPM in layout.names:
                values = np.frombuffer(packs).reshape(len(rows), -1)
                columns["shaft_rpm"][rows] = values[:, layout.names.index(RPM)].tolist()


def _fill_places(columns: dict[str, np.ndarray], groups: Groups, register: Register) -> None:
    for layout, (case_ids, packs) in groups.items():
        if layout.kind == PLACES and layout.names:
            rows = np.searchsorted(columns["id"], case_ids)
            for row, values in zip(rows, np.frombuffer(packs).reshape(len(rows), -1), strict=True):
                places = unflattened(layout.names, values.tolist())
                columns["places"][row] = as_registered(
                    places, register.find(columns["machine"][row])
                )


def _recompute(store: Store, ids: list[int], progress: Progress) -> list[tuple[int, Packed]]:
    """Features that the cache lacks, after an edit or an upgrade."""
    if not ids:
        return []
    change = last_change(store)
    cases = ((case.id, case) for case in get_cases(store, ids))
    queries = progress(Extractor(store).queries(cases, "case"), "Computing features", len(ids))
    found = {case_id: packed(query) for case_id, _, query in queries}
    if not store.read_only:
        with store.best_effort(), store.writing():
            for case_id in found.keys() - changed_ids(store, change):
                save_features(store, case_id, FEATURE_VERSION, found[case_id])
    return [(case_id, each) for case_id, packs in found.items() for each in packs]


def _evidence(store: Store, register: Register, case_id: int) -> Evidence:
    return register.complete(get_case(store, case_id).evidence)


def _with_influence(library: Library, records: dict[int, tuple[int, int]]) -> Library:
    weights = np.ones(len(library))
    rows = np.flatnonzero(np.isin(library["id"], list(records)))
    if len(rows):
        right, used = np.transpose([records[case_id] for case_id in library["id"][rows]])
        shares = np.bincount(library.labels) / len(library)
        weights[rows] = influence(right, used, shares[library.labels[rows]])
    return library.with_column("influence", weights)
