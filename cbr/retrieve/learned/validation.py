"""Held-out answers, and what they say about how far to trust each view and each sense."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cbr.library import Library
from cbr.retrieve.folds import assign_folds, stratified_sample, validation_groups
from cbr.retrieve.learned.fusion import VOTERS
from cbr.retrieve.learned.sense import Sense, normalised, spread_over
from cbr.retrieve.learned.senses import bind_sense, fit_sense, sense_rows
from cbr.retrieve.ranking import best_rows

TREES = 40
MOST_QUERIES = 1500
# The blend starts even, and this many cases' worth of evidence holds it there.
EVEN_BLEND_CASES = 3
LEAST_VIEW = 0.04
# Plain distance always keeps a say: it orders the cases that the other views cannot tell apart.
LEAST_PLAIN = 0.05


@dataclass(frozen=True)
class Trial:
    """One sense, fitted without one fold and asked about that fold's cases."""

    sense: Sense
    held: np.ndarray  # rows of the library
    inputs: object
    weights: np.ndarray  # views × held × the sense's rows

    def blended(self, blend: np.ndarray) -> np.ndarray:
        """Held × the library's rows."""
        weights = normalised(np.tensordot(blend, self.weights, 1))
        return spread_over(self.sense.library, self.sense.rows, weights)


def trials(library: Library) -> Iterator[tuple[str, int, Trial]]:
    """Each sense's name, the fold, and the trial."""
    if len(library.diagnoses) < 2:
        return
    count = 5 if len(library) < 1000 else 3
    folds = assign_folds(library.labels, validation_groups(library), count)
    asked = np.isin(np.arange(len(library)), stratified_sample(library.labels, MOST_QUERIES))
    everything = np.ones(len(library), bool)
    for name, rows in sense_rows(library).items():
        for fold in range(count):
            training, held = rows[folds[rows] != fold], rows[(folds[rows] == fold) & asked[rows]]
            if len(held) and len(set(library.labels[training])) > 1:
                sense = bind_sense(
                    name, fit_sense(name, library, training, TREES), library, training
                )
                inputs = sense.inputs(library, held)
                yield name, fold, Trial(sense, held, inputs, sense.view_weights(inputs, everything))


def best_blend(done: Sequence[Trial], labels: np.ndarray, views: int) -> np.ndarray:
    """The mix of views with the least squared error on held-out diagnoses."""
    even = np.full(views, 1 / views)
    overlap, hits = EVEN_BLEND_CASES * np.eye(views), EVEN_BLEND_CASES * even
    for trial in done:
        members = np.eye(labels.max() + 1, dtype=np.float32)[labels[trial.sense.rows]]
        chances = normalised(trial.weights.astype(float)).astype(np.float32) @ members
        overlap += np.tensordot(chances, chances, ((1, 2), (1, 2)))
        hits += chances[:, np.arange(len(trial.held)), labels[trial.held]].sum(axis=1)
    blend, step = even, 1 / overlap.max()
    for _ in range(3000):
        blend = normalised(blend * np.exp(step * (hits - overlap @ blend)))
    blend[blend < LEAST_VIEW] = 0
    blend[0] = max(blend[0], LEAST_PLAIN)
    return normalised(blend)


@dataclass(frozen=True)
class Outcomes:
    """Held-out answers: each one's winning label, its share of the vote, and the true label."""

    winners: np.ndarray
    shares: np.ndarray
    truths: np.ndarray

    @classmethod
    def of(cls, answers: Iterable[tuple[int, np.ndarray]], labels: np.ndarray) -> "Outcomes":
        """From each held-out row with its weights on the cases."""
        winners, shares, truths = [], [], []
        for row, weights in answers:
            voters, stands_for = best_rows(weights, labels, VOTERS)
            votes = normalised(np.bincount(labels[voters], weights[voters] * stands_for, 1))
            winners.append(votes.argmax() if len(voters) else -1)
            shares.append(votes.max())
            truths.append(labels[row])
        return cls(np.array(winners, int), np.array(shares), np.array(truths, int))

    @property
    def right(self) -> np.ndarray:
        return np.equal(self.winners, self.truths)

    @property
    def skill(self) -> float:
        """0 for a guess at the usual rates, 1 for no mistake; 0.5 until there is evidence."""
        size, count = len(self.truths), self.truths.max(initial=0) + 1
        guesses = np.bincount(self.winners[self.winners >= 0], minlength=count)[:count]
        by_luck = guesses @ np.bincount(self.truths, minlength=count) / max(size, 1)
        return max(float((self.right.sum() - by_luck + 1) / (size - by_luck + 2)), 0)
