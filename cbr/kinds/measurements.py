"""The user's own numbers and categories."""

from collections.abc import Sequence

import numpy as np

from casebase.features import FeatureValues
from casebase.model import MEASUREMENTS
from cbr.features.extract import Query
from cbr.features.feature import Feature, Role
from cbr.kinds.kind import NumberKind
from cbr.similarity.local import Measure
from cbr.similarity.numbers import NumberMeasure


class Measurements(NumberKind):
    name, hint = MEASUREMENTS, "measurements (--set NAME=VALUE)"

    @property
    def measures(self) -> Sequence[Measure]:
        # Amounts often tell a fault by their proportions, whatever their size.
        return [NumberMeasure(self.name, self.name, self.describe, ratios=True)]

    def read(self, query: Query, channel_positions: Sequence[int]) -> Query:
        """Always there, so that the cache can tell a case without features from one not done."""
        evidence = query.evidence
        values = evidence.measurements
        if evidence.rpm is not None and evidence.recording is None:
            values = {**values, "rpm": evidence.rpm}
        return self.given(query, FeatureValues(values))

    def describe(self, key: str) -> Feature:
        return Feature(key, key, role=Role.MEASUREMENT)

    def title(self, key: str) -> str:
        return key

    def usual_weights(self, weights: np.ndarray) -> np.ndarray:
        return weights
