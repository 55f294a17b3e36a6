"""The machine register: facts that need not be retyped with every query."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property

from casebase.cells.text import listed, quoted
from casebase.errors import NotFoundError
from casebase.model import Evidence, name_key
from casebase.names import is_order
from cbr.healthy import Healthy
from cbr.plant.facts import Facts, at_point, derived


def did_you_mean(name: str, known: Iterable[str]) -> str:
    spellings = {name_key(each): each for each in known}
    close = get_close_matches(name_key(name), spellings, 1)
    return f" Did you mean {quoted(spellings[close[0]])}?" if close else ""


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

    def at(self, point: str | None) -> dict[str, float]:
        """Speed, limits and orders at a point; elsewhere, what is the same at all the points."""
        if (name := self.point_named(point)) and name in self.points:
            return at_point(self.facts, self.points[name])
        each = [at_point(self.facts, own).items() for own in self.points.values()]
        shared = {k: v for k, v in each[0] if all((k, v) in one for one in each)} if each else {}
        return shared | derived(self.facts)


@dataclass(frozen=True)
class Register:
    machines: Mapping[str, Machine] = field(default_factory=dict)
    healthy: Healthy = field(default_factory=Healthy)

    @cached_property
    def _by_key(self) -> dict[str, Machine]:
        # A base from format 1 may hold `P 101` and `P101`. Each spelling then keeps its own facts.
        keys = (name_key, str.casefold)
        return {key(name): machine for key in keys for name, machine in self.machines.items()}

    def find(self, name: str | None) -> Machine | None:
        if not name:
            return None
        return self._by_key.get(name.casefold()) or self._by_key.get(name_key(name))

    def require(self, name: str) -> Machine:
        if machine := self.find(name):
            return machine
        mend = did_you_mean(name, self.machines) or " `cbr machines list` shows those it has."
        raise NotFoundError(f"The register has no machine {quoted(name)}.{mend}")

    def machine_type(self, machine: str | None) -> str | None:
        found = self.find(machine)
        return found.machine_type if found else None

    def complete(self, evidence: Evidence) -> Evidence:
        """Fill in what the evidence leaves open and the register knows."""
        machine = self.find(evidence.machine)
        if machine is None:
            return evidence
        machine_type = evidence.machine_type or machine.machine_type
        evidence = replace(evidence, machine=machine.name, machine_type=machine_type)
        if not evidence.recording:  # a speed would then count as a measurement, which it was not
            return evidence
        known = machine.at(evidence.point)
        return replace(
            evidence,
            point=machine.point_named(evidence.point),
            rpm=evidence.rpm or known.get("rpm"),
            rpm_is_registered=evidence.rpm_is_registered or not evidence.rpm,
            orders={k: order for k, order in known.items() if is_order(k)} | evidence.orders,
            line_frequency=evidence.line_frequency or known.get("line_frequency"),
            poles=evidence.poles or int(known.get("poles", 0)) or None,
        )

    def held_twice(self, name: str) -> list[str]:
        """A warning, if a format 1 base brought two spellings of this machine."""
        spellings = [each for each in self.machines if name_key(each) == name_key(name)]
        text = (
            f"{listed(spellings)} are one machine, which the register holds more than once."
            f" The facts of {quoted(name)} were used. Keep one with `cbr machines remove`."
        )
        return [text] if len(spellings) > 1 else []

    def hints(self, evidence: Evidence) -> list[str]:
        """Why the register could not fill in a recording's facts, if it could not."""
        if not (self.machines and evidence.machine and evidence.recording):
            return []
        machine = self.find(evidence.machine)
        if machine is None:
            return [
                f"{quoted(evidence.machine)} is not in the machine register, so its speed, bearings"
                f" and limits were not filled in.{did_you_mean(evidence.machine, self.machines)}"
            ]
        if twice := self.held_twice(machine.name):
            return twice
        if not machine.points or machine.point_named(evidence.point) in machine.points:
            return []
        problem = (
            f"has no point {quoted(evidence.point)}" if evidence.point else "has several points"
        )
        return [
            f"{machine.name} {problem}, so no point's own facts were filled in. Give point as one"
            f" of {listed(list(machine.points))}."
        ]
