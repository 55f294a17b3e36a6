"""Rules by which retrieved cases vote."""

from dataclasses import dataclass

import numpy as np

from cbr.retrieve.parts.novelty import remoteness


@dataclass(frozen=True)
class ByCloseness:
    """Each case votes with 1/distance. If some equal the query, only they vote."""

    def votes(
        self, similarities: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        return _closeness(similarities) * weights


@dataclass(frozen=True)
class ByScore:
    """Each case votes with its score, as it stands."""

    def votes(
        self, similarities: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        return np.multiply(similarities, weights)


@dataclass(frozen=True)
class InverseDistance:
    """Each case votes with 1/distance. One that equals the query leaves the others a trace."""

    def votes(
        self, similarities: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        return np.divide(weights, remoteness(similarities) + 1e-6)


@dataclass(frozen=True)
class Majority:
    """A diagnosis has a vote for each of its cases, which share them by 1/distance."""

    def votes(
        self, similarities: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        votes = np.zeros(len(labels))
        for its in (labels == label for label in np.unique(labels)):
            parts = _closeness(similarities[its]) * weights[its]
            votes[its] = weights[its].sum() * parts / parts.sum()
        return votes


@dataclass(frozen=True)
class NearestDecides:
    """The most alike case outweighs all the others. Equally alike ones vote together."""

    def votes(
        self, similarities: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        _, places = np.unique(-similarities.round(9), return_inverse=True)
        votes: np.ndarray = 3.0**-places * weights / np.bincount(places, weights)[places]
        return votes


def _closeness(similarities: np.ndarray) -> np.ndarray:
    distances = remoteness(similarities)
    equal = distances < 1e-12
    return equal.astype(float) if equal.any() else 1 / distances
