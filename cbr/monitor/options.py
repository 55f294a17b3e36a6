"""How to watch. What is left open follows the base's own cases."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from casebase.errors import InputError
from casebase.limits import check_limit
from cbr.features.extract import Query

LONGEST_WINDOW = 5_000_000


class FaultModel(Protocol):
    @property
    def diagnoses(self) -> list[str]: ...

    def probabilities(self, query: Query) -> np.ndarray: ...


@dataclass(frozen=True)
class Watching:
    fields: Mapping[str, object] = field(default_factory=dict)  # of each window, such as `machine`
    healthy: tuple[str, ...] = ()
    window: int | None = None
    hop: int | None = None
    cycle: str | None = None  # the column that marks cycles
    model: Callable[[], FaultModel] | None = (
        None  # gives the model that detects in the engine's place
    )
    threshold: float = 0.5
    silence: float | None = None  # seconds
    speed: float = math.inf  # of a replay, in times real time
    keep_megabytes: float = 50

    def __post_init__(self) -> None:
        sizes = {
            "--window": self.window,
            "--hop": self.hop,
            "--silence": self.silence,
            "--speed": self.speed,
            "--keep-mb": self.keep_megabytes,
        }
        for option, size in sizes.items():
            if size is not None and not size > 0:
                raise InputError(f"{option} is {size:g}. Give a value above 0.")
        longest = max(self.window or 0, self.hop or 0)
        check_limit("The window", longest, LONGEST_WINDOW, "rows", "Give a shorter one.")
        if not 0 <= self.threshold < 1:
            raise InputError(f"--threshold is {self.threshold:g}. Give one from 0 to below 1.")
        if self.cycle and (self.window or self.hop):
            raise InputError("--cycle judges whole cycles. Leave out --window and --hop.")
