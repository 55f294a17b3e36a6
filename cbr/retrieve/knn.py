"""Exact weighted nearest neighbours over every kind of evidence, with the user's weights."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from typing import ClassVar

import numpy as np

from casebase.errors import InputError
from casebase.features import Learned
from casebase.model import MEASUREMENTS
from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.features.feature import Feature
from cbr.kinds import KINDS, describe
from cbr.library import Library
from cbr.retrieve.parts.matching import ENOUGH_FEATURES
from cbr.retrieve.parts.protocols import Masks, Scorer, Scores
from cbr.retrieve.parts.votes import InverseDistance
from cbr.retrieve.pipeline import Pipeline
from cbr.retrieve.recipe import Recipe
from cbr.reuse.vote import INCOMPLETE
from cbr.similarity.plain import UNRELATED


@dataclass(frozen=True)
class WeightedNeighbours(Recipe):
    """Distance is the root of the weighted mean squared gap, in standard deviations.

    Parameters
    ----------
    weights
        For a measurement, a feature, a pattern such as `envelope*` or a whole kind of evidence. A
        measurement weighs 1 by default, and so does each other kind.
    k
        How many cases vote.
    """

    weights: Mapping[str, float] = field(default_factory=dict)
    k: int = 5
    name: ClassVar[str] = "knn"

    @property
    def kinds(self) -> Sequence[str]:
        return list(KINDS)

    @property
    def pipeline(self) -> Pipeline:
        return Pipeline(matcher=self, reuse=InverseDistance(), k=self.k, name=self.name)

    def fit(self, library: Library) -> Learned:
        return {}

    def scorer(self, learned: Learned, library: Library, earlier: Scorer | None) -> Scorer:
        return _Neighbours(self, library)

    def weight(self, kind: str, feature: Feature | None) -> float:
        names = _names(kind, feature)
        return float(
            np.prod([w for pattern, w in self.weights.items() if _matches(pattern, names)])
        )


def check_weights(weights: Mapping[str, float], library: Library) -> None:
    names = [*library.kinds]
    for kind, table in library.tables.items():
        names += [name for key in table.names for name in _names(kind, describe(kind, key))]
    for pattern, weight in weights.items():
        if not 0 <= weight < np.inf:
            raise InputError(f"The weight of {pattern} must be a number, 0 or more.")
        if not _matches(pattern, names):
            close = difflib.get_close_matches(pattern, names, 1) or list(library.kinds)
            raise InputError(f"Nothing called {pattern} can be weighted. Try {', '.join(close)}.")


class _Neighbours:
    def __init__(self, method: WeightedNeighbours, library: Library) -> None:
        self.library = library
        self.gaps = {
            kind: KINDS[kind].gaps(library, partial(method.weight, kind)) for kind in library.kinds
        }

    def scores(self, query: Query, masks: Masks, k: int) -> Scores:
        library, kinds = self.library, [kind for kind in masks if kind in self.gaps]
        # How much nearer than an unrelated case each case is, summed over the query's evidence.
        nearer, compared, total = np.zeros(len(library)), np.zeros(len(library), bool), 0.0
        for kind in kinds:
            rows = library.kinds[kind]
            gains, shared, weight = self.gaps[kind].saved(query)
            shared &= masks[kind][rows]
            nearer[rows[shared]] += gains[shared]
            compared[rows[shared]] = True
            total += weight * shared.any()
        if not total:
            return Scores()
        squared = np.maximum(UNRELATED - nearer / total, 0).round(13)
        unknown, doubtful = bool(squared[compared].min() > 2 * UNRELATED), self._is_partial(query)
        return Scores(
            compared / (1 + np.sqrt(squared)),
            lambda rows: [self._why(query, kinds, row) for row in rows],
            judge=lambda found: replace(
                found, unknown=unknown, doubtful=doubtful, doubt=INCOMPLETE
            ),
        )

    def _is_partial(self, query: Query) -> bool:
        """Whether all that the query has is a few of the usual measurements."""
        if query.kinds != [MEASUREMENTS]:
            return False
        table = self.library.tables[MEASUREMENTS]
        usual = (~np.isnan(table.matrix(table.rows[:1000]))).sum(axis=1).mean()
        return bool(len(query.features[MEASUREMENTS].values) < ENOUGH_FEATURES * usual)

    def _why(self, query: Query, kinds: list[str], row: int) -> list[Reason]:
        gains = {kind: self.gaps[kind].parts(query, row) for kind in kinds}
        total = sum(sum(parts.values()) for parts in gains.values()) or 1
        return [
            reason
            for kind, parts in gains.items()
            for reason in self.gaps[kind].reasons(
                query, row, {key: float(part / total) for key, part in parts.items()}
            )
        ]


def _names(kind: str, feature: Feature | None) -> list[str]:
    if feature is None:
        return [kind]
    return [kind, feature.key, feature.label, feature.label.rpartition(": ")[2]]


def _matches(pattern: str, names: list[str]) -> bool:
    wanted = pattern.strip().casefold()
    return any(
        name.casefold() == wanted or ("*" in wanted and fnmatchcase(name.casefold(), wanted))
        for name in names
    )
