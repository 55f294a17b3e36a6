"""Cosine similarity between sets of terms, with rare terms weighing more."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from casebase.features import Learned
from casebase.packed_texts import pack_texts, unpack_texts
from cbr.similarity.cache import places_in

USUAL_GAP = 0.2  # between neighbours, as 1 - cosine

# For each term of a query, the terms that stand for it, and how well: 1 for the term itself.
Alike = Mapping[str, Mapping[str, float]]


def idf(cases_with_term: np.ndarray, cases: int) -> np.ndarray:
    weights: np.ndarray = 1 + np.log((1 + cases) / (1 + cases_with_term))
    return weights


@dataclass(frozen=True, eq=False)
class TermIndex:
    """The terms of some cases, as numbers: arrays that a base can keep, and read in no time."""

    vocabulary: list[str]
    terms: np.ndarray  # case after case
    sizes: np.ndarray  # how many each case has

    @classmethod
    def of(cls, cases: Iterable[Collection[str]], vocabulary: Iterable[str] = ()) -> Self:
        numbers = {term: at for at, term in enumerate(vocabulary)}
        terms, sizes = [], []
        for its in cases:
            terms += [numbers.setdefault(term, len(numbers)) for term in its]
            sizes.append(len(its))
        return cls(list(numbers), np.array(terms, np.int32), np.array(sizes, np.int32))

    @classmethod
    def load(cls, saved: Learned) -> Self:
        return cls(unpack_texts(saved["vocabulary"]), saved["terms"], saved["sizes"])

    def saved(self) -> Learned:
        return {"vocabulary": pack_texts(self.vocabulary), "terms": self.terms, "sizes": self.sizes}

    def updated(
        self,
        stamps: np.ndarray,
        now: np.ndarray,
        read: Callable[[np.ndarray], Iterable[Collection[str]]],
    ) -> Self:
        """For the cases that have the stamps `now`. `read` gives the new ones, by position."""
        if np.array_equal(stamps, now):
            return self
        places = places_in(stamps, now)
        new = np.flatnonzero(places < 0)
        added = self.of(read(new), self.vocabulary)
        places[new] = len(stamps) + np.arange(len(new))
        terms, sizes = np.r_[self.terms, added.terms], np.r_[self.sizes, added.sizes]
        starts, sizes = (np.cumsum(sizes) - sizes)[places], sizes[places]
        moves = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
        return type(self)(added.vocabulary, terms[moves + np.arange(len(moves))], sizes)

    @cached_property
    def held(self) -> dict[str, int]:
        """The terms that some case has, commonest first, with their numbers."""
        counts, names = self._counts.tolist(), self.vocabulary
        order = sorted(np.flatnonzero(self._counts).tolist(), key=names.__getitem__)
        return {names[at]: at for at in sorted(order, key=counts.__getitem__, reverse=True)}

    def weight(self, term: str) -> float:
        return float(self._weights[self.held.get(term, -1)])

    def cosines(self, asked: Alike) -> np.ndarray:
        values = np.zeros(len(self._weights))
        weights = np.array([self.weight(term) for term in asked])
        for weight, others in zip(weights.tolist(), asked.values(), strict=True):
            for other, likeness in others.items():
                if (at := self.held.get(other)) is not None:
                    values[at] = max(values[at], weight * likeness)
        lengths = np.maximum(np.linalg.norm(weights) * self._lengths, 1e-12)
        cosines: np.ndarray = self._sums(values * self._weights) / lengths
        return np.minimum(cosines, 1).round(12)

    @cached_property
    def _counts(self) -> np.ndarray:
        """The last is that of a term which no case has."""
        return np.bincount(self.terms, minlength=len(self.vocabulary) + 1)

    @cached_property
    def _weights(self) -> np.ndarray:
        return idf(self._counts, len(self.sizes))

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.sqrt(self._sums(self._weights**2))

    @cached_property
    def _holders(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._holders, values[self.terms], len(self.sizes))
