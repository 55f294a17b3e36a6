"""Where each finding is, how far it has come, and how soon to act."""

import math
from dataclasses import replace
from statistics import median

from cbr.answer import FoundFault, Stage, Urgency
from cbr.features.place import Place, worst_of
from cbr.features.recording.catalogue import NOTICEABLE, has_clear_line
from cbr.kinds.recording.baselines import Baseline
from cbr.plant.baseline import baseline_at
from cbr.plant.condition import Standing
from cbr.plant.zones import limits_at

Grade = tuple[Stage | None, Urgency | None]

# ISO 20816-3: a machine may run on in A and B, until a good moment in C, and takes harm in D.
BY_ZONE: dict[str | None, Grade] = {
    "A": ("early", "watch"),
    "B": ("early", "watch"),
    "C": ("developed", "plan"),
    "D": ("advanced", "now"),
}
UNKNOWN: Grade = None, None
URGENCIES = ("now", "soon", "plan", None, "watch")
GROWN = 12.0  # dB: four times the healthy level


def graded(findings: list[FoundFault], standing: Standing) -> list[FoundFault]:
    """The most urgent first."""
    found = [_graded(each, standing, len(findings) == 1) for each in findings]
    return sorted(found, key=lambda each: URGENCIES.index(each.urgency))


def _graded(finding: FoundFault, standing: Standing, alone: bool) -> FoundFault:
    places = standing.query.places
    if finding.shows_in == "bearing line":
        stage, urgency = _of_bearing(finding, standing)
    elif finding.shows_in == "tones":
        place = max(places, key=lambda each: _excess(each, standing))
        finding = replace(finding, point=place.point)
        stage, urgency = _of_tones(place, standing)
    else:  # its sign is not known, so only a level that nothing else explains can tell
        zone = standing.condition.iso_zone if standing.condition and alone else None
        stage, urgency = BY_ZONE[zone] if zone in ("C", "D") else UNKNOWN
    several = len({each.key[0] for each in places}) > 1
    return replace(finding, stage=stage, urgency=urgency, point=finding.point if several else None)


def _excess(place: Place, standing: Standing) -> float:
    """What its tones have gained since the point was healthy, or else their size."""
    baseline = baseline_at(standing.baselines, place.point) if standing.query.risen.added else None
    past = [each for each in baseline.past if each.tones] if baseline else []
    return _tones(place) - (median(map(_tones, past)) if past else 0)


def _tones(place: Place) -> float:
    return math.hypot(*place.all_tones.values()) if place.tones else place.velocity_rms or 0


def _of_tones(place: Place, standing: Standing) -> Grade:
    rise = standing.query.risen.decibels
    grade = UNKNOWN if rise is None else BY_ZONE["B"]
    if place.velocity_rms is not None:
        grade = BY_ZONE[limits_at(standing.machine, place.point).iso_zone(place.velocity_rms)]
    return BY_ZONE["C"] if grade == BY_ZONE["B"] and (rise or 0) >= GROWN else grade


def _of_bearing(finding: FoundFault, standing: Standing) -> Grade:
    """Damage first shows in the envelope alone, and at last in the spectrum and the level."""
    query = standing.query
    line = next((each for each in query.lines if each.point == finding.point), None)
    if line is None or line.height <= NOTICEABLE:
        return UNKNOWN
    if not has_clear_line(line.features):
        return "early", "watch"
    own = [each for each in query.places if line.point in (None, each.point)]
    zone = limits_at(standing.machine, line.point).iso_zone(max(map(_between_tones, own)))
    if zone == "D":
        return "advanced", "now"
    if (
        zone == "C"
        or line.among_tones
        or _has_grown(worst_of(own), baseline_at(standing.baselines, line.point))
    ):
        return "advanced", "soon"
    return "developed", "plan"


def _between_tones(place: Place) -> float:
    """The velocity that the rotor's tones leave unexplained."""
    if place.tone_unit != "mm/s" or place.velocity_rms is None:
        return 0
    return math.sqrt(max(place.velocity_rms**2 - _tones(place) ** 2, 0))


def _has_grown(now: Place, baseline: Baseline | None) -> bool:
    past = [p.noise for p in baseline.past if p.noise and p.unit == now.unit] if baseline else []
    return bool(past and now.noise and 20 * math.log10(now.noise / median(past)) >= GROWN)
