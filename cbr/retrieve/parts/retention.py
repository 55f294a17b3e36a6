"""The pruning rules, as the retention of a pipeline."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from casebase.features import Learned
from cbr.retrieve.reduction import rules


@dataclass(frozen=True)
class Pruned:
    """Searches only the cases that a reduction rule keeps.

    Parameters
    ----------
    rule
        Its name in `cbr.retain`.
    """

    rule: Literal["enn", "all_knn", "drop2", "drop3", "drop4", "ib3"] = "drop4"

    def keep(self, cases: np.ndarray, labels: np.ndarray, features: Learned) -> np.ndarray:
        nominal = np.flatnonzero(features["categorical"]).tolist()
        kept: np.ndarray = getattr(rules, self.rule)(cases, labels, nominal=nominal)
        return kept
