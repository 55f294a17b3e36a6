"""The cases that a monitor learns healthy running from."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from casebase.errors import InputError
from casebase.model import MEASUREMENTS, RECORDING, SERIES, WRONG
from casebase.store.alerts import Alert, confirmed_alerts
from casebase.store.streams import get_stream, readings_between
from cbr.engine.base import Base
from cbr.features.series import sensor_key, sensor_of
from cbr.healthy import Healthy
from cbr.library import Library
from cbr.monitor.detect.departure import DISMISSED
from cbr.monitor.options import Watching
from cbr.plant.register import Register
from cbr.similarity.machine_types import MachineTypes

FEW_CASES, MOST_RARE, MOST_DISMISSED = 4, 20, 50
MOST_AROUND = 800  # rows


@dataclass(frozen=True, eq=False)
class Examples:
    base: Base
    library: Library
    register: Register
    machine: str | None
    machine_type: str | None
    alerts: dict[int, Alert]  # by the number of the case that each became

    @classmethod
    def of(cls, base: Base, watching: Watching) -> Self:
        register = base.register(watching.healthy)
        healthy, given = register.healthy, register.complete(base.evidence(watching.fields))
        alerts = {alert.case_id or 0: alert for alert in confirmed_alerts(base.store)}
        found = cls(base, base.library(), register, given.machine, given.machine_type, alerts)
        if not found.kinds:
            raise InputError(
                f"{base.path} has no {' or '.join(healthy.names)} case with a series,"
                " measurements or a recording. Add a stretch of healthy running (cbr add BASE"
                f" --series FILE --diagnosis {healthy.names[0]}), or say with --healthy which"
                " diagnosis means healthy."
            )
        return found

    @property
    def healthy(self) -> Healthy:
        return self.register.healthy

    @cached_property
    def kinds(self) -> list[str]:
        kinds = MEASUREMENTS, RECORDING, SERIES
        return [kind for kind in kinds if len(self._rows(kind, self._is_sound, None))]

    @cached_property
    def dismissals(self) -> set[int]:
        """The numbers of the healthy cases that were alerts."""
        return set(self.library["id"][self._is_dismissed].tolist())

    @cached_property
    def dismissed_names(self) -> set[str]:
        """What was dismissed in alerts whose cases have no vote, as while they await review."""
        numbers = self.library["id"][self._is_dismissed & ~self.library.active].tolist()
        return {name for number in numbers for name in self.alerts[number].finding.faults}

    def sensors(self, kind: str | None = None, beside: Collection[str] = ()) -> dict[str, str]:
        """The base's name for each sensor and measurement, by `sensor_key`.

        `beside` some keys, only those that the machine's healthy cases have together with them.
        """
        found: dict[str, str] = {}
        for each in self.kinds:
            if each in (SERIES, MEASUREMENTS) and kind in (None, each):
                table = self.library.tables[each]
                names = list(map(sensor_of, table.names) if each == SERIES else table.names)
                if beside:
                    names = list(compress(names, self._together(each, names, beside)))
                found |= {sensor_key(name): name for name in names}
        return found

    def _together(self, kind: str, names: list[str], keys: Collection[str]) -> np.ndarray:
        """A mask of the table's columns that the healthy cases with most of these sensors have."""
        table = self.library.tables[kind]
        known = np.isfinite(table.values[table.slots[table.rows]])
        counts = np.zeros(len(self.library), int)
        counts[table.rows] = known[:, [sensor_key(name) in keys for name in names]].sum(axis=1)
        among = counts == counts[self._is_sound].max()
        rows = self.healthy_rows(kind, lambda _: True, len(counts), among)
        return np.asarray(np.isfinite(table.values[table.slots[rows]]).any(axis=0))

    def healthy_rows(
        self,
        kind: str,
        is_ample: Callable[[np.ndarray], bool],
        most: int,
        among: np.ndarray | None = None,
    ) -> np.ndarray:
        """The machine's own if they are ample, else its siblings' too: the latest `most`.

        Real cases that are ample need no simulated ones.
        """
        rows = self._rows(kind, self._is_sound, among)
        real, own = ~self.library["simulated"][rows], self.is_own[rows]
        family = own | self._is_sibling(rows)
        circles = own & real, own, own | (family & real)
        chosen = next((c for c in circles if c.any() and is_ample(rows[c])), family | ~family.any())
        own_last = np.r_[rows[chosen & ~own], rows[chosen & own]]
        return np.sort(own_last[-most:])

    def fault_rows(self, kind: str, among: np.ndarray | None = None) -> np.ndarray:
        return self._rows(kind, ~self._is_healthy & self.library.trusted, among)

    def faults_per_healthy(self, kind: str) -> float:
        return len(self.fault_rows(kind)) / len(self._rows(kind, self._is_sound, None))

    def remembered(self, kind: str, among: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """Dismissed alerts, and the faults that have too few cases for the engine to be of use."""
        library, faults = self.library, self.fault_rows(kind, among)
        counts: Counter[str] = Counter()
        for label, count in Counter(library.labels[faults].tolist()).items():
            counts.update(dict.fromkeys(library.faults[label], count))
        rare = [name for name, count in counts.items() if count < FEW_CASES][-MOST_RARE:]
        found = {name: faults[library.with_fault(name)[faults]] for name in rare}
        dismissed = self._rows(kind, self._is_dismissed, among)[-MOST_DISMISSED:]
        return found | {DISMISSED: dismissed} if len(dismissed) else found

    def mark(self, *parts: np.ndarray | dict[str, np.ndarray]) -> Hashable:
        """Equal for the same cases of one base, as long as none of them changes."""
        ids, changes = self.library["id"], self.library["changed_in"]
        named = [each if isinstance(each, dict) else {"": each} for each in parts]
        return self.base.memory, *(
            (at, name, ids[rows].tobytes(), changes[rows].tobytes())
            for at, part in enumerate(named)
            for name, rows in part.items()
        )

    def around(self, row: int, sensors: list[str]) -> list[np.ndarray]:
        """The samples from before a fault's alert on, if it was one and they are still kept.

        A dismissal has none: it vouches for its window, not for what the alert went on to.
        """
        store, alert = self.base.store, self.alerts.get(int(self.library["id"][row]))
        if alert is None or self._is_healthy[row]:
            return []
        readings = readings_between(store, alert.stream_id, alert.first_row, alert.last_row)
        if not readings or get_stream(store, alert.stream_id).sensors != sensors:
            return []
        return [np.concatenate([each.samples for each in readings])[-MOST_AROUND:].astype(float)]

    @cached_property
    def _is_healthy(self) -> np.ndarray:
        return self.healthy.mask(self.library.diagnoses, self.library.labels)

    @cached_property
    def _was_alert(self) -> np.ndarray:
        return np.isin(self.library["id"], list(self.alerts))

    @cached_property
    def _is_sound(self) -> np.ndarray:
        return np.asarray(self._is_healthy & self.library.trusted & ~self._was_alert)

    @cached_property
    def _is_dismissed(self) -> np.ndarray:
        """A dismissal holds before its case is reviewed, but says nothing of another machine."""
        here = self.is_own | ~self.library["machine"].astype(bool) if self.machine else True
        stands = self.library["state_reason"] != WRONG
        return np.asarray(self._is_healthy & self._was_alert & stands & here)

    @cached_property
    def is_own(self) -> np.ndarray:
        if not self.machine:
            return np.zeros(len(self.library), bool)
        return self.library.on_machine(self.machine)

    def _is_sibling(self, rows: np.ndarray) -> np.ndarray:
        """Any case that is not known to be of another type of machine."""
        types = MachineTypes(self.library)
        its = self.machine_type or types.of_machine(self.machine)
        return ~types.others(its, rows) if its else np.ones(len(rows), bool)

    def _rows(self, kind: str, wanted: np.ndarray, among: np.ndarray | None) -> np.ndarray:
        rows = self.library.tables[kind].rows
        rows = rows[wanted[rows]]
        return rows if among is None else rows[among[rows]]
