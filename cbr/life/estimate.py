"""How long a running machine has left, by the best means that there is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from casebase.counting import counted
from cbr.features.place import SLIGHT_VELOCITY
from cbr.life.fleet import FEWEST_FAILURES, Fleet
from cbr.life.lives import FEWEST_READINGS, LOGARITHM, Gauge, Life
from cbr.life.projection import has_risen, rising_since, time_to
from cbr.life.survival import HIGH, LEVELS, LOW, MIDDLE
from cbr.remaining import PastLife, RemainingLife

HISTORIES_NAMED = 10
FARTHEST = 10  # times the stretch that a trend rests on
UNWORN, BEYOND = 0.15, 1.5  # of the wear at a usual failure


def remaining_life(life: Life, fleets: Sequence[Fleet]) -> RemainingLife:
    count = len(life.ages)
    bare = RemainingLife(life.machine, life.unit, _short(life.length), life.last_read, count)
    if count < FEWEST_READINGS:
        read = f"It has {counted(count, 'reading')} since it was new or repaired"
        found = replace(bare, note=f"{read}, and {FEWEST_READINGS} are needed.")
    else:
        fleet = fleet_for(life, fleets)
        found = (fleet and _by_histories(bare, life, fleet)) or _by_trend(bare, life)
    over = next((each for each in life.gauges if each.levels[-1] >= each.trip), None)
    if over is None:
        return found
    note = f"Its velocity{_at(over)} is over {_limit(over, 'trip')} already. {found.note}"
    return replace(found, note=note.strip(), over_trip=True)


def fleet_for(life: Life, fleets: Sequence[Fleet]) -> Fleet | None:
    return next((each for each in fleets if each.takes(life)), None)


def _by_histories(bare: RemainingLife, life: Life, fleet: Fleet) -> RemainingLife | None:
    if (found := fleet.estimate(life)) is None:
        return None
    curve, alike = found
    histories = [
        PastLife(
            **(past := fleet.lives[each.life]),
            share=round(each.share, 3),
            ran_on=_short(past["lasted"] - each.age),
            number=each.life,
        )
        for each in alike[:HISTORIES_NAMED]
    ]
    failures = sum(fleet.lives[each.life].get("end") == "failed" for each in alike)
    note = f"From {counted(len(alike), 'similar life', 'similar lives')}"
    note += "." if failures == len(alike) else f", of which {failures:,} failed."
    worn = fleet.course(life)[1]
    if life.length > max(each["lasted"] for each in fleet.lives if "end" in each):
        note += " It has outlived all that ended, so they say little about it."
    elif worn[-1] - np.median(worn[: -(-len(worn) // 5)]) < UNWORN:
        note += " It shows little wear yet, so this says mostly how long such machines last."
    elif worn[-1] > max(BEYOND, fleet.worn.max()):
        note += " It is more worn than any of them ever was, and may have less."
    return replace(_with(bare, curve), basis="histories", histories=histories, note=note)


def _by_trend(bare: RemainingLife, life: Life) -> RemainingLife:
    ahead = [found for each in life.gauges if (found := _projected(bare, life, each))]
    if ahead:
        return min(ahead, key=lambda each: (each.limit != "trip", each.remaining))
    few = f"Fewer than {FEWEST_FAILURES} machines like it have run to failure"
    few += f" with {FEWEST_READINGS} readings or more"
    if risen := [each for each in life.gauges if has_risen(each.levels, SLIGHT_VELOCITY)]:
        now = f"Its velocity{_at(risen[0])} has risen to {risen[0].levels[-1]:.3g} mm/s"
        note = f"{now}, but in no trend that gives a date. Measure it again soon."
        return replace(bare, note=note, rising=["velocity"])
    if any(len(each.ages) >= FEWEST_READINGS for each in life.gauges):
        return replace(bare, note="Its velocity shows no clear rise, so no date is given.")
    if rising := [name.removeprefix(LOGARITHM) for name in life.names if _rises(life, name)]:
        rises = f"Rising: {', '.join(rising)}. That has no limit to project to."
        return replace(bare, note=f"{rises} {few}.", rising=rising)
    return replace(bare, note=f"Nothing that was read is rising. {few}.")


def _projected(bare: RemainingLife, life: Life, gauge: Gauge) -> RemainingLife | None:
    now = gauge.levels[-1]
    name, limit = ("trip", gauge.trip) if now >= gauge.alarm else ("alarm", gauge.alarm)
    found = replace(bare, basis="trend", limit=name, place=gauge.place or None)
    if now >= limit:
        return _with(found, 0 * LEVELS)
    if (first := rising_since(gauge.ages, gauge.levels, SLIGHT_VELOCITY)) is None:
        return None
    ages = gauge.ages[first:]
    curve = time_to(limit, ages, gauge.levels[first:])
    if curve[MIDDLE] > FARTHEST * (ages[-1] - ages[0]):
        return None
    note = (
        f"This is only its own trend{_at(gauge)}, carried on from {counted(len(ages), 'reading')}"
        f" to {_limit(gauge, name)}. It rests on no past life, and is no time to failure."
    )
    curve = (curve - (life.length - ages[-1])).clip(0)
    return replace(_with(found, curve), note=note, rising=["velocity"])


def _at(gauge: Gauge) -> str:
    return f" at {gauge.place}" * bool(gauge.place)


def _limit(gauge: Gauge, name: str) -> str:
    return f"the {'assumed ' * gauge.assumed}{name} limit of {getattr(gauge, name):g} mm/s"


def _rises(life: Life, name: str) -> bool:
    values = life.table([name])[:, 0]
    known = ~np.isnan(values)
    levels = np.exp(values[known]) if name.startswith(LOGARITHM) else values[known]
    return bool((levels > 0).all()) and rising_since(life.ages[known], levels) is not None


def _with(bare: RemainingLife, curve: np.ndarray) -> RemainingLife:
    short = list(map(_short, curve))
    return replace(bare, remaining=short[MIDDLE], low=short[LOW], high=short[HIGH], quantiles=short)


def _short(value: float) -> float:
    return float(f"{value:.6g}")
