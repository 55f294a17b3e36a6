"""Levenberg–Marquardt training of the centres, the log widths and the consequents."""

from collections.abc import Callable, Iterator

import numpy as np

from cbr.models.fuzzy.rules import Rules, design, with_constant

RIDGE = 0.1
TRIES = 50
FIRST_DAMPING, MOST_DAMPING = 0.01, 1e10


def improvements(start: Rules, x: np.ndarray, targets: np.ndarray) -> Iterator[Rules]:
    """The start, then each accepted step.

    The penalty pulls the premises towards where they started, and the consequents towards zero.
    """

    def loss(rules: Rules) -> float:
        parts = targets - rules.outputs(x), _premises(rules) - _premises(start), rules.consequents
        error, moved, size = (float(np.square(part).sum()) for part in parts)
        return error + RIDGE * (moved + size)

    rules, damping, least = start, FIRST_DAMPING, loss(start)
    yield rules
    step = stepper(rules, start, x, targets)
    for _ in range(TRIES):
        with np.errstate(all="ignore"):  # a wild step gives NaN, and is refused
            tried = step(damping)
            reached = loss(tried)
        if reached < least:
            rules, damping, least = tried, damping / 10, reached
            yield rules
            step = stepper(rules, start, x, targets)
        elif (damping := damping * 10) > MOST_DAMPING:
            return


def stepper(
    rules: Rules, start: Rules, x: np.ndarray, targets: np.ndarray
) -> Callable[[float], Rules]:
    """Solves the damped normal equations at `rules`, for any damping.

    Every class's consequents have the same block in JᵀJ. Eliminating them first leaves a system
    only as large as the premises, which is what makes many classes affordable.
    """
    classes = targets.shape[1]
    linear, slopes = design(rules.firing(x), x), _premise_slopes(rules, x)
    errors = targets - rules.outputs(x)
    flat = slopes.reshape(-1, slopes.shape[2])
    premise_block, linear_block = flat.T @ flat, linear.T @ linear
    crossed = slopes.transpose(0, 2, 1) @ linear
    premise_pull = flat.T @ errors.T.ravel() - RIDGE * (_premises(rules) - _premises(start))
    linear_pull = linear.T @ errors - RIDGE * rules.consequents.reshape(-1, classes)

    def step(damping: float) -> Rules:
        extra = RIDGE + damping
        inverse = np.linalg.inv(linear_block + extra * np.eye(len(linear_block)))
        through = crossed @ inverse
        reduced = premise_block - (through @ crossed.transpose(0, 2, 1)).sum(axis=0)
        moves = np.linalg.solve(
            reduced + extra * np.eye(len(reduced)),
            premise_pull - np.einsum("cpm,mc->p", through, linear_pull),
        )
        changes = inverse @ (linear_pull - (moves @ crossed).T)
        shifts, stretches = moves.reshape(2, *rules.centres.shape)
        return Rules(
            rules.centres + shifts,
            rules.widths * np.exp(stretches),
            rules.consequents + changes.reshape(rules.consequents.shape),
        )

    return step


def _premises(rules: Rules) -> np.ndarray:
    return np.r_[rules.centres.ravel(), np.log(rules.widths).ravel()]


def _premise_slopes(rules: Rules, x: np.ndarray) -> np.ndarray:
    """Per class and row: the output's derivatives by the premises."""
    own = (with_constant(x) @ rules.consequents).transpose(2, 1, 0)
    gains = rules.firing(x) * (own - rules.outputs(x).T[:, :, None])
    offsets = rules.offsets(x)
    by_premise = np.stack([offsets / rules.widths, offsets**2], axis=1)
    return (gains[:, :, None, :, None] * by_premise).reshape(len(own), len(x), -1)
