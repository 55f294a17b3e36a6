"""The machine register: facts that need not be retyped with every query."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property

from casebase.bearing.catalogue import Catalogue
from casebase.cells.text import listed, quoted
from casebase.errors import NotFoundError
from casebase.machine_names import MachineNames
from casebase.model import Evidence, name_key
from casebase.point_names import at_a_point, is_directed_bearing, split_direction
from cbr.healthy import Healthy
from cbr.plant.completion import with_orders, with_places, with_speeds
from cbr.plant.machine import Machine, side_of

__all__ = ["Machine", "Register", "did_you_mean", "side_of", "split_direction"]


def did_you_mean(name: str, known: Iterable[str]) -> str:
    spellings = {name_key(each): each for each in known}
    close = get_close_matches(name_key(name), spellings, 1)
    return f" Did you mean {quoted(spellings[close[0]])}?" if close else ""


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _points(evidence: Evidence) -> list[str | None]:
    return [each.point or evidence.point for each in evidence.observations if at_a_point(each)]


@dataclass(frozen=True)
class Register:
    machines: Mapping[str, Machine] = field(default_factory=dict)
    healthy: Healthy = field(default_factory=Healthy)
    catalogue: Catalogue = field(default_factory=Catalogue)
    names: MachineNames = field(default_factory=MachineNames)

    @cached_property
    def _by_key(self) -> dict[str, Machine]:
        # A base from format 1 may hold `P 101` and `P101`. Each spelling then keeps its own facts.
        keys = (name_key, str.casefold)
        return {key(name): machine for key in keys for name, machine in self.machines.items()}

    def find(self, name: str | None) -> Machine | None:
        """By its present name or a former one."""
        return self._find(name) or self._find(self.names.machine(name))

    def _find(self, name: str | None) -> Machine | None:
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
        """Fill in what the evidence leaves open and the register knows. Twice is as once."""
        evidence = self.names.evidence(evidence)
        machine = self.find(evidence.machine)
        if machine:
            machine_type = evidence.machine_type or machine.machine_type
            evidence = replace(evidence, machine=machine.name, machine_type=machine_type)
        points = _points(evidence)
        if points and (machine or any(map(is_directed_bearing, points))):
            evidence = with_places(evidence, machine or Machine(""))
        signals = evidence.signals
        if not signals:  # a speed would then count as a measurement, which it was not
            return evidence
        if machine:
            evidence = with_speeds(evidence, machine)
        if machine or any(each.bearing for each in signals):
            evidence = with_orders(evidence, machine, self.catalogue)
        return evidence

    def misspelt(self, name: str | None) -> list[str]:
        """A warning, if only its punctuation keeps a name from being a registered machine's."""
        if not name or self.find(name) or not (meant := self._by_letters.get(_letters(name))):
            return []
        return [f"{quoted(name)} is taken for a new machine. Did you mean {quoted(meant)}?"]

    @cached_property
    def _by_letters(self) -> dict[str, str]:
        return {_letters(name): name for name in self.machines}

    def held_twice(self, name: str) -> list[str]:
        """A warning, if a format 1 base brought two spellings of this machine."""
        spellings = [each for each in self.machines if name_key(each) == name_key(name)]
        text = (
            f"{listed(spellings)} are one machine, which the register holds more than once."
            f" The facts of {quoted(name)} were used. Keep one with `cbr machines remove`."
        )
        return [text] if len(spellings) > 1 else []

    def hints(self, evidence: Evidence) -> list[str]:
        """What the register could not fill in, or only with another bearing's figures."""
        evidence = self.complete(evidence)
        hints = self._unregistered(evidence)
        for each in evidence.signals:
            if each.bearing:
                bearing, orders = self.catalogue.look_up(each.bearing), evidence.at(each).orders
                in_use = all(orders.get(k) == bearing.orders.get(k) for k in ("bpfo", "bpfi"))
                hints += [bearing.caution] if bearing.caution and in_use else []
        return list(dict.fromkeys(hints))

    def _unregistered(self, evidence: Evidence) -> list[str]:
        points = _points(evidence)
        if not (self.machines and evidence.machine and points):
            return []
        machine = self.find(evidence.machine)
        if machine is None:
            return [
                f"{quoted(evidence.machine)} is not in the machine register, so its speed, bearings"
                f" and limits were not filled in.{did_you_mean(evidence.machine, self.machines)}"
            ]
        if twice := self.held_twice(machine.name):
            return twice
        strange = [point for point in dict.fromkeys(points) if point not in machine.points]
        if not machine.points or not strange:
            return []
        named = [point for point in strange if point]
        problem = f"has no point {listed(named)}" if named else "has several points"
        there = " there" if len(strange) < len(set(points)) else ""
        return [
            f"{machine.name} {problem}, so no point's own facts were filled in{there}. Give point"
            f" as one of {listed(list(machine.points))}."
        ]
