"""The size of the tones of stored cases and queries, and how far those have risen.

A rise depends on other cases, so these features are worked out from the library, never cached.
"""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from casebase.features import FeatureValues
from casebase.model import RECORDING
from cbr.features.extract import Query
from cbr.features.place import Place, Risen
from cbr.features.recording import catalogue
from cbr.features.recording.catalogue import LARGEST_TONE, OVERALL_RISE, TONE_RISE, VELOCITY_RMS
from cbr.features.recording.sizes import size_features
from cbr.features.table import FeatureTable, vector
from cbr.kinds.recording.baselines import DOUBLED, Baselines, rise_of
from cbr.library import Library

# What tells that a rotor has a fault at all, most telling first. The first that is known decides.
SIZES = (TONE_RISE, LARGEST_TONE, OVERALL_RISE, VELOCITY_RMS)
SHARES = tuple(catalogue.VELOCITY_SHARE.values())
NAMES = (*SIZES, *SHARES, *catalogue.AXIAL.values(), catalogue.COUPLING)
USUAL_ALARM = 4.5  # mm/s: the middle one of the standard's, for a machine that states none

_SIZED: WeakKeyDictionary[Library, Library] = WeakKeyDictionary()


def sized_query(query: Query) -> Query:
    return replace(query, features={RECORDING: FeatureValues(_sizes(query.places, query.risen))})


def sized(library: Library) -> Library:
    """The library with these features in the place of its recordings' own."""
    if library not in _SIZED:
        baselines, found = Baselines(library, library["healthy"]), {}
        for row in library.tables[RECORDING].rows.tolist():
            if values := _of_case(library, baselines, row):
                found[row] = vector(FeatureValues(values), NAMES)
        slots, stamps = np.full(len(library), -1), np.zeros(len(library), int)
        slots[list(found)] = np.arange(len(found))
        # A case must be placed anew whenever a baseline changes its values.
        stamps[list(found)] = [zlib.crc32(each.tobytes()) for each in found.values()]
        table = FeatureTable.of(NAMES, np.reshape([*found.values()], (-1, len(NAMES))))
        changed = library.with_column("changed_in", stamps)
        _SIZED[library] = replace(changed, tables={RECORDING: replace(table, slots=slots)})
    return _SIZED[library]


def in_decibels(key: str, values: np.ndarray, places: Sequence[Sequence[Place]]) -> np.ndarray:
    """A size on one scale for all machines: velocities as shares of each one's own alarm."""
    if catalogue.describe(key).unit == "dB":
        return values
    loudest = (max(own or [Place()], key=lambda each: each.velocity_rms or 0) for own in places)
    shares: np.ndarray = values / [each.alarm or USUAL_ALARM for each in loudest]
    return 20 * np.log10(shares + 1e-3)


def sizes_of(library: Library, rows: np.ndarray, key: str) -> np.ndarray:
    values = sized(library).tables[RECORDING].matrix(rows, [key])[:, 0]
    return in_decibels(key, values, library["places"][rows].tolist())


def _of_case(library: Library, baselines: Baselines, row: int) -> dict[str, float]:
    places, machine, date = (library[name][row] for name in ("places", "machine", "date"))
    # A textbook pattern without a unit has no particular size.
    if not places or (library["simulated"][row] and not places[0].unit):
        return {}
    past = baselines.of(machine, date, places, besides=row)
    if library["healthy"][row] and all(each.other_speed for each in past):
        past = baselines.of(machine, date, places)  # a first baseline has not risen from itself
    return _sizes(places, rise_of(past, places))


def _sizes(places: Sequence[Place], risen: Risen) -> dict[str, float]:
    # Until a tone has clearly risen, what it gained is only scatter.
    added = risen.added if (risen.tone or 0) >= DOUBLED / 2 else {}
    rises = {TONE_RISE: risen.tone, OVERALL_RISE: risen.overall}
    found = size_features([each for each in places if each.vibrates], added)
    return found | {key: rise for key, rise in rises.items() if rise is not None}
