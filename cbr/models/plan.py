"""What a user asks of a ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path

from casebase.errors import InputError


@dataclass(frozen=True)
class Plan:
    """Which candidates are tried, on what, and for how long.

    Parameters
    ----------
    preprocessings, models
        The names to try. None named means all.
    plugins
        Python files that list further parts in `ADD`.
    budget
        Seconds for the whole run.
    timeout
        Seconds for one candidate; by default a quarter of the budget.
    trials
        For each candidate that is tuned.
    split, group
        How cases are held out, as for `cbr.evaluate.evaluate`.
    folds
        Of the cross-validation.
    sample
        The most cases to use.
    window
        Samples in a window of a recording, and the most steps of a series.
    undersample
        Whether to cut each diagnosis to the size of the rarest.
    seed
        For the folds, the models and the tuning.
    fresh
        Whether to repeat the trials that an earlier run finished.

    Examples
    --------
    >>> Plan(models=["forest", "svm"], budget=60).patience
    15.0
    """

    preprocessings: Sequence[str] = ()
    models: Sequence[str] = ()
    plugins: Sequence[Path] = ()
    budget: float = 300
    timeout: float | None = None
    trials: int = 12
    split: str | None = None
    group: str | None = None
    folds: int = 3
    sample: int = 5000
    window: int = 1024
    undersample: bool = False
    seed: int = 0
    fresh: bool = False

    def __post_init__(self) -> None:
        for name, least in {"trials": 0, "folds": 2, "sample": 20, "window": 16, "seed": 0}.items():
            if not least <= (value := getattr(self, name)) < 2**31:
                raise InputError(f"--{name} is {value}. Give a number from {least} to 2 billion.")
        for name, seconds in ("budget", self.budget), ("timeout", self.patience):
            if not 0 < seconds <= 1e7:
                raise InputError(f"--{name} is {seconds:g}. Give seconds, above 0 and up to 1e7.")

    @property
    def patience(self) -> float:
        return self.budget / 4 if self.timeout is None else self.timeout


@dataclass(frozen=True)
class Priorities:
    """What makes a candidate good.

    Parameters
    ----------
    weights
        By criterion, in place of the default ones.
    at_most, at_least
        Hard limits, by criterion.
    tolerance
        How far F1 may fall short of the best that keeps the limits.
    positive
        Score this diagnosis, not the mean over all.
    """

    weights: Mapping[str, float] = field(default_factory=dict)
    at_most: Mapping[str, float] = field(default_factory=dict)
    at_least: Mapping[str, float] = field(default_factory=dict)
    tolerance: float = 0.1
    positive: str | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance <= 1:
            raise InputError(f"--tolerance is {self.tolerance:g}. Give a number from 0 to 1.")
        if not all(map(isfinite, [*self.at_most.values(), *self.at_least.values()])):
            raise InputError("--max and --min take finite numbers.")
