"""Reading a base's cases into a Library. Recordings stay where they are."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np

from casebase.features import Packed
from casebase.model import Evidence
from casebase.store.cases import get_case, get_cases
from casebase.store.changes import last_change
from casebase.store.connection import CACHE_PATIENCE_SECONDS, Store
from casebase.store.features import save_features
from casebase.store.glossary import glossary_of
from casebase.store.loading import changed_ids
from casebase.store.queries import track_records
from casebase.store.spending import spending_of
from cbr.engine.case_rows import DERIVED, CaseRows, Groups, changed_rows, copied_rows
from cbr.engine.embedding import embedder_of
from cbr.engine.extraction import Extractor, packed
from cbr.engine.register import load_register
from cbr.features.extract import CONTEXT, FEATURE_VERSION, PLACES, RPM
from cbr.features.place import unflattened
from cbr.features.table import FeatureTable
from cbr.kinds import names_of
from cbr.kinds.kind import NumberKind
from cbr.library import COLUMNS, Library, combination
from cbr.plant.condition import as_registered
from cbr.plant.register import Register
from cbr.progress import Progress, silent
from cbr.retrieve.reduction.confidence import influence


def load_library(
    store: Store, earlier: Library | None, since: int, progress: Progress
) -> tuple[Library, int]:
    """The library now, and the change that it reflects, reading only what changed `since`."""
    with store.reading():
        copied = copied_rows(store) if earlier is None else None
        rows = changed_rows(store, copied.change if copied else since)
        for each in filter(None, (copied, rows)):
            _fill_findings(store, each.columns)
        register, records = load_register(store), track_records(store)
        glossary = glossary_of(store)
    library, changed = _library(store, rows, register, progress), rows.columns["id"]
    if copied:
        earlier = _library(store, copied, register, progress, changed)
    if copied and earlier is not None and not len(changed):
        library = earlier
    elif earlier is not None:
        kept = np.r_[~np.isin(earlier["id"], changed), np.ones(len(library), bool)]
        library, current = earlier.followed_by(library), np.flatnonzero(kept)
        if len(current) < len(library) or (np.diff(library["id"]) < 0).any():
            library = library.take(current[np.argsort(library["id"][current])])
    library = weighed(library, register, records)
    return replace(library, glossary=glossary, embed=embedder_of(store)), rows.change


def load_cases(store: Store, ids: list[int], register: Register, features: bool) -> Library:
    """These cases alone, unless they were removed."""
    with store.reading():
        rows = changed_rows(store, ids, features)
        _fill_findings(store, rows.columns)
    return _library(store, rows, register, silent, () if features else rows.columns["id"])


def weighed(
    library: Library,
    register: Register,
    records: Mapping[int, tuple[int, int]],
    shares: Mapping[str, float] | None = None,
) -> Library:
    """With the columns that change while their case does not.

    `shares` tell how common each diagnosis is, if not as in this library.
    """
    columns = {
        "healthy": register.healthy.mask(library.diagnoses, library.labels),
        "influence": _influence(library, records, shares),
    }
    return replace(library, columns={**library.columns, **columns})


def _library(
    store: Store,
    rows: CaseRows,
    register: Register,
    progress: Progress,
    outdated: np.ndarray | tuple[()] = (),
) -> Library:
    """No features are computed for the `outdated` cases, which are about to be replaced."""
    columns, groups, ids = rows.columns, rows.groups, rows.columns["id"]
    stored = np.flatnonzero(columns["state"] != "removed")
    if len(stored) < len(ids) or (np.diff(ids) < 0).any():
        stored = stored[np.argsort(ids[stored])]
        columns = {name: column[stored] for name, column in columns.items()}
    for name in DERIVED:
        columns.setdefault(name, np.full(len(stored), COLUMNS[name][1], COLUMNS[name][0]))
    cached = [np.array(its, int) for its in (outdated, *(its for its, _ in groups.values()))]
    lacking = columns["id"][~np.isin(columns["id"], np.concatenate(cached))]
    rows.gather(_recompute(store, lacking.tolist(), progress))
    if register.machines:
        untyped = columns["machine"].astype(bool) & ~columns["machine_type"].astype(bool)
        registered = map(cache(register.machine_type), columns["machine"][untyped])
        columns["machine_type"][untyped] = list(registered)
    _fill_context(columns, groups)
    _fill_places(columns, groups, register)
    tables = {kind: _table(kind, groups, columns["id"]) for kind in names_of(NumberKind)}
    return Library(
        columns, tables, partial(_evidence, store, register), partial(spending_of, store)
    )


def _fill_findings(store: Store, columns: dict[str, np.ndarray]) -> None:
    rows = np.flatnonzero(columns.pop("other_findings").astype(bool))
    columns["findings"] = np.full(len(columns["id"]), None)
    for row, case in zip(rows, get_cases(store, columns["id"][rows]), strict=True):
        columns["findings"][row] = case.findings
        columns["diagnosis"][row] = combination(each.diagnosis for each in case.findings)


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
    queries = Extractor(store).stored(get_cases(store, ids))
    found, unread = {}, set()
    for case_id, query in progress(queries, "Computing features", len(ids)):
        found[case_id] = packed(query)
        if query.unread:  # not kept, since what it lacks may only be an extra
            unread.add(case_id)
    if not store.read_only:
        with store.best_effort(), store.writing(CACHE_PATIENCE_SECONDS):
            for case_id in found.keys() - unread - changed_ids(store, change):
                save_features(store, case_id, FEATURE_VERSION, found[case_id])
    return [(case_id, each) for case_id, packs in found.items() for each in packs]


def _evidence(store: Store, register: Register, case_id: int) -> Evidence:
    return register.complete(get_case(store, case_id).evidence)


def _influence(
    library: Library, records: Mapping[int, tuple[int, int]], shares: Mapping[str, float] | None
) -> np.ndarray:
    weights = np.ones(len(library))
    rows = np.flatnonzero(np.isin(library["id"], list(records)))
    if len(rows):
        right, used = np.transpose([records[case_id] for case_id in library["id"][rows]])
        usual = np.bincount(library.labels) / len(library)
        if shares is not None:
            usual = np.array([shares.get(name, 0) for name in library.diagnoses])
        weights[rows] = influence(right, used, usual[library.labels[rows]])
    return weights
