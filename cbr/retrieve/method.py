"""What every retrieval method offers the engine."""

from typing import Protocol

import numpy as np

from casebase.features import Learned
from cbr.features.extract import Query
from cbr.library import Library
from cbr.reuse.vote import Retrieval


class Retriever(Protocol):
    """Immutable, so that threads may share it."""

    def retrieve(
        self, query: Query, allowed: np.ndarray, k: int | None = None, explain: bool = True
    ) -> Retrieval:
        """Search the cases in the mask `allowed`. Without `k`, the method's own number vote."""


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
