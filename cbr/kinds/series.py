"""Machine cycles and telemetry windows."""

from collections.abc import Sequence
from functools import lru_cache

from casebase.features import FeatureValues
from casebase.model import SERIES
from cbr.features.extract import Query
from cbr.features.series import sensor_of, series_features, series_of
from cbr.kinds.kind import NumberKind
from cbr.library import Library


class TimeSeries(NumberKind):
    name, hint = SERIES, "a series (--series)"

    def read(self, query: Query, channel_positions: Sequence[int]) -> Query:
        if not query.evidence.series:
            return query
        series = series_of(query.evidence)
        return self.given(query, FeatureValues(series_features(series)), series.warnings)

    def warnings(self, query: Query, library: Library) -> list[str]:
        given = _sensors(tuple(query.features[SERIES].values))
        stored = _sensors(library.tables[SERIES].names)
        return [
            f"Sensors left out because {reason}: {', '.join(sorted(sensors))}."
            for sensors, reason in (
                (stored - given, "the series lacks them"),
                (given - stored, "no stored case has them"),
            )
            if sensors
        ]


@lru_cache(maxsize=8)
def _sensors(features: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(sensor_of, features))
