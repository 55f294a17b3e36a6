"""What a monitor needs to know about one kind of stream."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Protocol, TypeVar

import numpy as np

from cbr.features.extract import Query
from cbr.monitor.detect.departure import Departure
from cbr.monitor.detect.run_in import RunIn
from cbr.monitor.detect.silence import SensorSilence
from cbr.monitor.examples import Examples
from cbr.monitor.rows import Window
from cbr.monitor.windows import Cutter

Novelty = TypeVar("Novelty", covariant=True)


@dataclass(frozen=True)
class WindowPlan:
    kind: str  # of evidence
    sensors: list[str]
    labels: list[str]
    cutter: Cutter
    length: int
    hop: int
    step: float | None  # seconds from row to row, where the cases say
    description: str
    calm_windows: int = 1  # how many may pass without asking the engine, while none departs


@dataclass(frozen=True, eq=False)
class Limits(Generic[Novelty]):
    """What is learned from the cases. Machines that have the same cases share it."""

    novelty: Novelty
    silence: SensorSilence


@dataclass(eq=False)
class Look:
    """A window, whose features are computed only if they are needed."""

    window: Window
    extract: Callable[[Window], Query]

    @cached_property
    def query(self) -> Query:
        return self.extract(self.window)


class View(Protocol):
    plan: WindowPlan
    silence: SensorSilence

    def learn(self, examples: Examples) -> None:
        """Set the limits of healthy running."""

    def query(self, window: Window) -> Query: ...

    def departure(self, look: Look, run_in: RunIn) -> Departure: ...

    def to_keep(self, window: Window) -> np.ndarray:
        """The rows to store for trends."""
