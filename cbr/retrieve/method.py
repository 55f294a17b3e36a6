"""What every retrieval method offers the engine."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from casebase.store.snapshots import Learned
from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.library import Library
from cbr.reuse.calibration import Calibration


@dataclass(frozen=True)
class Retrieval:
    """The cases that vote, as rows of the library. The engine sorts them and scales the votes."""

    rows: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    similarities: np.ndarray = field(default_factory=lambda: np.zeros(0))
    votes: np.ndarray = field(default_factory=lambda: np.zeros(0))
    why: Sequence[list[Reason]] = ()  # per row; may be left empty unless asked to explain
    unknown: bool = False  # unlike anything in the library
    doubtful: bool = False  # validation does not cover this query, so it is no `match`
    new_machine: bool = False  # by its signal; then only validation across machines covers it
    calibration: Calibration | None = None  # if this query needs another than the method's own
    verdict: str | None = None
    warnings: Sequence[str] = ()


class Retriever(Protocol):
    """Immutable, so that threads may share it."""

    def retrieve(
        self, query: Query, allowed: np.ndarray, k: int | None = None, explain: bool = True
    ) -> Retrieval:
        """Search the cases in the mask `allowed`. Without `k`, the method's own number vote."""


@runtime_checkable
class Updatable(Protocol):
    """A retriever that can take in a few changes for less than binding anew costs."""

    def updated(self, library: Library) -> Retriever: ...


class Method(Protocol):
    """A way to retrieve cases: a frozen dataclass, whose `repr` names its learned state."""

    @property
    def name(self) -> str: ...

    def learn(self, library: Library) -> Learned:
        """The slow part. The base keeps the result until its cases have changed enough.

        Unless the result holds a "calibration", the engine cross-validates to get one.
        """

    def bind(self, learned: Learned, library: Library) -> Retriever:
        """Pass today's cases through what was learned. Some may be new, changed or gone."""
