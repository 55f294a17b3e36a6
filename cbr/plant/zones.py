"""The limits on velocity RMS that hold at a point, and the zones A to D of ISO 20816-3."""

from bisect import bisect_right
from dataclasses import dataclass

from cbr.plant.facts import FLEXIBLE, RIGID
from cbr.plant.machine import Machine

SMALLEST, LARGEST_MEDIUM = 15, 300  # kW
# A/B, B/C and C/D in mm/s, over 10-1000 Hz on the housing; by (large, foundation).
_BOUNDARIES = {
    (False, RIGID): (1.4, 2.8, 4.5),
    (False, FLEXIBLE): (2.3, 4.5, 7.1),
    (True, RIGID): (2.3, 4.5, 7.1),
    (True, FLEXIBLE): (3.5, 7.1, 11.0),
}


@dataclass(frozen=True)
class Limits:
    """In mm/s. Zone C begins at `alarm` and D at `trip`; no `source` means both are registered."""

    alarm: float | None
    trip: float | None
    boundaries: tuple[float, float, float]
    source: str | None
    origin: str = "registered"  # the source in a word or two

    def iso_zone(self, velocity: float) -> str:
        return "ABCD"[bisect_right(self.boundaries, velocity)]


def limits_at(machine: Machine | None, point: str | None) -> Limits:
    known = machine.at(point) if machine else {}
    power, alarm, trip = known.get("power"), known.get("alarm"), known.get("trip")
    foundation = machine.word_at(point, "foundation") if machine else None
    new, usual_alarm, usual_trip = _BOUNDARIES[(power or 0) > LARGEST_MEDIUM, foundation or RIGID]
    source: str | None = _standard(power, foundation)
    origin = "ISO 20816-3" if (power or 0) >= SMALLEST and foundation else "assumed"
    # A limit that is left open is the standard's, moved out of the way of the registered one.
    if alarm and trip:
        source, origin = None, "registered"
    elif alarm:
        trip = max(usual_trip, _rounded(alarm * usual_trip / usual_alarm))
        source = f"the register, with a trip based on {source}"
        origin = "alarm registered"
    elif trip:
        alarm = min(usual_alarm, _rounded(trip * usual_alarm / usual_trip))
        source = f"the register, with an alarm based on {source}"
        origin = "trip registered"
    alarm, trip = alarm or usual_alarm, trip or usual_trip
    return Limits(alarm, trip, (_rounded(new * alarm / usual_alarm), alarm, trip), source, origin)


def _standard(power: float | None, foundation: str | None) -> str:
    covered = power is not None and power >= SMALLEST
    size = f"{round(power or 0, 1):g} kW" if covered else "medium"
    text = f"ISO 20816-3 for a {size} machine on a {foundation or RIGID} foundation"
    notes = []
    if power and not covered:
        notes.append(f"the standard does not cover {power:.3g} kW, which is under {SMALLEST} kW")
    if absent := [name for name, v in (("power", power), ("foundation", foundation)) if not v]:
        notes.append(f"assumed: register its {' and '.join(absent)} to settle it")
    return f"{text} ({'; '.join(notes)})" if notes else text


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
