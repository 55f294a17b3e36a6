"""How long each running machine has left."""

import math
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property

from casebase.cells.text import quoted
from casebase.errors import InputError, NotFoundError
from casebase.model import name_key, spelling_key
from casebase.store import lives as stored
from casebase.store.changes import last_change
from casebase.store.named_machines import named_machines, removed_machines
from casebase.store.snapshots import Stamp, load_snapshot, save_snapshot, snapshot_stamp
from cbr.engine.lives import Moment, lives_of, type_of
from cbr.engine.open_base import OpenBase
from cbr.engine.sightings import Sighting, Sources, sightings_of
from cbr.features.extract import FEATURE_VERSION, Query
from cbr.life.estimate import remaining_life
from cbr.life.fleet import FEWEST_FAILURES, Fleet, fleets_of
from cbr.life.lives import FEWEST_READINGS, Life
from cbr.life.survival import chance_beyond
from cbr.plant.register import Machine, Register, did_you_mean
from cbr.remaining import DAYS, RemainingLife

SNAPSHOT, VERSION = "lives", f"{FEATURE_VERSION}.1"
DAYS_IN_TREND = 12  # with a reading
GROWTH = 1.2  # of the readings, after which the past lives are read again though none has ended


class Lives:
    """The lives of any number of machines, from one state of the base."""

    def __init__(self, base: OpenBase) -> None:
        self._base = base
        self._read: dict[str, list[Life]] = {}

    @cached_property
    def register(self) -> Register:
        return self._base.register()

    @cached_property
    def _sources(self) -> Sources:
        return Sources(self._base)

    def machines(self) -> dict[str, Machine]:
        """By `name_key`, those that a case or a reading names."""
        named = named_machines(self._base.store).items()
        return {key: self.register.find(key) or Machine(each.name) for key, each in named}

    def machine(self, name: str) -> Machine:
        name = self.register.names.machine(name) or name
        named = named_machines(self._base.store, name_key(name)).values()
        return self.register.find(name) or Machine(next((each.name for each in named), name))

    def of(
        self,
        machine: Machine,
        asked: Sequence[Moment] = (),
        sightings: Sequence[Sighting] | None = None,
        types: Container[str] | None = None,
    ) -> list[Life]:
        """Unless it is of one of the `types`, only as far back as a trend needs."""
        if machine.name in self._read and not asked:
            return self._read[machine.name]
        with self._base.store.reading():
            if sightings is None:
                sightings = sightings_of(self._sources, machine, dated=True)
            is_whole = types is None or type_of(machine, sightings) in types
            days = None if is_whole else DAYS_IN_TREND
            return lives_of(machine, sightings, self.register.healthy, asked, days)

    def running(
        self,
        machine: Machine,
        asked: Sequence[Moment] = (),
        sightings: Sequence[Sighting] | None = None,
    ) -> Life | None:
        """None if nothing was read since its last life ended."""
        lives = self.of(machine, asked, sightings, {each.machine_type for each in self.fleets})
        return lives[-1] if lives and not lives[-1].ending else None

    def remaining(
        self,
        machine: Machine,
        asked: Sequence[Moment] = (),
        sightings: Sequence[Sighting] | None = None,
    ) -> RemainingLife | None:
        life = self.running(machine, asked, sightings)
        return remaining_life(life, self.fleets) if life else None

    def every(self, types: Container[str] | None = None) -> Iterator[Life]:
        """Of the machines that have readings, unless they are registered as none of the `types`."""
        read = stored.machines_read(self._base.store)
        wanted = [
            each
            for key, each in self.machines().items()
            if key in read
            if types is None or not each.machine_type or spelling_key(each.machine_type) in types
        ]
        for machine in self._base.progress(wanted, "Lives", len(wanted)):
            self._read[machine.name] = self.of(machine)
            yield from self._read[machine.name]

    @cached_property
    def fleets(self) -> list[Fleet]:
        """From memory or the base's snapshot, unless a life has ended since."""
        store, memory = self._base.store, self._base.memory.fleets
        with memory.lock:
            size = round(math.log(stored.last_reading(store) + 1, GROWTH))
            if (state := (last_change(store), size)) != memory.state:
                version = f"{VERSION} {size} {stored.past_version(store)}"
                if version != memory.version:
                    memory.fleets = self._remembered(version, Stamp(state[0], size))
                memory.state, memory.version = state, version
            return memory.fleets

    def _remembered(self, version: str, stamp: Stamp) -> list[Fleet]:
        store = self._base.store
        if snapshot_stamp(store, SNAPSHOT, version):
            return list(map(Fleet.from_plain, load_snapshot(store, SNAPSHOT)["fleets"]))
        ended = [key for key, has_end in stored.machines_read(store).items() if has_end]
        if not ended:
            return []
        failures = Counter[str]()
        for machine in map(self.machine, ended):
            own = self._read[machine.name] = self.of(machine)
            failures.update(
                e.machine_type for e in own if e.failed and len(e.ages) >= FEWEST_READINGS
            )
        types = {kind for kind, count in failures.items() if count >= FEWEST_FAILURES}
        fleets = fleets_of(list(self.every(types))) if types else []
        if not store.read_only:
            plain = {"fleets": [each.to_plain() for each in fleets]}
            save_snapshot(store, SNAPSHOT, version, stamp, plain)
        return fleets


def remaining_lives(
    base: OpenBase, machine: str | None = None, until: str | date | float | None = None
) -> list[RemainingLife]:
    """Each running machine's remaining life, soonest first; those without a date come last.

    Parameters
    ----------
    base
        From `cbr.open`.
    machine
        Only this one.
    until
        Also give the `chance` of lasting until this date, or for so much longer.
    """
    lives, until = Lives(base), _date_or_time(until)
    if machine is None:
        removed = removed_machines(base.store)
        machines = [each for key, each in lives.machines().items() if key not in removed]
        every = (
            lives.remaining(each) for each in base.progress(machines, "Machines", len(machines))
        )
        found = list(filter(None, every))
    elif one := lives.remaining(lives.machine(machine)):
        found = [one]
    elif lives.of(lives.machine(machine)):
        raise NotFoundError(f"{quoted(machine)} has not been read since its last life ended.")
    else:
        guess = did_you_mean(machine, (each.name for each in lives.machines().values()))
        guess = "" if name_key(machine) in lives.machines() else guess
        raise NotFoundError(f"{quoted(machine)} has no readings with a date or an age.{guess}")
    if isinstance(until, date) and found and all(each.unit != DAYS for each in found):
        raise InputError(
            "These readings go by age, not by date. Give the further running time as a number."
        )
    if isinstance(until, date) and found and all(str(until) < (e.last_read or "") for e in found):
        raise InputError(f"{until} is before the last reading. Give a later date.")
    return sorted((_with_chance(each, until) for each in found), key=_soonest)


def life_at(base: OpenBase, query: Query) -> RemainingLife | None:
    """Of the machine that a query names, with the query as its last reading; if it has a date."""
    name = query.evidence.machine
    if not (name and (query.places or stored.has_history(base.store, name))):
        return None
    lives = Lives(base)
    moment = Moment.of(query.evidence, query.places, [each.rule for each in query.doubts])
    found = lives.remaining(lives.machine(name), [moment])
    return found if found and found.basis else None


def _date_or_time(until: str | date | float | None) -> date | float | None:
    if not isinstance(until, str):
        return until
    try:
        found = date.fromisoformat(until.strip()) if "-" in until else float(until)
    except ValueError:
        found = math.nan
    if isinstance(found, float) and not 0 <= found < math.inf:
        raise InputError(
            f"{quoted(until)} is neither a date such as 2025-06-30 nor a further running time"
            " such as 200."
        )
    return found


def _with_chance(life: RemainingLife, until: date | float | None) -> RemainingLife:
    if isinstance(until, date):
        read = life.last_read and date.fromisoformat(life.last_read)
        until = until.toordinal() - read.toordinal() if read else None
    if until is None or until < 0 or not life.quantiles:
        return life
    return replace(life, chance=chance_beyond(life.quantiles, until))


def _soonest(life: RemainingLife) -> tuple[object, ...]:
    """By the date that is due, since machines are not all read on one day."""
    due = life.day(life.remaining) or ("9" if life.last_read else "")
    group = not life.over_trip, life.remaining is None, not (life.basis or life.rising)
    return *group, life.unit, due, life.remaining or 0, life.machine
