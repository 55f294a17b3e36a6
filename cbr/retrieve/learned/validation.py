"""Held-out answers, and what they say about how far to trust each view and each measure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cbr.folds import assign_folds, stratified_sample, validation_groups
from cbr.kinds import KINDS
from cbr.library import Library
from cbr.retrieve.learned.fusion import VOTERS
from cbr.retrieve.ranking import best_rows, pooled_rows
from cbr.similarity.local import LocalSimilarity, Measure, normalised, spread_over

TREES, MOST_QUERIES = 40, 1500  # enough to rank the views, in a few seconds
# A step gives one view this share of the others' say, if its gain exceeds so many standard errors.
BLEND_STEPS, STEP, STANDARD_ERRORS = 10, 0.25, 1
LEAST_GAIN = 1e-6  # less is rounding
RIVALS = 7  # diagnoses beyond these get too few votes to matter, and cost memory
LEAST_VIEW = 0.02  # a view with a smaller share is not worth fitting
# Plain distance always keeps a say: it orders the cases that the other views cannot tell apart.
LEAST_PLAIN = 0.05


@dataclass(frozen=True)
class FoldFit:
    """One local similarity, fitted without one fold and asked about that fold's cases."""

    similarity: LocalSimilarity
    held: np.ndarray  # rows of the library
    inputs: object
    weights: np.ndarray  # views × held × its rows

    def blended(self, blend: np.ndarray) -> np.ndarray:
        """Held × the library's rows."""
        weights = normalised(np.tensordot(blend, self.weights, 1))
        return spread_over(self.similarity.library, self.similarity.rows, weights)


def measures_for(library: Library) -> dict[str, tuple[Measure, np.ndarray]]:
    """By name, each measure that has cases to compare, and their rows."""
    measures = (each for kind in library.kinds for each in KINDS[kind].measures_in(library))
    found = ((each, each.rows(library)) for each in measures)
    return {each.name: (each, rows) for each, rows in found if len(rows)}


def fold_fits(library: Library) -> Iterator[tuple[str, int, FoldFit]]:
    """Each measure's name, the fold, and the fit."""
    if len(library.diagnoses) < 2:
        return
    count = 5 if len(library) < 1000 else 3
    folds = assign_folds(library.labels, validation_groups(library), count)
    asked = np.isin(np.arange(len(library)), stratified_sample(library.labels, MOST_QUERIES))
    everything = np.ones(len(library), bool)
    for name, (measure, rows) in measures_for(library).items():
        for fold in range(count):
            training, held = rows[folds[rows] != fold], rows[(folds[rows] == fold) & asked[rows]]
            if len(held) and len(set(library.labels[training])) > 1:
                state = measure.fit(library, training, TREES, range(len(measure.usual_blend)))
                similarity = measure.bind(state, library, training, None)
                inputs = similarity.inputs(similarity.library, held)
                yield (
                    name,
                    fold,
                    FoldFit(similarity, held, inputs, similarity.view_weights(inputs, everything)),
                )


def best_blend(done: Sequence[FoldFit], library: Library, usual: Sequence[float]) -> np.ndarray:
    """The usual mix of views, moved towards one view at a time while that clearly helps.

    Gains are summed by validation group, so that one machine's many cases cannot carry a step.
    """
    blend = normalised(np.array(usual, float))
    if done:
        chances = np.concatenate([_truth_and_rivals(fit, library.labels) for fit in done], axis=1)
        groups = validation_groups(library)[np.concatenate([fit.held for fit in done])]
        for _ in range(BLEND_STEPS):
            steps = (1 - STEP) * blend + STEP * np.eye(len(blend))
            now = _errors(blend, chances)
            gains = np.array([np.bincount(groups, now - _errors(each, chances)) for each in steps])
            beyond_luck = gains.sum(axis=1) - STANDARD_ERRORS * np.linalg.norm(gains, axis=1)
            if beyond_luck.max() <= LEAST_GAIN:
                break
            blend = steps[beyond_luck.argmax()]
    blend[blend < LEAST_VIEW] = 0
    blend[0] = max(blend[0], LEAST_PLAIN)
    return normalised(blend)


def _truth_and_rivals(fit: FoldFit, labels: np.ndarray) -> np.ndarray:
    """Views × held × votes: for the true diagnosis first, then for its strongest rivals."""
    members = np.eye(labels.max() + 1 + RIVALS, dtype=np.float32)[labels[fit.similarity.rows]]
    votes = fit.weights @ members
    overall = votes.sum(axis=0)
    overall[np.arange(len(fit.held)), labels[fit.held]] = np.inf
    return np.take_along_axis(votes, np.argsort(-overall)[None, :, : 1 + RIVALS], axis=2)


def _errors(blend: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Squared, at the best sharpness: timid votes are no fault, calibration mends that."""
    votes = np.tensordot(blend, chances, 1)
    truth = np.eye(votes.shape[1])[0]
    errors = [((normalised(votes**power) - truth) ** 2).sum(axis=1) for power in (1, 1.5, 2, 3)]
    least: np.ndarray = min(errors, key=sum)
    return least


@dataclass(frozen=True)
class Outcomes:
    """Held-out answers: each one's winning label, its share of the vote, and the case."""

    winners: np.ndarray
    shares: np.ndarray
    rows: np.ndarray
    truths: np.ndarray

    @classmethod
    def of(
        cls, answers: Iterable[tuple[int, np.ndarray]], labels: np.ndarray, pooled: bool
    ) -> "Outcomes":
        """From each held-out row with its weights on the cases."""
        winners, shares, rows = [], [], []
        for row, weights in answers:
            voters, stands_for = (pooled_rows if pooled else best_rows)(weights, labels, VOTERS)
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
