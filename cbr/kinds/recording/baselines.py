"""Each point's latest healthy readings, and how far its tones have risen since."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median

import numpy as np

from casebase.model import name_key
from cbr.features.place import SLIGHT_VELOCITY, Place, Risen, worst_of
from cbr.features.recording import catalogue
from cbr.library import Library

READINGS = 5
DOUBLED = 6.0  # dB; the customary sign of a real change
SAME_SPEED = 0.1
SLIGHT_SHARE = 0.2  # of the healthy level; as SLIGHT_VELOCITY, for a rough machine


@dataclass(frozen=True, eq=False)
class Baseline:
    """A point now and when it was healthy, each on the worst of the directions that both have."""

    now: Place
    past: list[Place]
    rows: list[int]
    keys: list[tuple[str, str]]  # of those directions
    other_speed: bool  # none of them was taken near this speed

    @cached_property
    def tones(self) -> dict[str, tuple[float, float]]:
        """Each one now and when healthy. Without a unit, the noise shows a change of gain."""
        now = self.now
        past = [each for each in self.past if each.tones and each.tone_unit == now.tone_unit]
        if self.other_speed or not past:
            return {}
        gain = 1.0 if now.unit else max((now.noise or 0) / median(p.noise or 1 for p in past), 1)
        return {
            name: (level / gain, median(each.all_tones.get(name, 0) for each in past))
            for name, level in now.all_tones.items()
        }

    def tone_rises(self) -> dict[str, float]:
        """In dB, by the tone's name."""
        slight = SLIGHT_SHARE * math.hypot(*(healthy for _, healthy in self.tones.values()))
        if self.now.tone_unit == "mm/s":
            slight = max(slight, SLIGHT_VELOCITY)
        return {name: _rise(*levels, slight) for name, levels in self.tones.items() if slight}

    def velocity_rise(self) -> float | None:
        past = [each.velocity_rms for each in self.past if each.velocity_rms is not None]
        if self.other_speed or self.now.velocity_rms is None or not past:
            return None
        return _rise(self.now.velocity_rms, median(past), SLIGHT_VELOCITY)


class Baselines:
    """The healthy cases in the mask `healthy`, by machine and place."""

    def __init__(self, library: Library, healthy: np.ndarray) -> None:
        self._readings: defaultdict[tuple[str, ...], list[tuple[str, int, Place]]] = defaultdict(
            list
        )
        known = healthy & library.trusted & library["machine"].astype(bool)
        rows = np.flatnonzero(known & library["places"].astype(bool))
        for date, row in sorted((library["date"][row] or "", int(row)) for row in rows):
            for place in library["places"][row]:
                key = name_key(library["machine"][row]), *place.key
                self._readings[key].append((date[:10], row, place))

    def of(
        self, machine: str | None, date: str | None, places: Sequence[Place], besides: int = -1
    ) -> list[Baseline]:
        """For each point that has healthy readings up to that day, leaving one row out."""
        points = defaultdict(list)
        for place in places if machine else ():
            if past := self._latest(machine, (date or "9999")[:10], place, besides):
                points[name_key(place.point), place.quantity].append((place, *past))
        return list(map(_of_point, points.values()))

    def _latest(
        self, machine: str | None, until: str, now: Place, besides: int
    ) -> tuple[list[tuple[int, Place]], bool] | None:
        """Near the same speed if there are any, since levels go with speed."""
        earlier = [
            (row, then)
            for day, row, then in self._readings.get((name_key(machine), *now.key), ())
            if day <= until and row != besides and len({then.quantity, now.quantity} - {None}) < 2
        ]
        alike = [
            (row, then)
            for row, then in earlier
            if not (now.rpm and then.rpm) or abs(then.rpm / now.rpm - 1) <= SAME_SPEED
        ]
        return ((alike or earlier)[-READINGS:], not alike) if earlier else None


def rise_of(baselines: Sequence[Baseline], places: Sequence[Place]) -> Risen:
    """Unknown if little has risen but the loudest place has no baseline: its size must tell."""
    own = [each for each in baselines if each.now.vibrates]
    loudest = max(places, key=lambda each: each.velocity_rms or 0)
    rises = [rise for each in own for k, rise in each.tone_rises().items() if k in catalogue.TONES]
    overall = [rise for each in own if (rise := each.velocity_rise()) is not None]
    covered = any(loudest.key in each.keys for each in own)
    if not covered and max(rises or overall, default=0) < DOUBLED:
        return Risen()
    gains = [
        {name: math.sqrt(max(now**2 - then**2, 0)) for name, (now, then) in each.tones.items()}
        for each in own
        if each.tones
    ]
    return Risen(
        max([0.0, *rises]) if rises else None,
        max([0.0, *overall]) if overall else None,
        {name: max(each[name] for each in gains) for name in catalogue.TONES if gains},
    )


def _of_point(directions: list[tuple[Place, list[tuple[int, Place]], bool]]) -> Baseline:
    """Load and temperature shift vibration between directions; the worst one is steadier."""
    directions = [each for each in directions if not each[2]] or directions
    places = [now for now, _, _ in directions]
    loudest = max(places, key=lambda each: each.velocity_rms or each.rms or 0)
    visits = zip(*(reversed(past) for _, past, _ in directions), strict=False)
    return Baseline(
        replace(worst_of(places), direction=loudest.direction),
        [worst_of([then for _, then in visit]) for visit in visits],
        sorted({row for _, past, _ in directions for row, _ in past}),
        [each.key for each in places],
        directions[0][2],
    )


def _rise(now: float, healthy: float, slight: float) -> float:
    return 20 * math.log10((now + slight) / (healthy + slight))
