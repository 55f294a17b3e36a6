"""Cosine similarity between sets of terms, with rare terms weighing more."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from cbr.answer import Reason

LEAST_SHARED_RUNS = 3  # of letters, between two different words


def idf(cases_with_term: np.ndarray, cases: int) -> np.ndarray:
    weights: np.ndarray = 1 + np.log((1 + cases) / (1 + cases_with_term))
    return weights


class TermIndex:
    """An inverted index over the terms of some cases."""

    def __init__(self, cases: Iterable[Collection[str]]) -> None:
        holders: defaultdict[str, list[int]] = defaultdict(list)
        self.size = 0
        for self.size, terms in enumerate(cases, 1):
            for term in terms:
                holders[term].append(self.size - 1)
        self._holders = {term: np.array(rows) for term, rows in holders.items()}
        self._lengths = np.sqrt(self._overlap(self._holders))

    def __contains__(self, term: str) -> bool:
        return term in self._holders

    def weight(self, term: str) -> float:
        """The term's part in a squared length."""
        return (1 + math.log((1 + self.size) / (1 + len(self._holders.get(term, ()))))) ** 2

    def cosines(self, terms: Collection[str]) -> np.ndarray:
        length = np.sqrt(sum(map(self.weight, terms)))
        cosines: np.ndarray = self._overlap(terms) / np.maximum(length * self._lengths, 1e-12)
        return cosines.round(12)

    def _overlap(self, terms: Iterable[str]) -> np.ndarray:
        holders = [self._holders[term] for term in terms if term in self._holders]
        counts = np.array([len(rows) for rows in holders], int)
        weights = np.repeat(idf(counts, self.size) ** 2, counts)
        return np.bincount(np.concatenate([counts[:0], *holders]), weights, self.size)


def term_reasons(
    noun: str, asked: Mapping[str, str], stored: Mapping[str, str], shares: Mapping[str, float]
) -> list[Reason]:
    """Terms' shares, gathered under the query's codes or words that they came from."""
    pairs: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    for term, share in shares.items():
        if term in asked and term in stored:
            pairs[asked[term], stored[term]].append(share)
    alike: dict[str, Reason] = {}
    for (ours, theirs), parts in sorted(pairs.items(), key=lambda pair: sum(pair[1])):
        # Two words that only begin with the same letter are no reason to show.
        if ours.casefold() == theirs.casefold() or len(parts) >= LEAST_SHARED_RUNS:
            alike[ours] = Reason(f"{noun} {ours}", ours, theirs, None, sum(parts))
    return list(alike.values())
