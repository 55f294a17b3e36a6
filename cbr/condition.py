"""A machine's condition: its velocity zone, and what has risen since it was healthy."""

import math
from dataclasses import dataclass, field
from typing import Literal

from cbr.features.place import SLIGHT_VELOCITY, Place

Zone = Literal["ok", "alarm", "trip"]
RISES_SHOWN = 3


@dataclass(frozen=True)
class Rise:
    """A level that stands clearly above all of a point's healthy readings, and their median."""

    feature: str
    now: float
    healthy: float
    unit: str
    point: str | None = None  # in an inspection

    @property
    def decibels(self) -> float:
        if self.unit == "dB":
            return self.now - self.healthy
        slight = SLIGHT_VELOCITY * (self.unit == "mm/s")
        return 20 * math.log10((self.now + slight) / (self.healthy + slight))

    def __str__(self) -> str:
        what = f"{self.feature} is up"
        where = f" at {self.point}" if self.point else ""
        if self.unit == "dB":
            return f"{what} {self.decibels:.0f} dB{where}"
        return f"{what} from {self.healthy:.3g} to {self.now:.3g} {self.unit}{where}"


@dataclass(frozen=True)
class Condition:
    """Velocity and limits are RMS over 10–1000 Hz, in mm/s."""

    velocity_rms: float | None = None
    alarm: float | None = None
    trip: float | None = None
    zone: Zone | None = None
    healthy_readings: int = 0
    other_speed: bool = False  # none of the healthy readings was taken near this speed
    rises: list[Rise] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    iso_zone: str | None = None  # A to D
    limits_from: str | None = None  # in words, unless they were registered
    point: str | None = None  # with `direction`, where the level is worst
    direction: str | None = None
    places: list[Place] = field(default_factory=list)

    def sentences(self) -> list[str]:
        """In plain words, for the terminal and the web app."""
        found = []
        if self.velocity_rms is not None:
            place = Place(self.point, self.direction).name if len(self.places) > 1 else ""
            level = f"{self.velocity_rms:.3g} mm/s" + f" at {place}" * bool(place)
            found.append(f"Velocity RMS is {level}: zone {self.iso_zone}{self._against_limits()}.")
            found += [f"The limits are from {self.limits_from}."] * bool(self.limits_from)
        if count := self.healthy_readings:
            past = f"its {count} healthy readings" if count > 1 else "its healthy reading"
            past += " (taken at another speed)" * self.other_speed
            rises = "; ".join(map(str, self.rises[:RISES_SHOWN]))
            found.append(f"Since {past}: {rises or 'no level has risen clearly'}.")
        return found + self.hints

    def _against_limits(self) -> str:
        if self.zone in ("ok", None):
            return f", below the alarm limit of {self.alarm:g}"
        limit = self.trip if self.zone == "trip" else self.alarm
        return f", OVER THE {self.zone.upper()} LIMIT of {limit:g}"


def zone_of(velocity: float | None, alarm: float | None, trip: float | None) -> Zone | None:
    if velocity is None or not (alarm or trip):
        return None
    if trip and velocity >= trip:
        return "trip"
    return "alarm" if alarm and velocity >= alarm else "ok"
