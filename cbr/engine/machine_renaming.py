"""Renaming and merging machines and points. Each is one change, which later imports follow."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

from casebase.cells.text import listed, quoted
from casebase.errors import ConflictError, InputError, NotFoundError
from casebase.machine_names import Entry, MachineNames, point_key
from casebase.model import name_key
from casebase.store.changes import Change
from casebase.store.documents import MACHINE_NAMES, MACHINES, REMOVED_MACHINES, document
from casebase.store.named_machines import removal_mark
from casebase.store.renames import machine_names
from casebase.store.renaming import History, history_of, points_named, rename_history
from cbr.engine.base import Base
from cbr.engine.machines import Known, find_machine, known_machine, typed_name
from cbr.plant.joining import Disagreement, Joining
from cbr.plant.register import did_you_mean


@dataclass(frozen=True)
class Move:
    """A machine, or a `point` of it, going `into` a new name or one that is in use.

    `history` is what follows it. `taken_from` is what the new name stood for until now, as a
    former name.
    """

    machine: str
    point: str | None
    into: str
    merges: bool
    history: History
    disagreements: list[Disagreement]
    taken_from: str | None = None

    @property
    def name(self) -> str:
        return self.point or self.machine

    @property
    def summary(self) -> str:
        what = f"point {self.point} of {self.machine}" if self.point else f"machine {self.machine}"
        return (
            f"merged {what} into {self.into}" if self.merges else f"renamed {what} to {self.into}"
        )


def move(
    base: Base,
    machine: str,
    point: str | None,
    into: str,
    *,
    merge: bool | None = False,
    own_facts: bool = False,
    preview: bool = False,
) -> Move:
    """Rename a machine or a `point` of it with all its directions, or `merge` it into another.

    With `merge=None` the name decides, as for a `preview`. Where the two disagree, the facts of the
    one that stays hold, unless `own_facts`.
    """
    with base.store.reading() if preview else base.store.writing():
        known, joining = _only_one(base, known_machine(base, machine)), Joining(own_facts)
        if point is None:
            return _move_machine(base, known, typed_name(into, "machine"), merge, joining, preview)
        old = known_point(base, known, point)
        return _move_point(base, known, old, typed_name(into, "point"), merge, joining, preview)


def _move_machine(
    base: Base, known: Known, into: str, merge: bool | None, joining: Joining, preview: bool
) -> Move:
    old, names = known.machine.name, machine_names(base.store)
    other = known_machine(base, into) if merge else find_machine(base, into)
    if other and name_key(other.machine.name) == name_key(old):
        other = None
    into = _only_one(base, other).machine.name if other else into
    machine = replace(known.machine, name=into)
    machine = joining.machines(machine, other.machine) if other else machine
    meant = names.machine(into)
    taken_from = None if name_key(meant) in (name_key(into), name_key(old)) else meant
    history = history_of(base.store, old)
    plan = Move(old, None, into, bool(other), history, joining.disagreements, taken_from)
    _check(plan, merge)
    if not preview:
        with base.changing("rename", plan.summary) as change:
            if known.revision:
                change.put(MACHINES, old, None)
                change.put(MACHINES, into, asdict(machine))
            _move_removal(change, known, into, other)
            _remember(change, names.after_machine(old, into, plan.merges))
            back = MachineNames.of_machine(into, old) if _has_way_back(plan) else None
            rename_history(change, MachineNames.of_machine(old, into), back)
    return plan


def _move_point(
    base: Base,
    known: Known,
    old: str,
    into: str,
    merge: bool | None,
    joining: Joining,
    preview: bool,
) -> Move:
    name, names = known.machine.name, machine_names(base.store)
    others = [each for each in points_of(base, known) if each != old]
    other = next((each for each in others if point_key(each) == point_key(into)), None)
    if merge and not other and point_key(into) != point_key(old):
        other = known_point(base, known, into)
    into = other or into
    step = MachineNames.of_point(name, old, into)
    renamed = joining.points(known.machine, step)
    merges = bool(other) or len(renamed.points) < len(known.machine.points)
    meant = names.point(name, into)
    taken_from = None if point_key(meant) in (point_key(into), point_key(old)) else meant
    history = history_at(base, name, old)
    plan = Move(name, old, into, merges, history, joining.disagreements, taken_from)
    _check(plan, merge)
    if not preview:
        with base.changing("rename", plan.summary) as change:
            if renamed != known.machine:
                change.put(MACHINES, name, asdict(renamed))
            _remember(change, names.after_point(name, old, into))
            back = MachineNames.of_point(name, into, old) if _has_way_back(plan) else None
            rename_history(change, step, back)
    return plan


def forget_name(base: Base, machine: str, point: str | None = None) -> None:
    """Free a machine's former name, or that of one of its points. What has moved stays."""
    with base.store.writing():
        entries = dict(machine_names(base.store).entries)
        if point is None:
            entry = entries.pop(key := name_key(machine), None)
            if not entry or name_key(entry["into"]) == key:
                raise NotFoundError(f"{quoted(machine)} is no former name of a machine.")
            summary = f"forgot that {entry['into']} was called {entry['name']}"
        else:
            machine = known_machine(base, machine).machine.name
            entry = entries.get(key := name_key(machine), {"points": {}})
            points = dict(entry["points"])
            if not (former := points.pop(point_key(point), None)):
                raise NotFoundError(f"{quoted(point)} is no former name of a point of {machine}.")
            entries[key] = {**entry, "points": points}
            summary = f"forgot that point {former['into']} of {machine} was called {former['name']}"
        with base.changing("rename", summary) as change:
            change.put(MACHINE_NAMES, key, entries.get(key))


def points_of(base: Base, known: Known) -> list[str]:
    """The registered ones, and then those that only its history names."""
    machine = known.machine
    placed = (machine.place(each)[0] or each for each in points_named(base.store, machine.name))
    points: dict[str, str] = {}
    for point in (*machine.points, *sorted(placed)):
        points.setdefault(name_key(point), point)
    return list(points.values())


def known_point(base: Base, known: Known, name: str) -> str:
    points = points_of(base, known)
    for key in (name_key, point_key):
        if found := next((each for each in points if key(each) == key(name)), None):
            return found
    mend = did_you_mean(name, points) or (f" It has {listed(points)}." if points else "")
    raise NotFoundError(f"{known.machine.name} has no point {quoted(name)}.{mend}")


def history_at(base: Base, machine: str, point: str) -> History:
    # What is at a point is what any new name for it would change.
    return history_of(base.store, machine, MachineNames.of_point(machine, point, f"{point}'"))


def _only_one(base: Base, known: Known) -> Known:
    if twice := base.register().held_twice(known.machine.name):
        raise InputError(twice[0])
    return known


def _check(plan: Move, merge: bool | None) -> None:
    kind, into = "point" if plan.point else "machine", quoted(plan.into)
    if merge and not plan.merges:
        raise InputError(f"{quoted(plan.name)} and {into} are one {kind} already.")
    if plan.into == plan.name:
        raise InputError(f"It is called {into} already. Give it another name.")
    if plan.merges and merge is False:
        raise ConflictError(
            f"There is a {kind} {into} already, so nothing was renamed. Give another name, or merge"
            " the two if they are one."
        )


def _has_way_back(plan: Move) -> bool:
    return not plan.merges and point_key(plan.name) != point_key(plan.into)


def _move_removal(change: Change, known: Known, into: str, other: Known | None) -> None:
    """Two machines that are merged stay in the plant, unless both were removed."""
    old, new = name_key(known.machine.name), name_key(into)
    stays_removed = known.removed and (other is None or other.removed)
    mark = removal_mark(change.store) if stays_removed else None
    for key, value in {old: None, new: mark}.items():
        if value != document(change.store, REMOVED_MACHINES, key):
            change.put(REMOVED_MACHINES, key, value)


def _remember(change: Change, entries: Mapping[str, Entry]) -> None:
    before = machine_names(change.store).entries
    for key, entry in entries.items():
        if entry != before.get(key):
            change.put(MACHINE_NAMES, key, entry)
