"""Which diagnoses mean that nothing is wrong."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from casebase.model import spelling_key
from casebase.store.connection import Store
from casebase.store.documents import setting

SETTING = "healthy"
USUAL = ("normal", "healthy")


@dataclass(frozen=True)
class Healthy:
    """`diagnosis in healthy` holds whatever the letter case or spacing."""

    names: tuple[str, ...] = USUAL

    @classmethod
    def load(cls, store: Store, given: Iterable[str] | None = None) -> Self:
        """The names given with a command, else the base's setting, else the usual ones."""
        return cls(tuple(given or setting(store, SETTING, USUAL)))

    def __contains__(self, diagnosis: str) -> bool:
        return spelling_key(diagnosis) in map(spelling_key, self.names)

    def mask(self, diagnoses: list[str], labels: np.ndarray) -> np.ndarray:
        """Which cases are healthy, from a library's `diagnoses` and `labels`."""
        found: np.ndarray = np.array([name in self for name in diagnoses], bool)[labels]
        return found
