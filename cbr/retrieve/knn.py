"""Exact weighted nearest neighbours over every kind of evidence, with the user's weights."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import ClassVar

import numpy as np

from casebase.errors import InputError
from casebase.features import Learned
from casebase.model import MEASUREMENTS, RECORDING
from cbr.answer import Reason
from cbr.features.extract import TOKEN_KINDS, Query, split_unit
from cbr.features.table import vector
from cbr.features.tokens import terms_of
from cbr.library import Library
from cbr.retrieve.ranking import best_rows
from cbr.retrieve.reasons import feature_reason, strongest
from cbr.retrieve.terms import TermIndex, term_reasons
from cbr.reuse.vote import Retrieval

# The squared gap between two unrelated cases, in standard deviations. It is also what a case is
# charged for a value that it lacks, so that none wins by having little to differ on.
TYPICAL_GAP = 2.0


@dataclass(frozen=True)
class WeightedNeighbours:
    """Distance is the root of the weighted mean squared gap, in standard deviations.

    `weights` maps a measurement, a feature, a pattern such as `envelope*` or a whole kind of
    evidence to its weight. A measurement weighs 1 by default, and so does each other kind.
    """

    weights: Mapping[str, float] = field(default_factory=dict)
    k: int = 5
    name: ClassVar[str] = "knn"

    def learn(self, library: Library) -> Learned:
        return {}

    def bind(self, learned: Learned, library: Library) -> "_Neighbours":
        return _Neighbours(self, library)

    def weight(self, kind: str, feature: str | None = None) -> float:
        names = _names(kind, feature)
        matching = [w for pattern, w in self.weights.items() if _matches(pattern, names)]
        return float(np.prod(matching))


def check_weights(weights: Mapping[str, float], library: Library) -> None:
    names = [*library.kinds]
    for kind, table in library.tables.items():
        names += [name for feature in table.names for name in _names(kind, feature)]
    for pattern, weight in weights.items():
        if not 0 <= weight < np.inf:
            raise InputError(f"The weight of {pattern} must be a number, 0 or more.")
        if not _matches(pattern, names):
            close = difflib.get_close_matches(pattern, names, 1) or list(library.kinds)
            raise InputError(f"Nothing called {pattern} can be weighted. Try {', '.join(close)}.")


class _Neighbours:
    def __init__(self, method: WeightedNeighbours, library: Library) -> None:
        self.method, self.library = method, library
        self.terms = {
            kind: TermIndex(map(terms_of, library[kind][rows]))
            for kind, rows in library.kinds.items()
            if kind in TOKEN_KINDS
        }
        self.values, self.scales, self.weights = {}, {}, {}
        for kind in library.kinds.keys() - self.terms.keys():
            table = library.tables[kind]
            self.values[kind] = table.matrix(table.rows)
            known = np.ma.masked_invalid(self.values[kind])
            self.scales[kind] = np.ma.filled(known.std(axis=0), 0)
            each = 1 if kind == MEASUREMENTS else 1 / len(table.names)
            self.weights[kind] = each * np.array([method.weight(kind, n) for n in table.names])

    def retrieve(
        self, query: Query, allowed: np.ndarray, k: int | None = None, explain: bool = True
    ) -> Retrieval:
        library = self.library
        # How much nearer than an unrelated case each case is, summed over the query's evidence.
        nearer, compared, total = np.zeros(len(library)), np.zeros(len(library), bool), 0.0
        kinds = [kind for kind in query.kinds if kind in library.kinds]
        for kind in kinds:
            rows = library.kinds[kind]
            if kind in TOKEN_KINDS:
                weight = self.method.weight(kind)
                cosines = self.terms[kind].cosines(terms_of(getattr(query.evidence, kind)))
                gains, shared = weight * TYPICAL_GAP * cosines, weight * cosines > 0
            else:
                parts, weight = self._parts(query, kind, np.arange(len(rows)))
                gains, shared = np.nansum(parts, axis=1), ~np.isnan(parts).all(axis=1)
            if kind == RECORDING:
                shared &= library.comparable_recordings(query.features[kind].sensors)[rows]
            nearer[rows[shared]] += gains[shared]
            compared[rows[shared]] = True
            total += weight * shared.any()
        if not total:
            return Retrieval()
        distances = np.sqrt(np.maximum(TYPICAL_GAP - nearer / total, 0).round(13))
        similarities = np.where(compared & allowed, 1 / (1 + distances), 0)
        rows, stands_for = best_rows(similarities, library.labels, k or self.method.k)
        return Retrieval(
            rows,
            similarities[rows],
            stands_for / (distances[rows] + 1e-6),
            [self._why(query, kinds, row) for row in rows] if explain else (),
            unknown=bool(len(rows)) and distances[rows].min() ** 2 > 2 * TYPICAL_GAP,
            doubtful=self._coverage(query) < 0.75,
        )

    def _parts(self, query: Query, kind: str, at: np.ndarray) -> tuple[np.ndarray, float]:
        """Per case and feature, the weighted gap saved (NaN if unknown); and the summed weight."""
        table = self.library.tables[kind]
        asked = vector(query.features[kind], table.names)
        scales, weights = self.scales[kind], self.weights[kind]
        gaps = self.values[kind][at] - asked
        # A category, or a feature that never varied, is simply equal or not.
        exact = (scales == 0) | np.array([name in table.categories for name in table.names])
        squared = np.where(
            exact, TYPICAL_GAP * np.abs(np.sign(gaps)), (gaps / np.where(exact, 1, scales)) ** 2
        )
        parts = np.where(weights > 0, weights * (TYPICAL_GAP - squared), np.nan)
        return parts, float(weights[~np.isnan(asked)].sum())

    def _coverage(self, query: Query) -> float:
        """The query's measurements as a share of those that a stored case usually has."""
        if MEASUREMENTS not in self.values or query.kinds != [MEASUREMENTS]:
            return 1.0
        usual = (~np.isnan(self.values[MEASUREMENTS][:1000])).sum(axis=1).mean()
        return float(len(query.features[MEASUREMENTS].values) / usual)

    def _why(self, query: Query, kinds: list[str], row: int) -> list[Reason]:
        library = self.library
        gains: list[tuple[str, dict[str, float]]] = []
        for kind in kinds:
            if kind in TOKEN_KINDS:
                index, asked = self.terms[kind], terms_of(getattr(query.evidence, kind))
                scale = self.method.weight(kind) * TYPICAL_GAP / sum(map(index.weight, asked), 1e-9)
                shared = asked.keys() & terms_of(library[kind][row])
                gains.append((kind, {term: scale * index.weight(term) for term in sorted(shared)}))
            elif library.tables[kind].slots[row] >= 0:
                [parts], _ = self._parts(query, kind, np.searchsorted(library.kinds[kind], [row]))
                named = zip(library.tables[kind].names, parts, strict=True)
                gains.append((kind, {name: part for name, part in named if part > 0}))
        total = sum(sum(parts.values()) for _, parts in gains) or 1
        reasons = []
        for kind, parts in gains:
            shares = {name: float(part / total) for name, part in parts.items()}
            if kind in TOKEN_KINDS:
                both = (terms_of(getattr(query.evidence, kind)), terms_of(library[kind][row]))
                reasons += term_reasons(kind, *both, shares)
            else:
                best = sorted(shares, key=shares.__getitem__, reverse=True)[:5]
                reasons += [feature_reason(library, query, kind, n, row, shares[n]) for n in best]
        return strongest(reasons)


def _names(kind: str, feature: str | None) -> list[str]:
    if feature is None:
        return [kind]
    label = split_unit(kind, feature)[0]
    return [kind, feature, label, label.rpartition(": ")[2]]


def _matches(pattern: str, names: list[str]) -> bool:
    wanted = pattern.strip().casefold()
    return any(
        name.casefold() == wanted or ("*" in wanted and fnmatchcase(name.casefold(), wanted))
        for name in names
    )
