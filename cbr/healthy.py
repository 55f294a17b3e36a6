"""Which diagnoses mean that nothing is wrong."""

from dataclasses import dataclass

import numpy as np

from casebase.model import diagnosis_key

SETTING = "healthy"
USUAL = ("normal", "healthy")


@dataclass(frozen=True)
class Healthy:
    """`diagnosis in healthy` holds whatever the letter case or spacing."""

    names: tuple[str, ...] = USUAL

    def __contains__(self, diagnosis: object) -> bool:
        return diagnosis_key(str(diagnosis)) in map(diagnosis_key, self.names)

    def mask(self, diagnoses: list[str], labels: np.ndarray) -> np.ndarray:
        """Which cases are healthy, from a library's `diagnoses` and `labels`."""
        found: np.ndarray = np.array([name in self for name in diagnoses], bool)[labels]
        return found
