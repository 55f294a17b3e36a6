"""From a share of the vote to the chance of being right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from casebase.model import RECORDING, SERIES
from cbr.folds import diagnoses_across_machines, numbered, validation_groups
from cbr.library import Library

SURE = 0.9
SIMULATED_CEILING = 0.95  # no number of simulated successes shows more about a real machine
# How firmly the curve is held to "confidence is the share of the vote": slope, intercept, and each
# diagnosis's offset.
STIFFNESS, OFFSET_STIFFNESS = (1.0, 0.1), 1.0
# A few episodes cannot show that their answers are independent, so as many copies are presumed.
PRESUMED_COPIES = 8
MOST_EXCESS = 3  # in log odds


@dataclass(frozen=True)
class Calibration:
    """A logistic curve through held-out answers, capped by how few of them there were."""

    slope: float
    intercept: float
    ceiling: float
    # Some diagnoses are named wrongly more often than others, at the same share of the vote.
    offsets: dict[str, float] = field(default_factory=dict)
    across_machines: list[str] = field(default_factory=list)  # tested on other machines
    # The rest is of real cases alone. This one is of the simulated cases, if there are any.
    simulated: "Calibration | None" = None

    @classmethod
    def load(cls, saved: Mapping[str, Any]) -> Self:
        simulated = saved.get("simulated")
        return cls(**{**saved, "simulated": simulated and cls(**simulated)})

    def lowered(self) -> Self:
        """For a query that validation did not cover: it may only lower the confidence."""
        slope, intercept = min(self.slope, 1), min(self.intercept, 0)
        simulated = self.simulated and self.simulated.lowered()
        return replace(self, slope=slope, intercept=intercept, offsets={}, simulated=simulated)

    def confidences(self, winner: str, shares: np.ndarray) -> np.ndarray:
        """For shares in falling order: the winner's chance, and the rest in proportion."""
        odds = self.slope * _log_odds(shares[0]) + self.intercept + self.offsets.get(winner, 0)
        top = min(float(_chance(odds)), self.ceiling)
        if len(shares) > 1:
            # A near tie stays a near tie, however well the clear cases went.
            top = min(top, 0.5 + 2 * (shares[0] - shares[1]))
        # Part of the doubt belongs to diagnoses that got no vote.
        rest = (1 - top) * shares[1:] / (shares[1:].sum() + 0.01)
        return np.r_[top, np.minimum(rest, top)]


def calibrated(
    library: Library, rows: np.ndarray, winners: Sequence[str], shares: np.ndarray
) -> Calibration:
    """From the answers to held-out rows: each one's winner, and its share of the vote."""
    simulated = library["simulated"]
    if not simulated.any():
        return _fitted(library, rows, winners, shares)

    def of(cases: np.ndarray) -> Calibration:
        its = np.flatnonzero(cases[rows])
        own_rows = (np.cumsum(cases) - 1)[rows[its]]
        return _fitted(
            library.take(cases), own_rows, [winners[at] for at in its.tolist()], shares[its]
        )

    if len(rows) and not simulated[rows].any():  # only real cases were compared
        return of(~simulated)
    textbook = of(simulated)
    textbook = replace(textbook, ceiling=min(textbook.ceiling, SIMULATED_CEILING))
    real = Calibration(1, 0, 0.5) if simulated.all() else of(~simulated)
    return replace(real, simulated=textbook)


def _fitted(
    library: Library, rows: np.ndarray, winners: Sequence[str], shares: np.ndarray
) -> Calibration:
    right = library["diagnosis"][rows] == np.array(winners, object)
    labels = library.labels[rows]
    episodes = numbered(
        zip(validation_groups(library)[rows].tolist(), labels.tolist(), strict=True)
    )
    if _are_events(library, rows):
        worth = independent_worth(1.0 * right, episodes, labels, presumed_copies=0)
    else:
        margins = _log_odds(shares).clip(0) * np.where(right, 1, -1)
        worth = independent_worth(margins, episodes, labels, PRESUMED_COPIES)
    # Repeats are less evidence, but no rarer among queries: each answer keeps an equal say.
    worth = np.full(len(worth), worth.sum() / max(len(worth), 1))
    hits, misses = float(worth[right].sum()), float(worth[~right].sum())
    # Platt's targets: n right answers in a row support (n + 1) / (n + 2), not certainty.
    ceiling = (hits + 1) / (hits + 2)
    targets = np.where(right, ceiling, 1 / (misses + 2))
    slope, intercept = _fit_curve(_log_odds(shares), targets, worth)
    chances, named = _chance(slope * _log_odds(shares) + intercept), numbered(winners)
    surplus = np.bincount(named, worth * (targets - chances))
    offsets = surplus / (np.bincount(named, worth * chances * (1 - chances)) + OFFSET_STIFFNESS)
    by_name = dict(zip(dict.fromkeys(winners), offsets.tolist(), strict=True))
    return Calibration(slope, intercept, ceiling, by_name, diagnoses_across_machines(library))


def _are_events(library: Library, rows: np.ndarray) -> bool:
    """An order or an alarm is a failure of its own, where a signal may be one more look at one."""
    reported = np.any([library.has(kind)[rows] for kind in library.term_kinds], axis=0)
    return bool(np.all(reported & ~(library.has(RECORDING) | library.has(SERIES))[rows]))


def independent_worth(
    values: np.ndarray, episodes: np.ndarray, labels: np.ndarray, presumed_copies: int
) -> np.ndarray:
    """What each answer is worth as evidence: ten recordings of one bearing are not ten tests.

    This is one over the design effect, from how alike the answers about one episode (a diagnosis
    on a machine) are, beside those about other episodes of that diagnosis.
    """
    sizes = np.bincount(episodes)
    freedom = len(sizes) - len(set(labels.tolist()))
    if len(sizes) == len(values) or not freedom:
        return np.ones(len(values))
    of_episode = (np.bincount(episodes, values) / sizes)[episodes]
    of_diagnosis = np.bincount(labels, values)[labels] / np.bincount(labels)[labels]
    within = ((values - of_episode) ** 2).sum() / (len(values) - len(sizes))
    between = ((of_episode - of_diagnosis) ** 2).sum() / freedom
    seen = max(between - within, 0) / (between + (sizes.mean() - 1) * within + 1e-6)
    alike = (freedom * seen + presumed_copies) / (freedom + presumed_copies)
    worth: np.ndarray = 1 / (1 + (sizes[episodes] - 1) * alike)
    return worth


def excess_log_odds(chances: np.ndarray, right: np.ndarray) -> float:
    """By how much the chances must come down for their sum to be the number of right answers."""
    shifts = np.arange(0, MOST_EXCESS, 0.02)
    chances = chances.clip(1e-6, 1 - 1e-6)
    expected = _chance(np.log(chances / (1 - chances)) - shifts[:, None]).sum(axis=1)
    # One more is granted, so that a single miss among sure answers moves nothing.
    return float(shifts[np.abs(expected - right.sum() - 1).argmin()])


def _fit_curve(odds: np.ndarray, targets: np.ndarray, worth: np.ndarray) -> tuple[float, float]:
    """Weighted logistic regression, by damped Newton steps."""
    inputs, prior = np.c_[odds, np.ones(len(odds))], np.array([1.0, 0.0])
    curve = prior.copy()
    for _ in range(100):
        chance = _chance(inputs @ curve)
        gradient = inputs.T @ (worth * (chance - targets)) + STIFFNESS * (curve - prior)
        curvature = (inputs.T * worth * chance * (1 - chance)) @ inputs + np.diag(STIFFNESS)
        step = np.linalg.solve(curvature, gradient)
        if curve[0] - step[0] < 0:  # a larger share must not lower the confidence
            step = np.array([curve[0], gradient[1] / curvature[1, 1]])
        curve -= step / max(1, 2 * np.abs(step).max())
    return float(curve[0]), float(curve[1])


def _log_odds(share: np.ndarray) -> np.ndarray:
    softened = 0.01 + 0.98 * share
    odds: np.ndarray = np.log(softened / (1 - softened))
    return odds


def _chance(log_odds: np.ndarray) -> np.ndarray:
    chance: np.ndarray = 0.5 + 0.5 * np.tanh(log_odds / 2)
    return chance
