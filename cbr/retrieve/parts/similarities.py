"""Similarities between rows of features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Self

import numpy as np

from casebase.features import Learned


@dataclass(frozen=True, eq=False)
class UnitScale:
    """Where each feature lies among the cases. Categories and constants have a span of 0."""

    low: np.ndarray
    span: np.ndarray
    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, cases: np.ndarray, categorical: Sequence[bool]) -> Self:
        known = np.ma.masked_invalid(cases)
        low, high, mean, spread = (
            np.ma.filled(each(axis=0), 0) for each in (known.min, known.max, known.mean, known.std)
        )
        return cls(low, np.where(categorical, 0, high - low), mean, spread)

    @property
    def sizes(self) -> np.ndarray:
        return np.where(self.mean == 0, 1, np.abs(self.mean))

    def points(self, cases: np.ndarray) -> np.ndarray:
        """On a scale of 0 to 1, with the mean for what is missing."""
        filled = np.where(np.isnan(cases), self.mean, cases) - self.low
        points: np.ndarray = filled / np.where(self.span > 0, self.span, np.inf)
        return points

    def stranger(self, query: np.ndarray) -> np.ndarray:
        """Values as far from the query's as those of a case picked at random."""
        offset, spread = self.mean - query, np.where(self.spread > 0, self.spread, self.sizes)
        values: np.ndarray = query + np.copysign(np.hypot(offset, spread), offset)
        return values


@dataclass(frozen=True)
class Euclidean:
    """1 / (1 + distance), over the query's features.

    Another category, or a value that the case lacks, is a gap of 1.

    Parameters
    ----------
    by_range
        Gaps count in each feature's range.
    """

    by_range: bool = True

    def learn(self, cases: np.ndarray, labels: np.ndarray, features: Learned) -> Learned:
        learned = _ranges(cases, features)
        return learned if self.by_range else learned | {"span": np.ones(cases.shape[1])}

    def compare(self, learned: Learned, query: np.ndarray, cases: np.ndarray) -> np.ndarray:
        gaps = _gaps(learned, query, cases)[:, _telling(learned) & ~np.isnan(query)]
        similarities: np.ndarray = 1 / (1 + np.linalg.norm(np.nan_to_num(gaps, nan=1), axis=1))
        return similarities * bool(gaps.shape[1])


@dataclass(frozen=True)
class ModifiedCosine:
    """After Gupta and Montazemi (1997). A feature has no importance on a side that lacks it.

    Parameters
    ----------
    importance
        By a feature's name, or a pattern such as `envelope*`. The others have 1.
    """

    importance: Mapping[str, float] = field(default_factory=dict)

    def learn(self, cases: np.ndarray, labels: np.ndarray, features: Learned) -> Learned:
        learned = _ranges(cases, features)
        importances = _telling(learned).astype(float)
        for pattern, importance in self.importance.items():
            importances[[is_named(name, pattern) for name in features["names"]]] *= importance
        return learned | {"importances": importances}

    def compare(self, learned: Learned, query: np.ndarray, cases: np.ndarray) -> np.ndarray:
        asked, stored = (learned["importances"] * ~np.isnan(side) for side in (query, cases))
        return modified_cosine(asked, stored, 1 - np.nan_to_num(_gaps(learned, query, cases)))


def modified_cosine(asked: np.ndarray, stored: np.ndarray, local: np.ndarray) -> np.ndarray:
    """From the query's and each case's importances, and their similarity feature by feature."""
    norms = np.linalg.norm(asked) * np.linalg.norm(stored, axis=1)
    matches: np.ndarray = (stored * local.clip(0)) @ asked / np.where(norms > 0, norms, np.inf)
    return matches.round(12)


def is_named(feature: str, pattern: str) -> bool:
    """With or without its unit, in any letter case."""
    feature, pattern = feature.casefold(), pattern.casefold()
    names = feature, feature.rpartition(" [")[0]
    return pattern in names or ("*" in pattern and fnmatchcase(feature, pattern))


def _ranges(cases: np.ndarray, features: Learned) -> Learned:
    categorical = np.array(features["categorical"], bool)
    scale = UnitScale.of(cases, features["categorical"])
    # Where nothing varies, as among one case, gaps count against the values themselves.
    span = scale.span if scale.span.any() else np.where(categorical, 0, scale.sizes)
    return {"span": span, "categorical": categorical}


def _telling(learned: Learned) -> np.ndarray:
    telling: np.ndarray = (learned["span"] > 0) | learned["categorical"]
    return telling


def _gaps(learned: Learned, query: np.ndarray, cases: np.ndarray) -> np.ndarray:
    gaps, span = np.abs(cases - query), learned["span"]
    return np.where(span > 0, gaps / np.where(span > 0, span, 1), np.sign(gaps))
