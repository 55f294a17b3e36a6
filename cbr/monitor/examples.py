"""The cases that a monitor learns healthy running from."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from casebase.errors import InputError
from casebase.model import MEASUREMENTS, RECORDING, SERIES
from casebase.store.alerts import Alert, confirmed_alerts
from casebase.store.streams import get_stream, readings_between
from cbr.engine.base import Base
from cbr.features.series import sensor_key, sensor_of
from cbr.healthy import Healthy
from cbr.library import Library
from cbr.monitor.detect.departure import DISMISSED
from cbr.monitor.options import Watching

FEW_CASES, MOST_RARE, MOST_DISMISSED = 4, 20, 50
MOST_AROUND = 800  # rows


@dataclass(frozen=True, eq=False)
class Examples:
    base: Base
    library: Library
    healthy: Healthy
    machine: str | None
    alerts: dict[int, Alert]  # by the number of the case that each became

    @classmethod
    def of(cls, base: Base, watching: Watching) -> Self:
        healthy = base.register(watching.healthy).healthy
        alerts = {alert.case_id or 0: alert for alert in confirmed_alerts(base.store)}
        machine = base.register().names.machine(base.evidence(watching.fields).machine)
        found = cls(base, base.library(), healthy, machine, alerts)
        if not found.kinds:
            raise InputError(
                f"{base.path} has no {' or '.join(healthy.names)} case with a series,"
                " measurements or a recording. Add a stretch of healthy running (cbr add BASE"
                f" --series FILE --diagnosis {healthy.names[0]}), or say with --healthy which"
                " diagnosis means healthy."
            )
        return found

    @cached_property
    def kinds(self) -> list[str]:
        return [kind for kind in (MEASUREMENTS, RECORDING, SERIES) if len(self.healthy_rows(kind))]

    @cached_property
    def dismissals(self) -> set[int]:
        """The numbers of the healthy cases that were alerts."""
        return set(self.library["id"][self._is_dismissed].tolist())

    def sensors(self, kind: str | None = None) -> dict[str, str]:
        """The base's name for each sensor and measurement, by `sensor_key`."""
        names: list[str] = []
        for each in self.kinds:
            if each in (SERIES, MEASUREMENTS) and kind in (None, each):
                given = self.library.tables[each].names
                names += map(sensor_of, given) if each == SERIES else given
        return {sensor_key(name): name for name in names}

    def healthy_rows(self, kind: str, among: np.ndarray | None = None) -> np.ndarray:
        """The machine's own if it has any, and real ones rather than simulated."""
        rows = self._rows(kind, self._is_healthy & ~self._is_dismissed, among)
        own = [self.library.on_machine(self.machine)] if self.machine else []
        for preferred in (*own, ~self.library["simulated"]):
            rows = rows[preferred[rows]] if preferred[rows].any() else rows
        return rows

    def fault_rows(self, kind: str, among: np.ndarray | None = None) -> np.ndarray:
        return self._rows(kind, ~self._is_healthy, among)

    def remembered(self, kind: str, among: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """Dismissed alerts, and the faults that have too few cases for the engine to be of use."""
        faults = self.fault_rows(kind, among)
        labels = self.library.labels[faults]
        counts = Counter(labels.tolist())
        rare = [label for label, count in counts.items() if count < FEW_CASES][-MOST_RARE:]
        found = {self.library.diagnoses[label]: faults[labels == label] for label in rare}
        dismissed = self._rows(kind, self._is_dismissed, among)[-MOST_DISMISSED:]
        return found | {DISMISSED: dismissed} if len(dismissed) else found

    def around(self, row: int, sensors: list[str]) -> list[np.ndarray]:
        """The samples from before a case's alert on, if it was one and they are still kept."""
        store = self.base.store
        if (alert := self.alerts.get(int(self.library["id"][row]))) is None:
            return []
        readings = readings_between(store, alert.stream_id, alert.first_row, alert.last_row)
        if not readings or get_stream(store, alert.stream_id).sensors != sensors:
            return []
        return [np.concatenate([each.samples for each in readings])[-MOST_AROUND:].astype(float)]

    @cached_property
    def _is_healthy(self) -> np.ndarray:
        return self.healthy.mask(self.library.diagnoses, self.library.labels)

    @cached_property
    def _is_dismissed(self) -> np.ndarray:
        return np.asarray(self._is_healthy & np.isin(self.library["id"], list(self.alerts)))

    def _rows(self, kind: str, wanted: np.ndarray, among: np.ndarray | None) -> np.ndarray:
        rows = self.library.tables[kind].rows
        rows = rows[(wanted & self.library.trusted)[rows]]
        return rows if among is None else rows[among[rows]]
