"""From a vote on combinations of faults to the single faults: the rivals, and those present."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

Combination = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class FaultVote:
    """The combinations that were voted for, best first, with their shares and confidences."""

    combinations: Sequence[Combination]
    shares: np.ndarray
    confidences: np.ndarray

    @cached_property
    def _places(self) -> dict[str, int]:
        """Faults rank by the votes of all the cases that have them."""
        votes = self._summed(self.shares, self.combinations)
        ranked = sorted(votes, key=lambda fault: -round(votes[fault], 9))
        return {fault: place for place, fault in enumerate(ranked)}

    def leader(self, combination: Combination) -> str:
        """The fault that a combination's vote counts for among the rivals."""
        return min(combination, key=self._places.__getitem__)

    @property
    def rivals(self) -> dict[str, float]:
        """Each one's confidence, best first."""
        leaders = [(self.leader(each),) for each in self.combinations]
        votes, chances = (self._summed(each, leaders) for each in (self.shares, self.confidences))
        return {fault: chances[fault] for fault in sorted(votes, key=lambda f: -round(votes[f], 9))}

    @property
    def present(self) -> dict[str, float]:
        """The likeliest combination that has the first rival, with the chance of each fault."""
        first, chances = next(iter(self._places)), self._summed(self.confidences, self.combinations)
        best = next(each for each in self.combinations if first in each)
        return {fault: chances[fault] for fault in sorted(best, key=self._places.__getitem__)}

    @staticmethod
    def _summed(values: np.ndarray, combinations: Sequence[Combination]) -> dict[str, float]:
        sums: defaultdict[str, float] = defaultdict(float)
        for value, combination in zip(values.tolist(), combinations, strict=True):
            for fault in combination:
                sums[fault] += value
        return sums
