"""Every machine's present condition, worst first."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from casebase.cells.text import listed, quoted
from casebase.errors import InputError
from casebase.model import diagnosis_key, name_key
from casebase.store import machine_records as records
from casebase.store.changes import last_change, purged_since
from cbr.condition import zone_of
from cbr.engine.base import Base
from cbr.engine.investigations import STAGES, open_findings, stage_of
from cbr.engine.machines import Known, find_machine, known_machine, known_machines
from cbr.engine.plant_status import (
    CONDITIONS,
    Course,
    Judged,
    Level,
    MachineStatus,
    PlantMemory,
    PresentFault,
    Work,
)
from cbr.engine.present import MILD, OpenWork, Present
from cbr.engine.remaining_life import DAYS_IN_TREND, Lives
from cbr.engine.sightings import PlaceKey, Sighting, Sources, sightings_of
from cbr.engine.watched import Watch, watches
from cbr.features.place import SLIGHT_VELOCITY, Place
from cbr.healthy import Healthy
from cbr.plant.machine import Machine
from cbr.plant.zones import limits_at

FEW_MACHINES = 20  # up to so many are quicker to look up singly than to list all
CLEAR_CHANGE = 1.2  # readings of one sound machine differ by less


@dataclass(frozen=True)
class Plant:
    """The machines by their need of attention.

    Attributes
    ----------
    machines
        Those that were asked for, worst first.
    counts
        How many of all the machines are in each condition.
    """

    machines: list[MachineStatus]
    counts: dict[str, int]


def plant_of(base: Base, search: str = "", conditions: Collection[str] = ()) -> Plant:
    """Each machine's present condition. Only those that changed are worked out again.

    Parameters
    ----------
    base
        From `cbr.open`.
    search
        Words that must all occur in a machine's name, type, findings or notes.
    conditions
        Only machines in these, such as `["trip", "alarm"]`.
    """
    if strange := [each for each in conditions if each not in CONDITIONS]:
        raise InputError(f"{quoted(strange[0])} is no condition. They are {listed(CONDITIONS)}.")
    with (memory := base.memory.plant).lock:
        _bring_up_to_date(base, memory)
        machines = memory.ranked
    counted = Counter(each.condition for each in machines)
    if conditions:
        machines = [each for each in machines if each.condition in conditions]
    if words := search.casefold().split():
        machines = [each for each in machines if _is_found(each, words)]
    return Plant(list(machines), {name: counted[name] for name in CONDITIONS})


def status_of(base: Base, machine: str) -> MachineStatus:
    """One machine's present condition.

    Parameters
    ----------
    base
        From `cbr.open`.
    machine
        Its name.
    """
    judge = _Judge(base, base.register().healthy, Lives(base), watches(base))
    with base.store.reading():
        return judge.judge(known_machine(base, machine).machine).status


def plant_machines(base: Base) -> dict[str, Machine]:
    """By `name_key`. Neither the removed ones, nor those of the starter library."""
    made_up = records.only_in_textbook(base.store) - watches(base).keys()
    return {
        key: each.machine
        for key, each in known_machines(base).items()
        if _is_in_plant(each, key in made_up)
    }


def _is_in_plant(known: Known, is_made_up: bool) -> bool:
    return not known.removed and (bool(known.revision) or not is_made_up)


def _is_found(status: MachineStatus, words: list[str]) -> bool:
    said = [status.machine, status.machine_type or "", *map(str, status.findings), *status.notes]
    text = " ".join(said).casefold()
    return all(word in text for word in words) or _bare("".join(words)) in _bare(status.machine)


def _bare(name: str) -> str:
    return name_key(name).replace("-", "") or name


def _bring_up_to_date(base: Base, memory: PlantMemory) -> None:
    """The state is noted first: what changes while this works is then done again next time."""
    store = base.store
    with store.reading():
        state, watch = (last_change(store), records.all_revisions(store)), watches(base)
        watched: dict[str, object] = {key: each.gist for key, each in watch.items()}
        if (state, watched) == (memory.state, memory.watched):
            return
        revisions, documents = records.revisions(store), records.all_documents(store)
        was_purged = purged_since(store, memory.state[0])  # which may have reset a revision
        # Listed as of that state: a machine that came later would be missed when it goes again.
        revised = {key for key, _ in revisions.items() ^ memory.revisions.items()}
        revised |= {key for key, _ in watched.items() ^ memory.watched.items()}
        old, healthy = memory.judged, memory.healthy
        if was_purged or documents != memory.documents or len(revised) > FEW_MACHINES:
            machines, healthy = plant_machines(base), base.register().healthy
            old = {} if was_purged or healthy != memory.healthy else old
        else:
            machines = {key: each.machine for key, each in old.items() if key not in revised}
            for key in revised:
                made_up = records.only_in_textbook(store, key) - watch.keys()
                if (known := find_machine(base, key)) and _is_in_plant(known, key in made_up):
                    machines[key] = known.machine
    lives = Lives(base)
    fleets = lives.fleets
    if (fleets or memory.fleets) and fleets is not memory.fleets:  # every estimate may differ
        old = {}
    judged = {k: j for k, j in old.items() if k not in revised and j.machine == machines.get(k)}
    if waiting := [key for key in machines if key not in judged]:
        judge = _Judge(base, healthy, lives, watch)
        for key in base.progress(waiting, "Machines", len(waiting)):
            with store.reading():  # a machine at a time, so that writers get their turn
                judged[key] = judge.judge(machines[key])
    memory.ranked = [judged[k].status for k in sorted(judged, key=lambda k: (judged[k].gravity, k))]
    memory.judged, memory.healthy, memory.fleets = judged, healthy, fleets
    memory.state, memory.revisions, memory.documents = state, revisions, documents
    memory.watched = watched


class _Judge:
    def __init__(
        self, base: Base, healthy: Healthy, lives: Lives, watch: Mapping[str, Watch]
    ) -> None:
        self._watch = watch
        self._base, self._sources, self.healthy = base, Sources(base), healthy
        self._lives, self.fleets = lives, lives.fleets  # read now, outside any transaction

    @cached_property
    def _work(self) -> Mapping[str, list[OpenWork]]:
        work = defaultdict(list)
        for number, key, findings in open_findings(self._base, None, self.healthy):
            work[key].append((number, findings))
        return work

    def judge(self, machine: Machine) -> Judged:
        sightings = sightings_of(self._sources, machine)
        work = self._work.get(name_key(machine.name), [])
        watch = self._watch.get(name_key(machine.name), Watch([], set()))
        present = Present(machine, sightings, work, self.healthy, watch)
        verdicts, condition = present.verdicts, present.condition
        places = sorted(present.levels, key=lambda each: _load(machine, each[0]), reverse=True)
        history = _history(sightings, places[0][0].key) if places else []
        measured = (s.day for s in sightings if s.day and (s.scope.places or s.scope.measured))
        # That nothing showed elsewhere is no news beside a fault.
        telling = [v for v in verdicts if v.priority == condition or v.priority not in MILD]
        stages = [(number, stage_of(findings, self.healthy)) for number, findings in work]
        life = self._lives.remaining(machine, sightings=sightings)
        status = MachineStatus(
            machine.name,
            machine.machine_type,
            condition,
            findings=_once([fault for each in verdicts for fault in each.faults]),
            notes=list(dict.fromkeys(each.note for each in telling if each.note)),
            actions=list(dict.fromkeys(step for each in telling for step in each.actions)),
            last_reading=next(measured, None),
            levels=[_level(machine, *each) for each in places],
            trend=_course(_since_repair(history, present.last_repair)),
            history=history,
            open_work=[Work(f"q{number}", stage, STAGES[stage]) for number, stage in stages],
            open_alerts=[each.episode for each in watch.alerts],
            life=life if life and life.basis else None,
        )
        pressures = zip(*(each.pressure for each in verdicts), strict=True)
        gravity = CONDITIONS.index(condition), *(-max(each) for each in pressures)
        return Judged(status, gravity, machine)


def _once(faults: Sequence[PresentFault]) -> list[PresentFault]:
    """What was confirmed needs no answer to say it again."""
    found: list[PresentFault] = []
    for each in sorted(faults, key=lambda each: each.certainty != "confirmed"):
        same = (
            old for old in found if diagnosis_key(old.diagnosis) == diagnosis_key(each.diagnosis)
        )
        if not any(None in (old.point, each.point) or old.point == each.point for old in same):
            found.append(each)
    return found


def _load(machine: Machine, place: Place) -> tuple[str, float]:
    limits, velocity = limits_at(machine, place.point), place.velocity_rms or 0
    return limits.iso_zone(velocity), velocity / limits.boundaries[1]


def _level(machine: Machine, place: Place, day: str) -> Level:
    limits, velocity = limits_at(machine, place.point), place.velocity_rms or 0
    zone = zone_of(velocity, limits.alarm, limits.trip)
    return Level(place.point, place.direction, day, velocity, limits.alarm, limits.trip, zone)


def _history(sightings: Sequence[Sighting], place: PlaceKey) -> list[tuple[str, float]]:
    """The last velocity of each of a place's last days, oldest first."""
    days: dict[str, float] = {}
    for each in sightings:
        if each.day and each.day not in days and place in each.scope.places:
            for own in each.places:
                if own.key == place and own.velocity_rms is not None:
                    days[each.day] = own.velocity_rms
        if len(days) == DAYS_IN_TREND:
            break
    return sorted(days.items())


def _since_repair(history: list[tuple[str, float]], repaired: str) -> list[float]:
    """The first reading after a repair has only the one before it to go by."""
    since = sum(day > repaired for day, _ in history)
    return [level for _, level in history[-max(since, 2) :]]


def _course(levels: Sequence[float]) -> Course | None:
    """A clear step since last time, or a creep away from the usual level that still goes on."""
    if len(levels) < 2:
        return None
    *earlier, now = (each + SLIGHT_VELOCITY for each in levels)
    step, creep = now / earlier[-1], now / median(earlier)
    if step >= CLEAR_CHANGE or (step > 1 and creep >= CLEAR_CHANGE):
        return "rising"
    if step <= 1 / CLEAR_CHANGE or (step < 1 and creep <= 1 / CLEAR_CHANGE):
        return "falling"
    return "steady"
