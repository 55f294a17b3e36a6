"""Which channel of one recording pairs with which of another."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

import numpy as np

from casebase.features import Sensors
from casebase.model import (
    DIRECTIONS,
    Evidence,
    Observation,
    Recording,
    Spectrum,
    name_key,
    spelling_key,
)
from cbr.features.recording.velocity import ACCELERATION, TO_ACCELERATION

PLACE = "@"  # begins the name of a channel that is a point and direction of an inspection
OWN_POSITIONS = 24  # each is a hundred features
_COLUMNS = {Recording: "samples", Spectrum: "amplitudes"}

Signal = TypeVar("Signal", bound=Recording | Spectrum)


class ChannelOrder:
    """The position that each channel name has in a base: where it was first seen.

    Features are named by position, so named channels are moved there before they are measured.
    """

    def __init__(self, seen: Iterable[tuple[str, ...]] = ()) -> None:
        self._positions: dict[str, int] = {}
        for names in seen:
            self.positions(names)

    def positions(self, names: tuple[str, ...]) -> list[int]:
        keys = [spelling_key(name) for name in names]
        taken = {self._positions[key] for key in keys if key in self._positions}
        # Inspections skip points, so a place shares its position with no other while there is room.
        if any(key.startswith(PLACE) for key in keys):
            taken |= {
                at
                for key, at in self._positions.items()
                if key.startswith(PLACE) and at < OWN_POSITIONS
            }
        free = (position for position in count() if position not in taken)
        for key in keys:
            if key not in self._positions:
                self._positions[key] = next(free)
        found = [self._positions[key] for key in keys]
        # Names from unrelated sensor sets can claim one position; the later ones move aside.
        return [next(free) if p in found[:at] else p for at, p in enumerate(found)]


def is_inspection(evidence: Evidence) -> bool:
    return len(signals := evidence.signals) > 1 or any(each.direction for each in signals)


def is_placed(sensors: Sensors) -> bool:
    return any(name.startswith(PLACE) for name in sensors.channel_names)


def place_names(evidence: Evidence) -> dict[str, list[Observation]]:
    """An inspection's signals by their channel name, in an order that is not that of its rows."""
    order, names = (None, *DIRECTIONS), dict[str, list[Observation]]()
    places = [(name_key(each.point or evidence.point), each) for each in evidence.signals]
    places.sort(key=lambda pair: (pair[0], order.index(pair[1].direction)))
    for point, each in places:
        # Several files of one kind that say the same place may be of different sensors.
        name, again = f"{PLACE}{point}/{each.direction or ''}", 1
        while any(each.kind == other.kind for other in names.get(f"{name}/{again}", ())):
            again += 1
        names.setdefault(f"{name}/{again}", []).append(each)
    return names


def channel_names(evidence: Evidence) -> tuple[str, ...]:
    if is_inspection(evidence):
        return tuple(place_names(evidence))
    return next((each.content.channel_names for each in evidence.signals), ())


def arranged(signal: Signal, positions: list[int]) -> Signal:
    """With each channel at its position, and dead channels in the gaps."""
    if positions == list(range(len(positions))):
        return signal
    name = _COLUMNS[type(signal)]
    columns = np.full((len(getattr(signal, name)), max(positions) + 1), np.nan, np.float32)
    columns[:, positions] = getattr(signal, name)
    changed: dict[str, Any] = {name: columns}
    return replace(signal, **changed)


def sensors_of(signal: Recording | Spectrum) -> Sensors:
    names = tuple(spelling_key(name) for name in signal.channel_names)
    return Sensors(
        signal.quantity, getattr(signal, _COLUMNS[type(signal)]).shape[1], names, signal.unit
    )


def same_quantity(first: Sensors, second: Sensors) -> bool:
    """For the samples as they are: acceleration and velocity are both vibration, yet differ."""
    stated = ((first.quantity, second.quantity), (first.unit, second.unit))
    return all(not ours or not theirs or ours == theirs for ours, theirs in stated)


def same_features(first: Sensors, second: Sensors) -> bool:
    """The features of any vibration are those of its acceleration."""
    ours, theirs = (
        each._replace(unit=ACCELERATION) if each.unit in TO_ACCELERATION else each
        for each in (first, second)
    )
    return same_quantity(ours, theirs)


def channels_pair_up(first: Sensors, second: Sensors) -> bool:
    if first.channel_names and second.channel_names:
        return not set(first.channel_names).isdisjoint(second.channel_names)
    return first.channel_count == second.channel_count
