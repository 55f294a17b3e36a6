"""Faults that show in the tones: which they are, from what size on, and what tells them apart."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from casebase.features import FeatureValues, Learned, Sensors
from casebase.model import MEASUREMENTS, RECORDING, VELOCITY
from cbr.features.doubts import Doubt, Rule
from cbr.features.extract import Query, Sign
from cbr.features.recording import catalogue
from cbr.features.recording.catalogue import (
    KNOCK,
    LARGEST_TONE,
    NOTICEABLE,
    SLOW_IMPACTS,
    STRONGEST,
    TONE_RISE,
)
from cbr.features.recording.sizes import size_features
from cbr.folds import stratified_sample
from cbr.kinds.recording.baselines import DOUBLED
from cbr.kinds.recording.sizes import SIZES, sized, sizes_of
from cbr.library import Library
from cbr.similarity.fit_numbers import WITHOUT_PROJECTIONS
from cbr.similarity.local import LocalSimilarity, prior_weights
from cbr.similarity.numbers import NumberMeasure, NumberSimilarity

MOST_CASES = 3000  # that are looked at, to bound the time


@dataclass(frozen=True)
class ToneMeasure(NumberMeasure):
    """For the healthy cases and those of faults that show in the tones, if their size is known."""

    def rows(self, library: Library) -> np.ndarray:
        rows = sized(library).tables[RECORDING].rows
        tonal = with_sign(library, signs_of(library), "tones")[rows] if len(rows) else rows
        return rows[tonal | library["healthy"][rows]] if tonal.any() else rows[:0]

    def fit(
        self, library: Library, rows: np.ndarray, trees: int, views: Collection[int]
    ) -> Learned:
        return super().fit(sized(library), rows, trees, views)

    def bind(
        self, state: Learned, library: Library, rows: np.ndarray, earlier: LocalSimilarity | None
    ) -> NumberSimilarity:
        return super().bind(state, sized(library), rows, earlier)


BY_TONES = ToneMeasure(
    "tones",
    RECORDING,
    catalogue.describe,
    usual_blend=WITHOUT_PROJECTIONS,
    threshold_range=None,
    pooled=False,
)


def signs_of(library: Library) -> dict[str, Sign]:
    """Where each fault's usual case shows: in a line, or in a tone twice a healthy machine's."""
    table, healthy = library.tables[RECORDING], library["healthy"]
    rows = table.rows[stratified_sample(library.labels[table.rows], MOST_CASES)]
    lines, knock, slow = table.matrix(rows, [STRONGEST, KNOCK, SLOW_IMPACTS]).T
    lines[lines < np.fmax(knock, slow)] = 0  # only harmonics of a shaft that knocks
    excess = np.full(len(rows), np.nan)
    for key in (LARGEST_TONE, TONE_RISE):
        sizes = sizes_of(library, rows, key)
        excess = np.fmax(excess, sizes - _median(sizes[healthy[rows]]))
    signs: dict[str, Sign] = {}
    for label in np.unique(library.labels[rows[~healthy[rows]]]):
        if len(library.faults[label]) > 1:  # which of them made which sign is not known
            continue
        its = library.labels[rows] == label
        if _median(lines[its]) > NOTICEABLE:
            signs[library.diagnoses[label]] = "bearing line"
        elif _median(excess[its]) >= DOUBLED:
            signs[library.diagnoses[label]] = "tones"
    return signs


def parts_needed(library: Library) -> dict[str, list[str]]:
    """For each simulated fault, the forcing frequencies that all its machines have: gears, say."""
    needed: dict[str, set[str]] = {}
    for row in np.flatnonzero(library["simulated"] & library["places"].astype(bool)):
        own = set(library["places"][row][0].tones) - set(catalogue.TONES)
        name = library["diagnosis"][row]
        needed[name] = needed.get(name, own) & own
    return {name: sorted(parts) for name, parts in needed.items() if parts}


def with_sign(
    library: Library,
    signs: Mapping[str, Sign],
    sign: Sign,
    some: Callable[[Iterable[bool]], bool] = any,
) -> np.ndarray:
    """A mask of the cases of whose faults `some` have this sign: any, or all."""
    its = np.array([some(signs.get(f) == sign for f in each) for each in library.faults], bool)
    found: np.ndarray = its[library.labels]
    return found


def dividing_levels(library: Library) -> dict[str, float]:
    """For each size, the dB that best part the healthy cases from those of the tones' faults."""
    rows, found = BY_TONES.rows(library), {}
    rows = rows[stratified_sample(library.labels[rows], MOST_CASES)]
    for key in SIZES:
        sizes = sizes_of(library, rows, key)
        known = ~np.isnan(sizes)
        faulty = ~library["healthy"][rows[known]]
        if 0 < faulty.sum() < len(faulty):
            weights = prior_weights(library, rows[known], library.trusted)
            weights /= np.bincount(faulty, weights)[faulty.astype(int)]
            levels = np.arange(sizes[known].min(), sizes[known].max() + 0.1, 0.1)
            chances = chance_of_fault(sizes[known], levels[:, None])
            found[key] = float(levels[((chances - faulty) ** 2 @ weights).argmin()])
    return found


def chance_of_fault(size: np.ndarray | float, level: np.ndarray | float) -> np.ndarray:
    """Twice the dividing level is all but sure."""
    chance: np.ndarray = 0.5 + 0.5 * np.tanh(np.subtract(size, level) / (DOUBLED / 2))
    return chance


def with_level_compared(query: Query, library: Library) -> Query:
    """An overall level compares with the stored recordings, and with any stored levels."""
    features, doubts = dict(query.features), query.doubts
    if not query.evidence.signals and len(BY_TONES.rows(library)):
        features[RECORDING] = FeatureValues(size_features(query.places, {}), Sensors("vibration"))
        reason = (
            "An overall level shows that a machine shakes, not why, and misses early bearing"
            " damage. Take a waveform or a spectrum to know more."
        )
        doubts = (Doubt(Rule.LEVEL_ONLY, reason),)
    if RECORDING in features and VELOCITY not in library.tables[MEASUREMENTS].names:
        values = features[MEASUREMENTS].values
        rest = {k: v for k, v in values.items() if k != "rpm" and not k.startswith(VELOCITY)}
        features[MEASUREMENTS] = FeatureValues(rest)
    return replace(query, features=features, doubts=doubts)


def _median(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else np.nan
