"""Held-out answers, and what they say about how far to trust each view and each sense."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cbr.folds import assign_folds, stratified_sample, validation_groups
from cbr.library import Library
from cbr.retrieve.learned.fusion import VOTERS
from cbr.retrieve.learned.sense import Sense, normalised, spread_over
from cbr.retrieve.learned.senses import bind_sense, fit_sense, sense_rows, views_of
from cbr.retrieve.ranking import best_rows

TREES = 40
MOST_QUERIES = 1500
EVEN_START = 0.5
BLEND_STEPS = 16
ANSWERS_PER_STEP = 25
RIVALS = 7
LEAST_VIEW = 0.04
# Plain distance always keeps a say: it orders the cases that the other views cannot tell apart.
LEAST_PLAIN = 0.05


@dataclass(frozen=True)
class FoldFit:
    """One sense, fitted without one fold and asked about that fold's cases."""

    sense: Sense
    held: np.ndarray  # rows of the library
    inputs: object
    weights: np.ndarray  # views × held × the sense's rows

    def blended(self, blend: np.ndarray) -> np.ndarray:
        """Held × the library's rows."""
        weights = normalised(np.tensordot(blend, self.weights, 1))
        return spread_over(self.sense.library, self.sense.rows, weights)


def trials(library: Library) -> Iterator[tuple[str, int, FoldFit]]:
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
                state = fit_sense(name, library, training, TREES, views_of(name))
                sense = bind_sense(name, state, library, training)
                inputs = sense.inputs(library, held)
                yield (
                    name,
                    fold,
                    FoldFit(sense, held, inputs, sense.view_weights(inputs, everything)),
                )


def best_blend(done: Sequence[FoldFit], labels: np.ndarray, views: int) -> np.ndarray:
    """A mix of views, built up by adding the one that helps the held-out answers most.

    It starts even, and moves further from that the more answers there are to go by.
    """
    counts = np.full(views, EVEN_START)
    if done:
        chances = np.concatenate([_truth_and_rivals(trial, labels) for trial in done], axis=1)
        for _ in range(min(BLEND_STEPS, chances.shape[1] // ANSWERS_PER_STEP)):
            errors = [_error(np.tensordot(counts + step, chances, 1)) for step in np.eye(views)]
            counts[np.argmin(errors)] += 1
    blend = normalised(counts)
    blend[blend < LEAST_VIEW] = 0
    blend[0] = max(blend[0], LEAST_PLAIN)
    return normalised(blend)


def _truth_and_rivals(trial: FoldFit, labels: np.ndarray) -> np.ndarray:
    """Views × held × votes: for the true diagnosis first, then for its strongest rivals."""
    members = np.eye(labels.max() + 1 + RIVALS, dtype=np.float32)[labels[trial.sense.rows]]
    votes = trial.weights @ members
    overall = votes.sum(axis=0)
    overall[np.arange(len(trial.held)), labels[trial.held]] = np.inf
    return np.take_along_axis(votes, np.argsort(-overall)[None, :, : 1 + RIVALS], axis=2)


def _error(votes: np.ndarray) -> float:
    """The squared error at the best sharpness: timid votes are no fault, calibration mends that."""
    truth = np.eye(votes.shape[1])[0]
    return min(float(((normalised(votes**power) - truth) ** 2).sum()) for power in (1, 1.5, 2, 3))


@dataclass(frozen=True)
class Outcomes:
    """Held-out answers: each one's winning label, its share of the vote, and the case."""

    winners: np.ndarray
    shares: np.ndarray
    rows: np.ndarray
    truths: np.ndarray

    @classmethod
    def of(cls, answers: Iterable[tuple[int, np.ndarray]], labels: np.ndarray) -> "Outcomes":
        """From each held-out row with its weights on the cases."""
        winners, shares, rows = [], [], []
        for row, weights in answers:
            voters, stands_for = best_rows(weights, labels, VOTERS)
            votes = normalised(np.bincount(labels[voters], weights[voters] * stands_for, 1))
            winners.append(votes.argmax() if len(voters) else -1)
            shares.append(votes.max())
            rows.append(row)
        return cls(np.array(winners, int), np.array(shares), np.array(rows, int), labels[rows])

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
