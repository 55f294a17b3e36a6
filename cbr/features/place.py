"""What was measured at one point of a machine, in one direction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any

import orjson

from casebase.model import name_key

SLIGHT_VELOCITY = 0.4  # mm/s; added to both sides of a rise, so that a tiny tone cannot lead
_NAMES = ("point", "direction", "quantity", "unit", "tone_unit")


@dataclass(frozen=True)
class Place:
    """The levels at one point and direction, on its worst channel. What is unknown is None.

    Attributes
    ----------
    point, direction
        Where, if that was said.
    quantity, rms, unit
        What was recorded, and its overall level in its own unit.
    velocity_rms
        In mm/s, over 10–1000 Hz.
    rpm
        The shaft speed at which it was read.
    tones, tone_unit
        The RMS of 1×, 2× and each forcing frequency: in mm/s if it can be had.
    minor_tones, noise
        The same of the other tones that a rotor's faults raise, and the RMS between all tones.
    fault_lines
        Each bearing part's line in the envelope, in dB above the noise.
    side, alarm
        From the register: "driver" or "driven", and the limit in mm/s.
    """

    point: str | None = None
    direction: str | None = None
    quantity: str | None = None
    rms: float | None = None
    unit: str | None = None
    velocity_rms: float | None = None
    rpm: float | None = None
    tones: dict[str, float] = field(default_factory=dict)
    tone_unit: str | None = None
    fault_lines: dict[str, float] = field(default_factory=dict)
    minor_tones: dict[str, float] = field(default_factory=dict)
    noise: float | None = None
    side: str | None = None
    alarm: float | None = None

    @property
    def name(self) -> str:
        """Such as "DE horizontal"; empty if nothing was said."""
        return " ".join(filter(None, [self.point, self.direction]))

    @property
    def key(self) -> tuple[str, str]:
        return name_key(self.point), self.direction or ""

    @property
    def vibrates(self) -> bool:
        return self.quantity in (None, "vibration")

    @property
    def all_tones(self) -> dict[str, float]:
        return self.tones | self.minor_tones


@dataclass(frozen=True)
class Risen:
    """Since the machine was healthy, in dB: the tone that rose most, and the overall velocity.

    `added` is what each tone has gained, in its own unit. `impacts` says that a sign of knocking or
    rushing has risen clearly, and `nothing` that no level has.
    """

    tone: float | None = None
    overall: float | None = None
    added: dict[str, float] = field(default_factory=dict)
    impacts: bool = False
    nothing: bool = False

    @property
    def decibels(self) -> float | None:
        return self.overall if self.tone is None else self.tone


def worst_of(places: Sequence[Place]) -> Place:
    """Each level at its highest. Names, units and the speed are the first that is known."""
    worst: dict[str, Any] = {}
    for name in (each.name for each in fields(Place)) if len(places) > 1 else ():
        known = [value for each in places if (value := getattr(each, name)) is not None]
        if known and isinstance(known[0], dict):
            keys = dict.fromkeys(key for levels in known for key in levels)
            worst[name] = {key: max(levels.get(key, 0) for levels in known) for key in keys}
        elif known:
            worst[name] = max(known) if name in ("rms", "velocity_rms", "noise") else known[0]
    return replace(places[0], **worst)


def by_place(places: Iterable[Place]) -> tuple[Place, ...]:
    """One for each place, from its waveform, spectra and overall level."""
    groups: dict[tuple[object, ...], list[Place]] = {}
    for each in places:
        groups.setdefault((each.key, each.vibrates), []).append(each)
    return tuple(map(worst_of, groups.values()))


def flattened(places: Iterable[Place]) -> dict[str, float]:
    """As named numbers, which a base can cache."""
    flat = {}
    for place in places:
        names = [getattr(place, name) for name in _NAMES]
        for name, value in vars(place).items():
            for key, number in value.items() if isinstance(value, dict) else [(None, value)]:
                if isinstance(number, int | float):
                    flat[orjson.dumps([*names, name, key]).decode()] = number
    return flat


def unflattened(names: Sequence[str], values: Sequence[float]) -> tuple[Place, ...]:
    levels: dict[tuple[Any, ...], dict[str, Any]] = {}
    for (place, name, key), value in zip(map(_parsed, names), values, strict=True):
        own = levels.setdefault(place, {})
        own[name] = value if key is None else own.get(name, {}) | {key: value}
    return tuple(Place(**dict(zip(_NAMES, k, strict=True)), **own) for k, own in levels.items())


@lru_cache(maxsize=2**14)
def _parsed(text: str) -> tuple[tuple[Any, ...], str, str | None]:
    *place, name, key = orjson.loads(text)
    return tuple(place), name, key
