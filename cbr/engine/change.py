"""What has changed on a machine since its previous visit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import get_args

from casebase.model import Finding, diagnosis_key, name_key
from cbr.answer import Stage
from cbr.engine.past import Past, Record, if_usable
from cbr.engine.route_visits import Route, Visit
from cbr.features.place import Place
from cbr.plant.register import Machine
from cbr.plant.zones import limits_at


@dataclass(frozen=True)
class Change:
    """`before`, `now` and `zones` are the worst of the places that were read both times."""

    since: str | None = None
    before: float | None = None
    now: float | None = None
    zones: tuple[str, str] | None = None
    new: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    stages: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        if self.since is None:
            return "first visit"
        parts = [f"{self.before:.1f} → {self.now:.1f} mm/s"] if self.before is not None else []
        if self.zones and len(set(self.zones)) > 1:
            parts.append("zone {} → {}".format(*self.zones))
        parts += [f"{k}: {', '.join(v)}" for k, v in (("new", self.new), ("gone", self.gone)) if v]
        return "; ".join(parts + self.stages) or "no levels to compare"


def records_until(past: Past, route: Route, visit: Visit) -> list[Record]:
    """The machine's records up to this visit's day, with those of the route, kept or not."""
    name = visit.evidence.machine
    own = [
        _record(each)
        for each in route.visits
        if each.answer and name_key(each.evidence.machine) == name_key(name)
    ]
    if not name:
        return [_record(visit)]
    return [each for each in past.of(name, own) if each.date[:10] <= _record(visit).date[:10]]


def _record(visit: Visit) -> Record:
    answer = visit.answer
    found = (
        tuple(Finding(f.diagnosis, f.stage, point=f.point) for f in answer.findings)
        if answer
        else ()
    )
    places = if_usable(visit.places, [each.rule for each in answer.doubts]) if answer else ()
    date = visit.evidence.date or datetime.now(UTC).isoformat()[:19]
    return Record(date, visit.evidence, found, lambda: places, query_id=visit.query_id)


def change_of(route: Route, visit: Visit, machine: Machine, records: Sequence[Record]) -> Change:
    """Against all that was measured on the last earlier day. Both zones are by today's limits."""
    current = _record(visit)
    days = sorted({each.date[:10] for each in records if each.date[:10] < current.date[:10]})
    if not days:
        return Change()
    earlier = [each for each in records if each.date[:10] == days[-1]]
    was = [p for each in earlier for p in each.places if p.velocity_rms is not None]
    now = [each for each in current.places if each.velocity_rms is not None]
    pairs = [(old, new) for new in now for old in was if old.key == new.key]
    if not pairs and was and now and not all(any(p.direction for p in one) for one in (was, now)):
        pairs = [(old, new) for new in now for old in was if _same_point(old, new)]
    levels: list[float | None] = [None, None]
    zones = None
    if pairs:
        sides = list(zip(*pairs, strict=True))
        levels = [max(each, key=partial(_share, machine)).velocity_rms for each in sides]
        zones = _zone(machine, sides[0]), _zone(machine, sides[1])
    then = [f for each in earlier if each.case_id or each.evidence.signals for f in each.findings]
    # What was not judged, or was only guessed from overall levels, is neither new nor gone.
    if not (then and current.findings) or visit.only_levels:
        return Change(days[-1], levels[0], levels[1], zones)
    old, new = (
        {diagnosis_key(f.diagnosis): f for f in found if f.diagnosis not in route.healthy}
        for found in (then, current.findings)
    )
    read = {name_key(each.point) for each in current.places} | {""}
    return Change(
        *(days[-1], levels[0], levels[1], zones),
        new=[new[key].diagnosis for key in new if key not in old],
        gone=[
            f.diagnosis for key, f in old.items() if key not in new and name_key(f.point) in read
        ],
        stages=[
            f"{each.diagnosis}: {old[key].severity} → {each.severity}"
            for key, each in new.items()
            if key in old and len({old[key].severity, each.severity} & set(get_args(Stage))) == 2
        ],
    )


def _same_point(one: Place, other: Place) -> bool:
    return name_key(one.point) == name_key(other.point)


def _share(machine: Machine, place: Place) -> float:
    return (place.velocity_rms or 0) / limits_at(machine, place.point).boundaries[1]


def _zone(machine: Machine, places: Sequence[Place]) -> str:
    return max(limits_at(machine, p.point).iso_zone(p.velocity_rms or 0) for p in places)
