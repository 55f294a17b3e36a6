"""Telling the user which of a query's evidence the stored cases cannot be compared with."""

from functools import lru_cache

from casebase.errors import InputError
from casebase.model import RECORDING, SERIES
from cbr.features.channels import same_quantity
from cbr.features.extract import Query
from cbr.features.series import sensor_of
from cbr.library import Library


def unusable_evidence(query: Query, library: Library) -> list[str]:
    warnings = []
    for kind in query.kinds:
        if kind not in library.kinds:
            warnings.append(f"No stored case has this kind of evidence: {kind}.")
        elif kind == SERIES:
            warnings += _unshared_sensors(query, library)
        elif kind == RECORDING:
            warnings += _unpaired_recording(query, library)
    return warnings


def _unshared_sensors(query: Query, library: Library) -> list[str]:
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


def _unpaired_recording(query: Query, library: Library) -> list[str]:
    asked = query.features[RECORDING].sensors
    if library.comparable_recordings(asked).any():
        return []
    stored = [each for each in library.tables[RECORDING].sensors if same_quantity(asked, each)]
    if not stored:
        stated = " in ".join(filter(None, [asked.quantity, asked.unit]))
        return [f"The recording is {stated}, and no stored one is: they are not compared."]
    has = ", ".join(stored[0].channel_names) or f"{stored[0].channel_count}, unnamed"
    problem = (
        f"The recording's {asked.channel_count} channel(s) cannot be paired with the stored ones"
        f" ({has}). Select as many with `channel`, or give both sides `channel_names`."
    )
    if query.kinds == [RECORDING]:
        raise InputError(problem)
    return [problem]
