"""Two entries of the register as one: two machines, or two points of a machine."""

from dataclasses import dataclass, field, replace
from typing import Any

from casebase.machine_facts import group_of
from casebase.machine_names import MachineNames, point_key
from casebase.model import name_key
from cbr.plant.editing import TYPE, checked, repeats, shown
from cbr.plant.facts import Facts
from cbr.plant.machine import Machine, side_of
from cbr.plant.points import side_in_name


@dataclass(frozen=True)
class Disagreement:
    """`own` is the value of what is merged, and `other` that of what it is merged into."""

    point: str | None
    fact: str
    own: float | str | None
    other: float | str | None


@dataclass
class Joining:
    """Each fills the other's gaps. Where they disagree the `other` wins, unless `own_facts`."""

    own_facts: bool = False
    disagreements: list[Disagreement] = field(default_factory=list)

    def machines(self, own: Machine, other: Machine) -> Machine:
        types = [{TYPE: each.machine_type} if each.machine_type else {} for each in (own, other)]
        machine_type = self._facts(None, *types).get(TYPE)
        # What one states at all its points and the other for the whole machine is compared too.
        wholes = [shown(replace(each, machine_type=None), None) for each in (own, other)]
        stated = {fact for each in (own, other) for name in each.facts for fact in group_of(name)}
        facts = self._facts(None, *({k: v for k, v in w.items() if k in stated} for w in wholes))
        mine, points = (
            _without_repeats(each, whole, stated)
            for each, whole in zip((own, other), wholes, strict=True)
        )
        for name, its in mine.items():
            self._add(points, name, its)
        return checked(Machine(other.name, machine_type, facts, points))

    def points(self, machine: Machine, names: MachineNames) -> Machine:
        """With its points under their new names, in their places."""
        moved = {name: names.point(machine.name, name) for name in machine.points}
        points = {new: machine.points[old] for old, new in moved.items() if old == new}
        for old, new in moved.items():
            if old != new:
                # A side that only the old name showed must not get lost.
                side = None if side_of(machine, new) else side_in_name(old)
                self._add(points, new, ({"side": side} if side else {}) | dict(machine.points[old]))
        order = list(map(point_key, moved.values()))
        in_order = sorted(points.items(), key=lambda each: order.index(point_key(each[0])))
        return checked(replace(machine, points=dict(in_order)))

    def _add(self, points: dict[str, Facts], name: str, facts: Facts) -> None:
        name = next((each for each in points if point_key(each) == point_key(name)), name)
        points[name] = self._facts(name, facts, points.get(name, {}))

    def _facts(self, point: str | None, own: Facts, other: Facts) -> dict[str, Any]:
        facts: dict[str, Any] = {}
        for group in dict.fromkeys(map(group_of, {**other, **own})):
            mine, theirs = ({k: each[k] for k in group if k in each} for each in (own, other))
            winner, loser = (mine, theirs) if self.own_facts else (theirs, mine)
            if _can_join(mine, theirs):
                facts |= loser | winner
                continue
            facts |= winner
            self.disagreements += [
                Disagreement(point, name, mine.get(name), theirs.get(name))
                for name in group
                if not _same(mine.get(name), theirs.get(name))
            ]
        return facts


def _without_repeats(machine: Machine, whole: Facts, stated: set[str]) -> dict[str, Facts]:
    """Its points, without the facts that only repeat the machine's and so must follow those."""
    return {
        name: {k: v for k, v in own.items() if not (k in stated and repeats(own, whole, k))}
        for name, own in machine.points.items()
    }


def _can_join(one: Facts, other: Facts) -> bool:
    """A part number and orders without one may well be of two bearings."""
    shared = one.keys() & other.keys()
    if not all(_same(one[name], other[name]) for name in shared):
        return False
    return shared in (one.keys(), other.keys()) or {*one, *other} == {"alarm", "trip"}


def _same(one: object, other: object) -> bool:
    if isinstance(one, str) and isinstance(other, str):
        return name_key(one) == name_key(other)
    return one == other
