"""What a user asks of a ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path

from casebase.errors import InputError


@dataclass(frozen=True)
class Plan:
    """Which candidates are tried, on what, and for how long. Times are in seconds."""

    preprocessings: Sequence[str] = ()  # none means all
    models: Sequence[str] = ()
    plugins: Sequence[Path] = ()
    budget: float = 300
    timeout: float | None = None  # for one candidate; by default a quarter of the budget
    trials: int = 12  # for each candidate that is tuned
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
    """Weights and hard limits, by criterion."""

    weights: Mapping[str, float] = field(default_factory=dict)
    at_most: Mapping[str, float] = field(default_factory=dict)
    at_least: Mapping[str, float] = field(default_factory=dict)
    tolerance: float = 0.1  # how far F1 may fall short of the best that keeps the limits
    positive: str | None = None  # score this diagnosis, not the mean over all

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance <= 1:
            raise InputError(f"--tolerance is {self.tolerance:g}. Give a number from 0 to 1.")
        if not all(map(isfinite, [*self.at_most.values(), *self.at_least.values()])):
            raise InputError("--max and --min take finite numbers.")
