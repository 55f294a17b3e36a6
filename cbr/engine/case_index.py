"""The stored index of a large base, by which an answer reads only the cases that could vote."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from casebase.features import Learned
from casebase.store.connection import CACHE_PATIENCE_SECONDS, Store
from casebase.store.loading import highest_id
from casebase.store.snapshots import Stamp, load_part, save_snapshot
from cbr.diagnoser import Diagnoser
from cbr.engine.excerpts import Excerpts, StoredRepairs
from cbr.engine.loading import load_library
from cbr.engine.staleness import fields_of
from cbr.features.extract import Query
from cbr.folds import stratified_sample
from cbr.kinds import KINDS
from cbr.library import Library
from cbr.progress import Progress
from cbr.retrieve.candidates import Cells, is_among, merged
from cbr.retrieve.learned.method import LearnedSimilarity
from cbr.retrieve.method import Method
from cbr.similarity.numbers import NumberMeasure

# Below this many cases, reading and comparing them all costs less than finding the candidates.
INDEX_FROM = 25_000
# Beside its candidates, a query meets a sample of the base. It shows which diagnoses and fields
# there are and how common, and fills the leaves of the trees.
SAMPLE, SAMPLE_OF_FILTER = 1000, 300
EXAMPLES = 2  # of each diagnosis and feature, however rare


class LostIndexError(Exception):
    """The base no longer holds a cell: it was learned anew, cleared or damaged."""


@dataclass(frozen=True, eq=False)
class CaseIndex:
    """As of one change. The cases that changed since its cells were made are held beside them."""

    method: Method
    key: tuple[str, str]  # the snapshot's name and version
    stamp: Stamp
    learned: Learned  # the method's, with the index's own under "index"
    excerpts: Excerpts
    sample: Library
    changed: Library
    outdated: np.ndarray  # the numbers of those cases, and of the removed ones
    unsaved: dict[str, bytes]  # by part, the cells that the base does not hold
    bound: dict[str, Diagnoser] = field(default_factory=dict)  # to the sample, by the kinds asked

    @classmethod
    def build(
        cls,
        store: Store,
        method: Method,
        key: tuple[str, str],
        stamp: Stamp,
        learned: Learned,
        library: Library,
    ) -> Self:
        kinds = indexed_kinds(learned, library)
        measures = {kind: without_places(learned)["measures"][kind] for kind in kinds}
        every = [Cells.fit(kind, measures[kind]["state"], library) for kind in kinds]
        shares = np.bincount(library.labels) / len(library)
        about = {
            "centres": {cells.kind: cells.centres for cells in every},
            "sample": library["id"][_sample(library)],
            "shares": dict(zip(library.diagnoses, shares.tolist(), strict=True)),
        }
        learned = learned | {"measures": measures, "index": about}
        unsaved = {
            _part(cells, cell): records.get(cell, np.zeros(0)).tobytes()
            for cells in every
            for records in [cells.sort(library)]
            for cell in range(len(cells.centres))
        }
        return replace(cls.open(store, method, key, stamp, learned), unsaved=unsaved)

    @classmethod
    def open(
        cls, store: Store, method: Method, key: tuple[str, str], stamp: Stamp, learned: Learned
    ) -> Self:
        """As of the change at which it was saved."""
        about = learned["index"]
        excerpts = Excerpts(store, learned["placed_at"], about["shares"])
        sample, nothing = excerpts.read(about["sample"]), excerpts.nothing
        return cls(method, key, stamp, learned, excerpts, sample, nothing, nothing["id"], {})

    @property
    def change(self) -> int:
        return self.excerpts.change

    @cached_property
    def knows_every_field(self) -> bool:
        return fields_of(self.sample.followed_by(self.changed)) <= set(self.learned["fields"])

    def updated(self, progress: Progress) -> Self:
        store = self.excerpts.store
        changed, change = load_library(store, self.changed, self.change, progress)
        excerpts, ids = self.excerpts.later(change)
        now = replace(
            self, excerpts=excerpts, changed=changed, outdated=np.union1d(self.outdated, ids)
        )
        if is_among(ids, sampled := self.learned["index"]["sample"]).any():
            return replace(now, sample=excerpts.read(sampled), bound={})
        return replace(now, sample=excerpts.weighed(self.sample))

    def saved(self, progress: Progress) -> Self:
        """With the changed cases in their cells, if the base can be written to."""
        if (store := self.excerpts.store).read_only:
            return self
        # Under the lock, so that no other process's newer cells are overwritten.
        with store.best_effort(), store.writing(CACHE_PATIENCE_SECONDS):
            now = self.updated(progress)
            learned, nothing = now.learned | {"placed_at": now.change}, now.excerpts.nothing
            if not save_snapshot(store, *now.key, now.stamp, learned, now._differing()):
                return now
            return replace(
                now, learned=learned, changed=nothing, outdated=nothing["id"], unsaved={}
            )
        return self

    def covers(self, kinds: Iterable[str]) -> bool:
        """Whether each of these kinds of evidence has cells, or else no case."""
        return all(kind in self._cells or kind not in self.learned["fields"] for kind in kinds)

    def diagnoser(self, query: Query, wanted: np.ndarray | None, besides: int = 0) -> Diagnoser:
        """For this query alone. Its filter allows the `wanted` numbers, `besides` one."""
        kinds = [kind for kind in query.kinds if kind in self._cells]
        found = [np.zeros(0, int) if wanted is None else _spread(wanted, SAMPLE_OF_FILTER)]
        if wanted is None or len(wanted) > SAMPLE_OF_FILTER:
            found += [self._nearest(self._cells[kind], query, wanted) for kind in kinds]
        ids = np.unique(np.concatenate(found))
        candidates = self.excerpts.read(ids[~is_among(ids, self.sample["id"])])
        library = self.sample.followed_by(candidates)
        if len(kinds) > 1:
            library = library.with_column("stands_for", self._stands_for(library))
        if (name := " ".join(kinds)) not in self.bound:
            measures = {kind: self.learned["measures"][kind] for kind in kinds}
            learned = self.learned | {"measures": measures}
            self.bound[name] = Diagnoser.bind(self.method, learned, self.sample)
        diagnoser = self.bound[name].updated(self.learned, library)
        return replace(diagnoser, book=StoredRepairs(self.excerpts, library, wanted, besides))

    def _differing(self) -> dict[str, bytes]:
        parts = dict(self.unsaved)
        for cells in self._cells.values() if len(self.outdated) else ():
            for cell in range(len(cells.centres)):
                if (now := self._read(cells, cell).tobytes()) != self._stored(_part(cells, cell)):
                    parts[_part(cells, cell)] = now
        return parts

    def _stands_for(self, library: Library) -> np.ndarray:
        shares = self.learned["index"]["shares"]
        counts = (
            np.array([shares.get(name, 0) for name in library.diagnoses]) * self.stamp.case_count
        )
        return np.maximum(counts / np.bincount(library.labels), 1)[library.labels]

    def _nearest(self, cells: Cells, query: Query, wanted: np.ndarray | None) -> np.ndarray:
        return cells.nearest(query, lambda cell: self._read(cells, cell), wanted)

    def _read(self, cells: Cells, cell: int) -> np.ndarray:
        kept = np.frombuffer(self._stored(_part(cells, cell)), cells.record)
        return merged(kept, self.outdated, self._arrived[cells.kind].get(cell))

    def _stored(self, part: str) -> bytes | memoryview:
        if part in self.unsaved:
            return self.unsaved[part]
        if (data := load_part(self.excerpts.store, *self.key, self.stamp, part)) is None:
            raise LostIndexError
        return data

    @cached_property
    def _cells(self) -> dict[str, Cells]:
        return {
            kind: Cells(kind, self.learned["measures"][kind]["state"], centres)
            for kind, centres in self.learned["index"]["centres"].items()
        }

    @cached_property
    def _arrived(self) -> dict[str, dict[int, np.ndarray]]:
        return {kind: cells.sort(self.changed) for kind, cells in self._cells.items()}


def is_large(store: Store, method: Method) -> bool:
    """Whether the base may have an index for this method. Finding that out reads no case."""
    return isinstance(method, LearnedSimilarity) and highest_id(store) >= INDEX_FROM


def indexed_kinds(learned: Learned, library: Library) -> list[str]:
    """In a large library, those that the default method compares as one row of numbers."""
    if len(library) < INDEX_FROM:
        return []
    return [
        kind
        for kind in library.kinds
        if kind in learned.get("measures", ())
        and [type(each) for each in KINDS[kind].measures] == [NumberMeasure]
    ]


def without_places(learned: Learned) -> Learned:
    """What was learned, less what was worked out for each case."""
    measures = learned["measures"].items()
    bare = {name: about | {"state": about["state"] | {"placed": None}} for name, about in measures}
    return learned | {"measures": bare}


def _sample(library: Library) -> np.ndarray:
    active = np.flatnonzero(library.active)
    chosen = [active[stratified_sample(library.labels[active], SAMPLE)]]
    for among in (active, np.arange(len(library))):
        order = among[np.argsort(library.labels[among], kind="stable")]
        labels = library.labels[order]
        chosen.append(order[np.arange(len(order)) - np.searchsorted(labels, labels) < EXAMPLES])
    for kind, rows in library.kinds.items():
        real, trusted = ~library["simulated"][rows], library.trusted[rows]
        chosen += [its[:EXAMPLES] for its in (rows, rows[real], rows[trusted])]
        if table := library.tables.get(kind):
            known = ~np.isnan(table.values)[table.slots[rows]]
            chosen += [rows[np.flatnonzero(has)[:EXAMPLES]] for has in known.T]
    return np.unique(np.concatenate(chosen))


def _spread(ids: np.ndarray, count: int) -> np.ndarray:
    return ids if len(ids) <= count else np.random.default_rng(0).choice(ids, count, replace=False)


def _part(cells: Cells, cell: int) -> str:
    return f"{cells.kind} {cell}"
