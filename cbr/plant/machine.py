"""A registered machine, and the facts that hold at each of its points."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from casebase.model import name_key
from casebase.point_names import is_directed_bearing, split_direction
from cbr.plant.facts import OF_A_BEARING, Facts, at_point, derived, states_a_bearing
from cbr.plant.points import side_in_name


@dataclass(frozen=True)
class Machine:
    """`facts` hold for the whole machine, as they were imported; each point may have its own."""

    name: str
    machine_type: str | None = None
    facts: Facts = field(default_factory=dict)
    points: Mapping[str, Facts] = field(default_factory=dict)

    def point_named(self, point: str | None) -> str | None:
        """In the register's spelling. A machine's only point need not be named."""
        if point is None:
            return next(iter(self.points)) if len(self.points) == 1 else None
        if point in self.points:
            return point
        return next((name for name in self.points if name_key(name) == name_key(point)), point)

    def place(
        self, point: str | None, direction: str | None = None
    ) -> tuple[str | None, str | None]:
        """The registered point and the direction that a name such as mde_h stands for."""
        if (name := self.point_named(point)) is None:
            return None, direction
        stem, own = split_direction(name)
        kin = {
            split_direction(each)[1]: each
            for each in self.points
            if name_key(split_direction(each)[0]) == name_key(stem)
        }
        if own and name in self.points:  # alone of its stem, "Pump A" need not be axial
            return name, direction or (own if len(kin) > 1 else None)
        if not kin and is_directed_bearing(name):
            return stem, direction or own
        direction = direction or (own if kin else None)
        return kin.get(direction) or kin.get(None) or name, direction

    def at(self, point: str | None) -> dict[str, float]:
        """Speed, limits and orders at a point; elsewhere, what is the same at all the points."""
        if (own := self.own_facts(point)) is not None:
            return at_point(self.facts, own)
        each = [self.at(name).items() for name in self.points]
        shared = {k: v for k, v in each[0] if all((k, v) in one for one in each)} if each else {}
        return shared | derived(self.facts)

    def word_at(self, point: str | None, fact: str) -> str | None:
        """As `at`, for the bearing, the foundation or the side."""
        own = self.own_facts(point)
        if own is None:
            each = {self.word_at(name, fact) for name in self.points}
            return self.facts.get(fact) or (each.pop() if len(each) == 1 else None)
        if fact == "bearing" and states_a_bearing(own):
            return own.get(fact)
        return own.get(fact) or self.facts.get(fact)

    def own_facts(self, point: str | None) -> Facts | None:
        """A point that is registered for one direction adds to the facts of its bearing."""
        name = self.place(point)[0]
        if name is None or name not in self.points:
            return None
        own, stem = self.points[name], self.point_named(split_direction(name)[0]) or name
        replaced = OF_A_BEARING if states_a_bearing(own) else ()
        return {k: v for k, v in self.points.get(stem, {}).items() if k not in replaced} | dict(own)


def side_of(machine: Machine | None, point: str | None) -> str | None:
    """Driver or driven: as registered, else as the point's name shows, else None."""
    registered = machine.word_at(point, "side") if machine else None
    return registered or (side_in_name(point) if point else None)
