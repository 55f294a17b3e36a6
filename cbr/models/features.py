"""The engine's features as a model's inputs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from casebase.errors import InputError
from casebase.features import Sensors
from casebase.model import MEASUREMENTS, RECORDING
from cbr.evaluate.matrix import FeatureMatrix
from cbr.features.channels import channels_pair_up, same_quantity
from cbr.features.extract import FEATURE_VERSION, Query
from cbr.library import Library


@dataclass(frozen=True)
class FeatureRow:
    matrix: FeatureMatrix
    sensors: list[Sensors]  # of the recordings that were trained on
    fewest: float  # with fewer known inputs than this, the medians would do the judging
    version: int = FEATURE_VERSION

    @classmethod
    def fit(cls, library: Library) -> Self:
        matrix, table = FeatureMatrix.fit(library), library.tables[RECORDING]
        known = _known(matrix, matrix.transform(library))
        used = np.unique(table.sensors_at[table.slots[table.rows]])
        return cls(matrix, [table.sensors[at] for at in used], max(np.quantile(known, 0.05) / 2, 1))

    def read(self, query: Query) -> np.ndarray:
        if self.version != FEATURE_VERSION and self.matrix.numbers.keys() - {MEASUREMENTS}:
            raise InputError("it was trained on another release's features; rank the models again")
        if (asked := query.features.get(RECORDING)) and not any(
            same_quantity(asked.sensors, each) and channels_pair_up(asked.sensors, each)
            for each in self.sensors
        ):
            others = {kind: each for kind, each in query.features.items() if kind != RECORDING}
            query = replace(query, features=others)
        row = self.matrix.transform_query(query)
        if _known(self.matrix, row)[0] < self.fewest:
            raise InputError("the query has too little of the evidence that it was trained on")
        return row


def _known(matrix: FeatureMatrix, rows: np.ndarray) -> np.ndarray:
    """Per row: its numbers, and one more if it has any known category, code or word."""
    numbers, flags = np.split(rows, [len(matrix.medians)], axis=1)
    return np.isfinite(numbers).sum(axis=1) + flags.any(axis=1)
