"""What machines and their points were called before, so that old names still find them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from casebase.findings import merged
from casebase.model import Case, Evidence, Finding, Observation, name_key
from casebase.point_names import at_a_point, is_directed_bearing, split_direction

Entry = Mapping[str, Any]


def point_key(point: str, direction: str | None = None) -> str:
    """Equal for MDE_H, mde-h, and MDE in the horizontal direction."""
    stem, own = split_direction(point)
    return f"{name_key(stem)} {own or direction or ''}".strip()


@dataclass(frozen=True)
class MachineNames:
    """Each entry stands under its `name`'s key, and holds what that went `into` and its `points`.

    The points are alike: a `name` and its `into`, by `point_key`. They go with the name and not
    with the machine, since two machines that were merged may have meant two places by one word.
    """

    entries: Mapping[str, Entry] = field(default_factory=dict)

    @classmethod
    def of_machine(cls, old: str, new: str) -> Self:
        return cls({name_key(old): {"name": old, "into": new, "points": {}}})

    @classmethod
    def of_point(cls, machine: str, old: str, new: str) -> Self:
        points = {point_key(old): {"name": old, "into": new}}
        return cls({name_key(machine): {"name": machine, "into": machine, "points": points}})

    @property
    def former(self) -> dict[str, str]:
        """The present name of each machine's name that was given up."""
        entries = self.entries.items()
        return {
            each["name"]: each["into"] for key, each in entries if key != name_key(each["into"])
        }

    def machine(self, name: str | None) -> str | None:
        entry = self.entries.get(name_key(name))
        return entry["into"] if entry else name

    def points_of(self, machine: str | None) -> dict[str, str]:
        """The present name of each point that was renamed."""
        return {each["name"]: each["into"] for each in self._points(machine).values()}

    def place(
        self, machine: str | None, point: str | None, direction: str | None = None
    ) -> tuple[str | None, str | None]:
        """A direction that stood in the old name is given apart from the new one."""
        points = self._points(machine)
        if not (point and points):
            return point, direction
        stem, own = split_direction(point)
        if found := points.get(point_key(point, direction)):
            return found["into"], direction or (own if is_directed_bearing(point) else None)
        is_present = any(name_key(each["into"]) == name_key(point) for each in points.values())
        if not is_present and (found := points.get(name_key(stem))):
            return found["into"], direction or own
        return point, direction

    def point(self, machine: str | None, name: str) -> str:
        """For where no direction can stand beside the name, as in the register."""
        new, direction = self.place(machine, name)
        if direction and point_key(name) not in self._points(machine):
            return f"{new}_{direction[0].upper()}"
        return new or name

    def evidence(self, evidence: Evidence) -> Evidence:
        machine = evidence.machine
        if not (self.entries and name_key(machine) in self.entries):
            return evidence
        shared = self.place(machine, evidence.point)[0]

        def placed(each: Observation) -> Observation:
            point, direction = self.place(machine, each.point or evidence.point, each.direction)
            own = point if each.point or point != shared else None
            return replace(each, point=own, direction=direction)

        observed = tuple(placed(e) if at_a_point(e) else e for e in evidence.observations)
        return replace(evidence, machine=self.machine(machine), point=shared, observations=observed)

    def findings(self, machine: str | None, found: Iterable[Finding]) -> tuple[Finding, ...]:
        return merged(replace(each, point=self.place(machine, each.point)[0]) for each in found)

    def case(self, case: Case) -> Case:
        if name_key(machine := case.evidence.machine) not in self.entries:
            return case
        findings = self.findings(machine, case.findings)
        return replace(case, evidence=self.evidence(case.evidence), findings=findings)

    def after_machine(self, old: str, new: str, merges: bool) -> dict[str, Entry]:
        """The entries once `old` has become `new`. Earlier names follow it."""
        old_key, new_key = name_key(old), name_key(new)
        own = {"name": old, "into": new, "points": self._points(old)}
        entries = {
            key: {**each, "into": new} if name_key(each["into"]) == old_key else each
            for key, each in self.entries.items()
        }
        if not merges:  # it takes its former points along, and a name given up is in use again
            entries[new_key] = own | {"name": new}
        return entries | {old_key: own}

    def after_point(self, machine: str, old: str, new: str) -> dict[str, Entry]:
        """The entries once a point has been renamed, under each name that its machine has had."""
        step, own_key = self.of_point(machine, old, new), name_key(machine)
        entries = {own_key: {"name": machine, "into": machine, "points": {}}, **self.entries}
        for key, entry in entries.items():
            if name_key(entry["into"]) == own_key:
                points = {
                    at: {**each, "into": step.point(machine, each["into"])}
                    for at, each in entry["points"].items()
                    if (key, at) != (own_key, point_key(new))
                }
                entries[key] = {**entry, "points": {**step._points(machine), **points}}
        return entries

    def _points(self, machine: str | None) -> Mapping[str, Entry]:
        entry = self.entries.get(name_key(machine)) if self.entries else None
        return entry["points"] if entry else {}
