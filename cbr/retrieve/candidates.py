"""Sorting a large library into cells, so that a query's nearest cases are found in a few of them.

A cell is one array of records, which a base can keep and read without decoding.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from casebase.features import Learned
from cbr.features.extract import Query
from cbr.features.table import vector
from cbr.folds import stratified_sample
from cbr.library import Library
from cbr.similarity.encoding import Encoding
from cbr.similarity.numbers import BATCH, PARTIAL_BELOW
from cbr.similarity.plain import UNRELATED

# Standardised values are kept as 16-bit multiples of this, and 0 stands for a missing one.
STEP = 1 / 1024
FITTED_PER_CELL = 30  # cases
# A query reads about so many of the nearest cells or bytes, but at least so many cases.
SEARCHED_CELLS, SEARCHED_BYTES, LEAST_SEARCHED = 32, 2_500_000, 3000
LEAST_ALLOWED = 2000  # it reads on until so many cases have passed its filter
AT_ONCE_BYTES = 500_000  # what fits into a processor's cache, with room to work
WITHOUT_CAUSE = 10  # candidates that could be shown, but not vote
SPARE = 3  # beyond a view's neighbours, for what rounding displaces
FEWEST_KEPT = 40  # for each view; the trees choose their voters among these too


@dataclass(frozen=True, eq=False)
class Cells:
    """Of one kind of numbers. Each case is in the cell of its nearest centre."""

    kind: str
    state: Learned  # of its `NumberSimilarity`
    centres: np.ndarray

    @classmethod
    def fit(cls, kind: str, state: Learned, library: Library) -> Self:
        from sklearn.cluster import KMeans

        rows, unfitted = library.kinds[kind], cls(kind, state, np.zeros(0))
        count = max(1, min(int(len(rows) ** 0.5), len(rows) // FITTED_PER_CELL))
        rows = rows[stratified_sample(library.labels[rows], FITTED_PER_CELL * count)]
        points = np.nan_to_num(unfitted._encoded(library, rows)) @ unfitted._joint
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Number of distinct clusters")
            means = KMeans(count, init="random", n_init=1, max_iter=10, random_state=0).fit(points)
        return replace(unfitted, centres=np.unique(means.cluster_centers_, axis=0))

    @cached_property
    def record(self) -> np.dtype:
        """`lengths` are squared, one for each view."""
        width, views = len(self._encoding.main), len(self._axes) + 1
        fields = [("id", "<i8"), ("lengths", "<f4", (views,)), ("codes", "<i2", (width,))]
        return np.dtype([*fields, ("solved", "<i2")])

    def sort(self, library: Library) -> dict[int, np.ndarray]:
        """The records of the library's active cases, by cell."""
        rows = library.tables[self.kind].rows
        rows = rows[(library.active | library.without_cause)[rows]]
        records, cells = np.zeros(len(rows), self.record), np.zeros(len(rows), int)
        records["id"], records["solved"] = library["id"][rows], library.solved[rows]
        for start in range(0, len(rows), BATCH):
            part = slice(start, start + BATCH)
            values = self._encoded(library, rows[part])
            records["codes"][part] = codes = _codes(values)
            points = codes * STEP
            # A case is charged for what it lacks: half of it here, half by the query's own value.
            plain = (points**2 + UNRELATED / 2 * (codes == 0)).sum(axis=1)
            projected = [((points @ axes) ** 2).sum(axis=1) for axes in self._axes]
            records["lengths"][part] = np.transpose([plain, *projected])
            cells[part] = self._gaps(codes).argmin(axis=1)
        order = np.lexsort((_shuffled(records["id"]), cells))
        found, starts = np.unique(cells[order], return_index=True)
        return dict(zip(found.tolist(), np.split(records[order], starts[1:]), strict=False))

    def nearest(
        self, query: Query, read: Callable[[int], np.ndarray], wanted: np.ndarray | None
    ) -> np.ndarray:
        """The numbers of the nearest cases in each view. `read` gives the records of a cell."""
        values = vector(query.features[self.kind], self.state["names"])
        [asked] = self._encoding.encode_main(values[None])
        cells = map(read, np.argsort(self._gaps(_codes(asked[None]))[0], kind="stable").tolist())
        ids, solved = np.zeros((2, 0), np.int64)
        gaps = np.zeros((len(self._axes) + 1, 0), np.float32)
        for records in self._batches(self._searched(cells, ~np.isnan(asked), wanted)):
            gaps = np.hstack([gaps, self._distances(asked, records)])
            ids, solved = np.append(ids, records["id"]), np.append(solved, records["solved"])
            kept = _lowest(gaps, solved > 0, max(self.state["neighbours"] + SPARE, FEWEST_KEPT))
            ids, solved, gaps = ids[kept], solved[kept], gaps[:, kept]
        return np.sort(ids)

    def _searched(
        self, cells: Iterable[np.ndarray], known: np.ndarray, wanted: np.ndarray | None
    ) -> Iterator[np.ndarray]:
        """Cells tell little about a query that lacks much of what they hold, so it reads all."""
        usual_size = len(self.centres)
        most = min(SEARCHED_CELLS * usual_size, SEARCHED_BYTES // self.record.itemsize)
        enough = max(most, LEAST_SEARCHED)
        seen = allowed = shared = held = 0
        for records in cells:
            seen += len(records)
            if not known.all() and seen - len(records) < enough:
                present = np.count_nonzero(records["codes"], axis=0)
                shared, held = shared + present[known].sum(), held + present.sum()
            records = records if wanted is None else records[is_among(records["id"], wanted)]
            allowed += int(records["solved"].sum())
            yield records
            if seen >= enough and allowed >= LEAST_ALLOWED and shared >= PARTIAL_BELOW * held:
                return

    def _batches(self, cells: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        batch = bytearray()
        for records in cells:
            batch += records.view(np.uint8).data
            if len(batch) >= AT_ONCE_BYTES:
                yield np.frombuffer(batch, self.record)
                batch = bytearray()
        yield np.frombuffer(batch, self.record)

    def _distances(self, asked: np.ndarray, records: np.ndarray) -> np.ndarray:
        """Views × records: squared, but for what is the same for all records."""
        point, known = np.nan_to_num(asked), ~np.isnan(asked)
        pulls = np.array([point, *(axes @ (point @ axes) for axes in self._axes)], np.float32)
        codes = records["codes"].astype(np.float32)
        gaps: np.ndarray = records["lengths"].T - (2 * STEP * pulls) @ codes.T
        if not known.all():
            codes, point = codes[:, known], point[known]
            gaps[0] = np.where(codes == 0, UNRELATED, (codes * STEP - point) ** 2).sum(axis=1)
        return gaps

    def _gaps(self, codes: np.ndarray) -> np.ndarray:
        """To each centre. In double precision, so that a case's cell is not its batch's doing."""
        pulls, lengths = self._pulls
        gaps: np.ndarray = codes.astype(float) @ pulls
        gaps += lengths
        return gaps

    def _encoded(self, library: Library, rows: np.ndarray) -> np.ndarray:
        values = library.tables[self.kind].matrix(rows, self.state["names"])
        return self._encoding.encode_main(values)

    @cached_property
    def _encoding(self) -> Encoding:
        return Encoding(**self.state["encoding"])

    @cached_property
    def _projections(self) -> list[Learned]:
        return [view["model"] for view in self.state["views"] if view["type"] == "projection"]

    @cached_property
    def _axes(self) -> list[np.ndarray]:
        return [each["axes"] for each in self._projections]

    @cached_property
    def _joint(self) -> np.ndarray:
        """Axes in which plain distance and each projection count alike."""
        width = len(self._encoding.main)
        projected = (p["axes"] / max(p["unrelated"], 1e-12) ** 0.5 for p in self._projections)
        axes = np.hstack([np.eye(width) / (UNRELATED * width) ** 0.5, *projected])
        fewer: np.ndarray = np.asarray(np.linalg.qr(axes.T, mode="r"), np.float32).T
        return fewer

    @cached_property
    def _pulls(self) -> tuple[np.ndarray, np.ndarray]:
        centres = self.centres.astype(float)
        return -2 * STEP * self._joint @ centres.T, (centres**2).sum(axis=1)


def merged(kept: np.ndarray, outdated: np.ndarray, new: np.ndarray | None) -> np.ndarray:
    """A cell as `sort` would give it today. `outdated` are case numbers, in order."""
    if len(outdated) and (gone := is_among(kept["id"], outdated)).any():
        kept = kept[~gone]
    if new is None:
        return kept
    both = np.frombuffer(kept.tobytes() + new.tobytes(), kept.dtype)
    return both.take(np.argsort(_shuffled(both["id"]), kind="stable"))


def is_among(ids: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """As `np.isin`, in a time that hardly grows with the second array."""
    if not len(ordered):
        return np.zeros(len(ids), bool)
    return np.equal(ordered.take(np.searchsorted(ordered, ids), mode="clip"), ids)


def _codes(values: np.ndarray) -> np.ndarray:
    steps = np.rint(values / STEP).clip(-(2**15) + 1, 2**15 - 1)
    return np.nan_to_num(np.where(steps == 0, 1, steps)).astype(np.int16)


def _shuffled(ids: np.ndarray) -> np.ndarray:
    """An order that favours no case when more are equally near than are wanted."""
    return ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)


def _lowest(gaps: np.ndarray, solved: np.ndarray, count: int) -> np.ndarray:
    """The positions of each view's nearest solved cases, and of a few without a cause."""
    if gaps.shape[1] <= count:
        return np.arange(gaps.shape[1])
    unsolved = np.flatnonzero(~solved)
    shown = unsolved[np.argsort(gaps[0, unsolved], kind="stable")[:WITHOUT_CAUSE]]
    voters = np.where(solved, gaps, np.inf) if len(unsolved) else gaps
    return np.union1d(np.argpartition(voters, count)[:, :count], shown)
