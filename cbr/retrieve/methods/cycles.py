"""Machine cycles, matched by dynamic time warping."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar

import numpy as np

from casebase.features import Learned
from casebase.model import SERIES, Series
from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.features.series import evenly_spaced, sensor_key, series_of
from cbr.library import Library
from cbr.retrieve.parts.matching import ENOUGH_FEATURES
from cbr.retrieve.parts.novelty import is_beyond, usual_threshold
from cbr.retrieve.parts.protocols import Masks, Scorer, Scores, Unscored
from cbr.retrieve.pipeline import Pipeline
from cbr.retrieve.recipe import Recipe, option
from cbr.retrieve.search.dtw import dtw_path
from cbr.retrieve.search.nearest import NearestCases
from cbr.reuse.vote import INCOMPLETE, Retrieval
from cbr.similarity.cache import recalled, remembered
from cbr.similarity.plain import UNRELATED
from cbr.similarity.reasons import rounded

Cycle = dict[str, np.ndarray]  # by sensor
PROBES = 30


@dataclass(frozen=True)
class TimeWarping(Recipe):
    """Similarity is 1 / (1 + distance / √n), where the query has n readings.

    With `scale`, each sensor counts in its standard deviation over the base. A series of more
    than `longest` steps is averaged down to that many, since warping takes quadratic time.
    """

    k: int = option(3, 1)
    radius: int | None = option(None)
    scale: bool = option(True)
    longest: int = option(2000, 2, 10_000)
    name: ClassVar[str] = "dtw"
    kinds = (SERIES,)

    @property
    def pipeline(self) -> Pipeline:
        return Pipeline(matcher=self, k=self.k, name=self.name)

    def cycle(self, series: Series) -> Cycle:
        values = evenly_spaced(series)
        if len(values) > self.longest:
            edges = np.linspace(0, len(values), self.longest + 1).astype(int)
            values = np.add.reduceat(values, edges[:-1]) / np.diff(edges)[:, None]
        columns = zip(map(sensor_key, series.sensors), values.T, strict=True)
        return {sensor: column for sensor, column in columns if not np.isnan(column[0])}

    def fit(self, library: Library) -> Learned:
        if not len(rows := library.tables[SERIES].rows):
            return {}
        cycles = [self.cycle(series_of(library.evidence(row))) for row in rows]
        sensors = sorted({sensor for cycle in cycles for sensor in cycle})
        readings = [np.concatenate([c[s] for c in cycles if s in c]) for s in sensors]
        learned = {
            "sensors": sensors,
            "means": [each.mean() for each in readings],
            # A sensor that never moved is evidence too: any change in it is news.
            "spreads": [each.std() if np.ptp(each) else abs(each[0]) or 1.0 for each in readings],
            "cycles": remembered(library, rows, [_packed(cycle, sensors) for cycle in cycles]),
        }
        search, everyone = _Cycles(self, learned, library), np.ones(len(rows), bool)
        probes = cycles[:: -(-len(cycles) // PROBES) or 1]
        threshold = usual_threshold(search.nearest(each, everyone, 3)[1] for each in probes)
        return learned | {"threshold": threshold}

    def scorer(self, learned: Learned, library: Library, earlier: Scorer | None) -> Scorer:
        return _Cycles(self, learned, library) if learned else Unscored()


class _Cycles:
    def __init__(self, method: TimeWarping, learned: Learned, library: Library) -> None:
        self.method, self.learned, self.rows = method, learned, library.tables[SERIES].rows
        self.size, sensors = len(library), learned["sensors"]
        self.means = dict(zip(sensors, learned["means"], strict=True))
        self.spreads = dict(zip(sensors, learned["spreads"], strict=True))
        self.units = self.spreads if method.scale else dict.fromkeys(sensors, 1.0)
        packed = recalled(
            learned["cycles"],
            library,
            self.rows,
            lambda row: _packed(method.cycle(series_of(library.evidence(row))), sensors),
        )
        self.cycles = [_unpacked(each, sensors) for each in packed]
        groups = defaultdict(list)
        for at, cycle in enumerate(self.cycles):
            groups[tuple(cycle)].append(at)
        self.groups = {its_sensors: np.array(found) for its_sensors, found in groups.items()}
        self._search = lru_cache(maxsize=len(groups) + 2)(self._fit)

    def scores(self, query: Query, masks: Masks, k: int) -> Scores:
        series = series_of(query.evidence)
        asked, names = self.method.cycle(series), {sensor_key(s): s for s in series.sensors}
        best, similarities = self.nearest(asked, masks[SERIES][self.rows], k)
        values = np.zeros(self.size)
        values[self.rows[best]] = similarities

        def reasons(rows: np.ndarray) -> list[list[Reason]]:
            return [self._why(asked, self.cycles[at], names) for at in self.rows.searchsorted(rows)]

        def judge(found: Retrieval) -> Retrieval:
            nearest = self.cycles[best[0]]
            unknown = is_beyond(self.learned["threshold"], similarities[0])
            partial = len(asked.keys() & nearest) < ENOUGH_FEATURES * len(nearest)
            return replace(found, unknown=unknown, doubtful=partial, doubt=INCOMPLETE)

        return Scores(values, reasons, judge=judge)

    def nearest(self, asked: Cycle, allowed: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Positions in `cycles` and similarities, the best first. Ties go to the earlier case."""
        known = [sensor for sensor in asked if sensor in self.units]
        places, costs = np.zeros(0, int), np.zeros(0)
        for sensors, group in self.groups.items():
            shared, group = tuple(s for s in sensors if s in asked), group[allowed[group]]
            if shared and len(group):
                matrix = self._matrix(asked, shared)
                [distances], [found] = self._search(shared, group.tobytes()).kneighbors([matrix], k)
                lacking = sum(self._unrelated(s) for s in known if s not in shared)
                places = np.r_[places, group[found]]
                costs = np.r_[costs, (distances**2 / len(matrix) + lacking) / len(known)]
        best = np.lexsort((places, costs))[:k]
        return places[best], 1 / (1 + np.sqrt(costs[best]))

    def _fit(self, sensors: tuple[str, ...], places: bytes) -> NearestCases:
        cases = [self._matrix(self.cycles[at], sensors) for at in np.frombuffer(places, int)]
        return NearestCases("dtw", radius=self.method.radius).fit(cases)

    def _matrix(self, cycle: Cycle, sensors: Sequence[str]) -> np.ndarray:
        return np.column_stack([(cycle[s] - self.means[s]) / self.units[s] for s in sensors])

    def _unrelated(self, sensor: str) -> float:
        return float(UNRELATED * (self.spreads[sensor] / self.units[sensor]) ** 2)

    def _why(self, asked: Cycle, stored: Cycle, names: dict[str, str]) -> list[Reason]:
        """Per sensor, how much of an unrelated case's gap is saved, and where most of it is."""
        sensors = [sensor for sensor in stored if sensor in asked]
        ours, theirs = self._matrix(asked, sensors), self._matrix(stored, sensors)
        path, _ = dtw_path(ours, theirs, self.method.radius)
        ours, theirs = ours[path[:, 0]], theirs[path[:, 1]]
        variances = np.array([self._unrelated(sensor) / UNRELATED for sensor in sensors])
        saved = (ours**2 + variances - (ours - theirs) ** 2).clip(0)
        shares = saved.sum(axis=0) / (saved.sum() or 1)
        return [
            Reason(
                f"{names[sensor]}, aligned at step {step + 1}",
                rounded(asked[sensor][step]),
                rounded(stored[sensor][its_step]),
                None,
                float(share),
            )
            for sensor, (step, its_step), share in zip(
                sensors, path[saved.argmax(axis=0)], shares, strict=True
            )
        ]


def _packed(cycle: Cycle, sensors: Sequence[str]) -> np.ndarray:
    """A flag for each of the base's sensors, then the readings of those that are present."""
    flags = [float(sensor in cycle) for sensor in sensors]
    return np.concatenate([flags, *(cycle[sensor] for sensor in sensors if sensor in cycle)])


def _unpacked(packed: np.ndarray, sensors: Sequence[str]) -> Cycle:
    present = [sensor for sensor, flag in zip(sensors, packed, strict=False) if flag]
    columns = np.split(packed[len(sensors) :], len(present)) if present else []
    return dict(zip(present, columns, strict=True))
