"""The user's own numbers and categories."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from casebase.features import FeatureValues
from casebase.model import MEASUREMENTS, VELOCITY, Measurement, Observation, name_key
from cbr.features.extract import Query
from cbr.features.feature import Feature, Role
from cbr.features.place import Place, by_place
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
        measured = [each for each in evidence.observations if each.kind == MEASUREMENTS]
        values = _over_places(measured)
        if evidence.rpm is not None and not evidence.signals:
            values["rpm"] = evidence.rpm
        levels = by_place(
            Place(each.point or evidence.point, each.direction, velocity_rms=float(level))
            for each in measured
            if isinstance(level := each.content.get(VELOCITY), int | float)
        )
        return self.given(replace(query, places=levels) if levels else query, FeatureValues(values))

    def describe(self, key: str) -> Feature:
        return Feature(key, key, role=Role.MEASUREMENT)

    def title(self, key: str) -> str:
        return key

    def usual_weights(self, weights: np.ndarray) -> np.ndarray:
        return weights


def _over_places(measured: list[Observation]) -> dict[str, Measurement]:
    """Each at its highest: on the machine, at each point and in each direction."""
    if len(measured) == 1 and not (measured[0].point or measured[0].direction):
        return dict(measured[0].content)
    values: dict[str, Measurement] = {}
    for seen in measured:
        point = seen.point and f" at {name_key(seen.point).upper()}"
        for where in ("", *filter(None, (point, seen.direction and f", {seen.direction}"))):
            for name, value in seen.content.items():
                known = values.setdefault(name + where, value)
                if not isinstance(value, str) and not isinstance(known, str):
                    values[name + where] = max(known, value)
    return values
