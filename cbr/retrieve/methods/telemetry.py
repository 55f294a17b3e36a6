"""Trend matching for telemetry, after Penta and Khemani (2004)."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import ClassVar

import numpy as np

from casebase.cells.text import listed
from casebase.errors import InputError
from casebase.features import Learned
from casebase.logs.schema import Parameter
from casebase.model import SERIES, Series
from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.features.series import sensor_key, sensor_of, series_of
from cbr.folds import stratified_sample, validation_groups
from cbr.healthy import USUAL, Healthy
from cbr.library import Library
from cbr.retrieve.methods.thresholds import FEWEST, Thresholds
from cbr.retrieve.methods.trends import derived_schema, overlaps, scaled, segment_distances, trend
from cbr.retrieve.parts.protocols import Masks, Scorer, Scores, Unscored
from cbr.retrieve.parts.votes import NearestDecides
from cbr.retrieve.pipeline import Pipeline
from cbr.retrieve.recipe import Recipe, option
from cbr.similarity.cache import recalled, remembered
from cbr.similarity.local import spread_over
from cbr.similarity.reasons import rounded

PROBES = 200  # held-out cases, which bound the time that setting the thresholds takes
FAR_OUT = 0.1  # of the span between a parameter's bounds

IN_BETWEEN = "The trend is about as near to a healthy case as to an anomaly."

NO_SCHEMA = (
    "No trend schema is set, so look-backs and bounds are those of the stored series."
    " Set one with: cbr settings BASE --schema FILE"
)

FEW_HEALTHY_CASES = (
    f"Fewer than {FEWEST} separate healthy trends are stored, too few to show how near to an"
    " anomaly a healthy one may come. Add more."
)

NO_HEALTHY_CASE = (
    "No stored trend is healthy, so every match counts as an anomaly. Add some, or name the"
    " healthy diagnoses with `cbr machines healthy`."
)


@dataclass(frozen=True)
class Telemetry(Recipe):
    """A series is a trend that ends at its case point. Two thresholds give the verdict.

    One that is not given is set from the stored cases.
    """

    k: int = option(3, 1)
    segments: int = option(4, 1)
    novel_below: float | None = option(None, 0, 1)
    known_from: float | None = option(None, 0, 1)
    schema: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # as in `Parameter`
    healthy: Sequence[str] = USUAL
    name: ClassVar[str] = "telemetry"
    kinds = (SERIES,)

    @property
    def pipeline(self) -> Pipeline:
        return Pipeline(matcher=self, reuse=NearestDecides(), k=self.k, name=self.name)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.known_from is not None and self.known_from < (self.novel_below or 0):
            raise InputError(
                f"telemetry.known_from ({self.known_from:g}) must not lie below"
                f" telemetry.novel_below ({self.novel_below:g})."
            )

    def check(self, library: Library) -> None:
        stored = sorted({sensor_of(name) for name in library.tables[SERIES].names})
        if stored and (absent := [name for name in self.schema if sensor_key(name) not in stored]):
            raise InputError(f"No stored series has {listed(absent)}. They have {listed(stored)}.")

    def fit(self, library: Library) -> Learned:
        if not len(rows := library.tables[SERIES].rows):
            return {}
        stored = [series_of(library.evidence(row)) for row in rows]
        schema = {sensor_key(name): Parameter(**given) for name, given in self.schema.items()}
        schema = schema or derived_schema(stored)
        learned = {
            "schema": {name: asdict(parameter) for name, parameter in schema.items()},
            "trends": remembered(library, rows, [trend(series, schema) for series in stored]),
        }
        return learned | {"thresholds": asdict(_Trends(self, learned, library).held_out(stored))}

    def scorer(self, learned: Learned, library: Library, earlier: Scorer | None) -> Scorer:
        return _Trends(self, learned, library) if learned else Unscored("novel anomaly")


class _Trends:
    def __init__(self, method: Telemetry, learned: Learned, library: Library) -> None:
        self.method, self.library, self.rows = method, library, library.tables[SERIES].rows
        self.schema = {name: Parameter(**given) for name, given in learned["schema"].items()}
        trends = recalled(
            learned["trends"],
            library,
            self.rows,
            lambda row: trend(series_of(library.evidence(row)), self.schema),
        )
        self.means = self._by_parameter(np.array(trends)) if trends else {}
        self.levels = {n: scaled(m, self.schema[n]).clip(0, 1) for n, m in self.means.items()}
        self.labels, self.diagnoses = library.labels[self.rows], library.diagnoses
        self.anomalous = ~Healthy(tuple(method.healthy)).mask(library.diagnoses, self.labels)
        self.thresholds = Thresholds(**learned.get("thresholds", {}))

    def held_out(self, stored: Sequence[Series]) -> Thresholds:
        """Each case is asked without those of its machine or source, and those that overlap it."""
        groups, overlapping = validation_groups(self.library)[self.rows], overlaps(stored)
        probes = stratified_sample(self.anomalous.astype(int), PROBES)
        best = np.zeros((len(probes), 2))
        for found, at in zip(best, probes, strict=True):
            own = {name: v[at] for name, v in self.levels.items() if not np.isnan(v[at]).all()}
            if own:
                others = (groups != groups[at]) & ~overlapping(at)
                found[:] = self._best(self._compare(own)[1] * others)
        return Thresholds.of(best[:, 0], best[:, 1], self.anomalous[probes])

    def scores(self, query: Query, masks: Masks, k: int) -> Scores:
        method, warnings = self.method, []
        if not self.means:
            return Scores(verdict="novel anomaly")
        series = series_of(query.evidence)
        means = self._by_parameter(trend(series, self.schema))
        names = {sensor_key(sensor): sensor for sensor in series.sensors}
        if not method.schema:  # the stored sensors may be those of many kinds of machine
            warnings.append(NO_SCHEMA)
            means = {name: values for name, values in means.items() if name in names}
        empty = np.isnan(np.concatenate([[], *means.values()]))
        if empty.all() or 2 * empty.sum() > len(empty):
            warnings.append(f"Only {(~empty).sum()} of the {len(empty)} windows have a reading.")
            return Scores(warnings=warnings, verdict="insufficient data")
        means = {name: values for name, values in means.items() if not np.isnan(values).all()}
        levels = {name: scaled(values, self.schema[name]) for name, values in means.items()}
        if outside := [names[n] for n, values in levels.items() if (abs(values - 0.5) > 0.5).any()]:
            warnings.append(f"Outside the bounds, and compared as if at them: {listed(outside)}.")
        distances, similarities = self._compare({n: v.clip(0, 1) for n, v in levels.items()})
        similarities = np.where(masks[SERIES][self.rows], similarities, 0)
        if self.anomalous.all():
            warnings.append(NO_HEALTHY_CASE)
        verdict, notes = self._verdict(similarities)
        if verdict != "known anomaly" and method.novel_below is None and self._is_far_out(levels):
            verdict, notes = "novel anomaly", []
        unknown, doubtful = verdict == "novel anomaly", bool(notes) or verdict == "review"
        return Scores(
            spread_over(self.library, self.rows, similarities),
            lambda rows: self._why(means, names, distances, self.rows.searchsorted(rows)),
            judge=lambda found: replace(
                found, unknown=unknown, doubtful=doubtful, doubt=IN_BETWEEN
            ),
            warnings=warnings + notes,
            verdict=verdict,
        )

    def _is_far_out(self, levels: dict[str, np.ndarray]) -> bool:
        """Clipping hides how far a mean lies beyond the bounds and every healthy trend."""
        for name, values in levels.items():
            healthy = scaled(self.means[name][~self.anomalous], self.schema[name])
            low, high = np.nanmin(np.append(healthy, 0)), np.nanmax(np.append(healthy, 1))
            if ((values < low - FAR_OUT) | (values > high + FAR_OUT)).any():
                return True
        return False

    def _by_parameter(self, trends: np.ndarray) -> dict[str, np.ndarray]:
        ends = np.cumsum([parameter.windows for parameter in self.schema.values()])
        return dict(zip(self.schema, np.split(trends, ends[:-1], axis=-1), strict=True))

    def _compare(self, levels: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Distances by parameter and case; similarities, 0 for a case that lacks most windows."""
        segments = self.method.segments
        distances = np.array(
            [segment_distances(v, self.levels[name], segments) for name, v in levels.items()]
        )
        weights = np.array([self.schema[name].weight for name in levels])
        compared = weights @ ~np.isnan(distances)
        similarities = 1 - weights @ np.nan_to_num(distances) / np.where(compared, compared, 1)
        shared = sum((~np.isnan(self.levels[name] - v)).sum(axis=1) for name, v in levels.items())
        asked = sum((~np.isnan(values)).sum() for values in levels.values())
        return distances, np.where(2 * shared >= asked, similarities.round(12), 0)

    def _best(self, similarities: np.ndarray) -> tuple[float, float]:
        """Of the healthy cases, and of the anomalies."""
        return (similarities * ~self.anomalous).max(), (similarities * self.anomalous).max()

    def _verdict(self, similarities: np.ndarray) -> tuple[str, list[str]]:
        """With any reason to doubt it."""
        method, usual, (healthy, closest) = self.method, self.thresholds, self._best(similarities)
        lead, anomaly = closest - healthy, self.labels[(similarities * self.anomalous).argmax()]
        if method.known_from is None:
            known = closest >= max(usual.known_from, method.novel_below or 0)
            known, review = known and lead > usual.known_lead, lead >= usual.review_lead
        else:
            known, review = closest >= method.known_from, lead >= 0
        if known and healthy and method.known_from is None and not usual.from_cases:
            return "known anomaly", [FEW_HEALTHY_CASES]
        if known and closest:
            doubt = (
                f"The nearest case is healthy, but one of {self.diagnoses[anomaly]} is similar"
                f" enough ({closest:.3f}) to count. If that is usual, raise telemetry.known_from."
            )
            return "known anomaly", [doubt] * bool(lead < 0)
        novel_below = usual.novel_below if method.novel_below is None else method.novel_below
        if max(healthy, closest) < novel_below:
            return "novel anomaly", []
        doubt = (
            f"The nearest case is one of {self.diagnoses[anomaly]}, but healthy trends often come"
            " as near to an anomaly."
        )
        return ("review", []) if review else ("no alert", [doubt] * bool(lead > 0))

    def _why(
        self,
        means: dict[str, np.ndarray],
        names: dict[str, str],
        distances: np.ndarray,
        best: np.ndarray,
    ) -> list[list[Reason]]:
        """A parameter's share is how much nearer it brings this case than it does the others."""
        usual = np.ma.filled(np.ma.masked_invalid(distances).mean(axis=1), 0)
        weights = np.array([self.schema[name].weight for name in means])
        found = []
        for at in best:
            gains = weights * np.nan_to_num(usual - distances[:, at]).clip(0)
            gains = gains if gains.any() else weights * np.nan_to_num(1 - distances[:, at])
            shares = dict(zip(means, gains / gains.sum(), strict=True))
            found.append(
                [
                    _reason(names[name], means[name], self.means[name][at], share)
                    for name, share in shares.items()
                    if share
                ]
            )
        return found


def _reason(name: str, asked: np.ndarray, stored: np.ndarray, share: float) -> Reason:
    last = np.flatnonzero(~np.isnan(asked - stored))[-1]
    label = f"trend of {name}, latest mean"
    return Reason(label, rounded(asked[last]), rounded(stored[last]), None, float(share))
