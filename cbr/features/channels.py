"""Which channel of one recording pairs with which of another."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count

import numpy as np

from casebase.features import Sensors
from casebase.model import Recording, spelling_key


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
        free = (position for position in count() if position not in taken)
        for key in keys:
            if key not in self._positions:
                self._positions[key] = next(free)
        found = [self._positions[key] for key in keys]
        # Names from unrelated sensor sets can claim one position; the later ones move aside.
        return [next(free) if p in found[:at] else p for at, p in enumerate(found)]


def arranged(recording: Recording, positions: list[int]) -> Recording:
    """With each channel at its position, and dead channels in the gaps."""
    if positions == list(range(len(positions))):
        return recording
    samples = np.full((len(recording.samples), max(positions) + 1), np.nan, np.float32)
    samples[:, positions] = recording.samples
    return replace(recording, samples=samples)


def sensors_of(recording: Recording) -> Sensors:
    names = tuple(spelling_key(name) for name in recording.channel_names)
    return Sensors(recording.quantity, recording.samples.shape[1], names, recording.unit)


def same_quantity(first: Sensors, second: Sensors) -> bool:
    """Acceleration and velocity are both vibration, so their units must agree too."""
    stated = ((first.quantity, second.quantity), (first.unit, second.unit))
    return all(not ours or not theirs or ours == theirs for ours, theirs in stated)


def channels_pair_up(first: Sensors, second: Sensors) -> bool:
    if first.channel_names and second.channel_names:
        return not set(first.channel_names).isdisjoint(second.channel_names)
    return first.channel_count == second.channel_count
