"""Clusters of fault codes, weighted by how well they single out a diagnosis (Varma 1999)."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations
from math import comb

import numpy as np
from scipy.sparse import csr_array

BUDGET = 2_000_000


class Clusters:
    """The sets of up to `max_size` codes that at least `min_support` cases hold.

    A hundred codes make 160,000 triples. So where the cases hold more than `budget` sets of one
    size, the commonest codes, which tell least, are left out of that size until they fit. The
    labels play no part in that choice.
    """

    def __init__(
        self,
        cases: Sequence[Collection[str]],
        labels: np.ndarray,
        max_size: int = 3,
        min_support: int = 2,
        threshold: float = 0.5,
        budget: int = BUDGET,
    ) -> None:
        self.labels, self._min_support, self._threshold = labels, min_support, threshold
        self.seen = Counter(code for codes in cases for code in codes)
        supported = (code for code, count in self.seen.items() if count >= min_support)
        self.codes = sorted(supported, key=lambda code: (self.seen[code], code))
        self._numbers = {code: number for number, code in enumerate(self.codes)}
        numbered = [self._numbered(codes) for codes in cases]
        owners = np.repeat(np.arange(len(cases)), [len(each) for each in numbered])
        codes = np.array([code for each in numbered for code in each], np.int64)
        sizes = [self._mine(owners, codes, size, budget) for size in range(1, max_size + 1)]
        members, supports, holders = zip(*sizes, strict=True)
        # A row of codes per cluster, filled up with -1.
        self.members = np.vstack(
            [np.pad(m, ((0, 0), (0, max_size - m.shape[1])), constant_values=-1) for m in members]
        )
        self.support = np.concatenate(supports)
        self._holders = csr_array(
            (np.ones(self.support.sum()), np.concatenate(holders), np.r_[0, self.support.cumsum()]),
            shape=(len(self.support), len(cases)),
        )
        self._by_label = self._holders @ csr_array(
            (np.ones(len(cases)), (np.arange(len(cases)), labels)),
            shape=(len(cases), labels.max(initial=0) + 1),
        )
        self.weights = self._weigh(_row_maxima(self._by_label), self.support)
        self._totals = self.weights @ self._holders
        self._weighted = np.flatnonzero(self.weights)

    def within(self, codes: Collection[str], among: np.ndarray | None = None) -> np.ndarray:
        """The clusters, by default the weighted ones, that these codes hold."""
        present = np.zeros(len(self.codes) + 1, bool)
        present[[*self._numbered(codes), -1]] = True
        found = self._weighted if among is None else among
        for column in self.members.T:
            found = found[present[column[found]]]
        return found

    def likeness(self, codes: Collection[str]) -> np.ndarray:
        """To each case: the squared weight of the shared clusters, over the product of totals."""
        own = self.within(codes)
        weights = self.weights[own]
        return _likeness(weights @ self._holders[own], weights.sum(), self._totals)

    def likeness_without(self, case: int, codes: Collection[str]) -> np.ndarray:
        """Of a case to the others, with the weights that they would have had without it."""
        own = self.within(codes, np.arange(len(self.members)))
        counts, holders = self._by_label[own], self._holders[own]
        counts.data -= counts.indices == self.labels[case]
        weights = self._weigh(_row_maxima(counts), self.support[own] - 1)
        totals = self._totals + (weights - self.weights[own]) @ holders
        found = _likeness(weights @ holders, weights.sum(), totals)
        found[case] = 0
        return found

    def codes_of(self, cluster: int) -> list[str]:
        return sorted(self.codes[code] for code in self.members[cluster] if code >= 0)

    def label_of(self, cluster: int) -> int:
        """The diagnosis that the cluster goes with most often."""
        return int(self._by_label[[cluster]].toarray().argmax())

    def _numbered(self, codes: Collection[str]) -> list[int]:
        return sorted(self._numbers[code] for code in codes if code in self._numbers)

    def _weigh(self, most: np.ndarray, support: np.ndarray) -> np.ndarray:
        purity = most / np.maximum(support, 1)
        return np.where((support >= self._min_support) & (purity >= self._threshold), purity, 0)

    def _mine(
        self, owners: np.ndarray, codes: np.ndarray, size: int, budget: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The supported clusters of one size: their codes, their support and their cases."""

        def sets_among_rarest(count: int) -> int:
            lengths = np.bincount(np.bincount(owners[codes < count])).tolist()
            return sum(cases * comb(length, size) for length, cases in enumerate(lengths))

        used = min(len(self.codes), int(2 ** (62 / size)))  # a cluster's key is one integer
        if size > 1:
            used = bisect_right(range(used + 1), budget, key=sets_among_rarest) - 1
        owners, codes = owners[codes < used], codes[codes < used]
        lengths, digits = np.bincount(owners), max(used, 1) ** np.arange(size)
        keys, holders = [codes[:0]], [owners[:0]]
        for length in np.unique(lengths[lengths >= size]):
            alike = codes[lengths[owners] == length].reshape(-1, length)
            choices = np.fromiter(combinations(range(length), size), np.dtype((np.int32, (size,))))
            keys.append((alike[:, choices] @ digits).ravel())
            holders.append(np.repeat(np.flatnonzero(lengths == length), len(choices)))
        order = np.argsort(every_key := np.concatenate(keys))
        distinct, support = np.unique(every_key[order], return_counts=True)
        kept = support >= self._min_support
        members = (distinct[kept, None] // digits % max(used, 1)).astype(np.int32)
        return members, support[kept], np.concatenate(holders)[order][np.repeat(kept, support)]


def _row_maxima(counts: csr_array) -> np.ndarray:
    maxima: np.ndarray = np.maximum.reduceat(counts.data, counts.indptr[:-1])
    return maxima


def _likeness(shared: np.ndarray, own: float, totals: np.ndarray) -> np.ndarray:
    likeness: np.ndarray = shared**2 / np.where(shared > 0, own * totals, 1)
    return likeness.round(12)
