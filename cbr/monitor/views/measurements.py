"""A stream whose every row is a query of measurements."""

import math
from dataclasses import replace

import numpy as np

from casebase.errors import InputError
from casebase.model import MEASUREMENTS, Measurement
from cbr.features.extract import Query
from cbr.features.series import sensor_key
from cbr.monitor.detect.departure import Departure
from cbr.monitor.detect.pattern import SPAN
from cbr.monitor.detect.rows import RowNovelty
from cbr.monitor.detect.run_in import RunIn
from cbr.monitor.detect.screen import FaultScreen
from cbr.monitor.detect.silence import SensorSilence
from cbr.monitor.examples import Examples
from cbr.monitor.options import Watching
from cbr.monitor.rows import Window
from cbr.monitor.shared import shared
from cbr.monitor.sources.source import Warn
from cbr.monitor.views.view import Limits, Look, WindowPlan
from cbr.monitor.windows import Sliding

AMPLE_ROWS, MOST_ROWS = 200, 20_000
CALM_ROWS = 30  # that may pass without asking the engine, while none lies near a fault
FOLLOWS_ON = 0.5  # the correlation of a sensor with its previous row that shows time order


class MeasurementView:
    def __init__(self, examples: Examples, watching: Watching, keys: list[str], warn: Warn) -> None:
        if watching.window or watching.hop or watching.cycle:
            raise InputError(
                "The base's cases are single rows. Leave out --window, --hop and --cycle."
            )
        self._base, self._warn = examples.base, warn
        self._evidence = examples.base.evidence(watching.fields)
        table = examples.library.tables[MEASUREMENTS]
        names = sorted(
            (name for name in table.names if sensor_key(name) in keys),
            key=lambda name: keys.index(sensor_key(name)),
        )
        sensors = [name for name in names if name not in table.categories]
        labels = [name for name in names if name in table.categories]
        cutter = Sliding(1, 1, 1, SPAN)
        self.plan = WindowPlan(
            MEASUREMENTS, sensors, labels, cutter, 1, 1, None, "row by row", CALM_ROWS
        )
        self.learn(examples)

    def learn(self, examples: Examples) -> None:
        table, sensors = examples.library.tables[MEASUREMENTS], self.plan.sensors
        having = np.zeros(len(examples.library), bool)
        having[table.rows] = np.isfinite(table.matrix(table.rows, sensors)).any(axis=1)
        rows = examples.healthy_rows(
            MEASUREMENTS, lambda its: len(its) >= AMPLE_ROWS, MOST_ROWS, having
        )
        remembered, faults = (
            examples.remembered(MEASUREMENTS),
            examples.fault_rows(MEASUREMENTS, having),
        )
        self._limits = shared(
            (MEASUREMENTS, examples.mark(rows, remembered), *sensors),
            lambda: self._learned(examples, rows, remembered),
        )
        self._screen = shared(
            (FaultScreen, examples.mark(rows, faults), *sensors),
            lambda: FaultScreen(table.matrix(rows, sensors), table.matrix(faults, sensors)),
        )
        self.silence = self._limits.silence

    def _learned(
        self, examples: Examples, rows: np.ndarray, remembered: dict[str, np.ndarray]
    ) -> Limits[RowNovelty]:
        table, sensors = examples.library.tables[MEASUREMENTS], self.plan.sensors
        healthy = table.matrix(rows, sensors)
        events = {
            name: [
                part
                for row in its
                for part in (table.matrix(row[None], sensors), *examples.around(row, sensors))
            ]
            for name, its in remembered.items()
        }
        ordered = _in_time_order(healthy)
        novelty, silence = (
            RowNovelty(sensors, [healthy], events, ordered),
            SensorSilence.fit([healthy]),
        )
        if not ordered:  # such rows do not show how long a sensor may hold its value
            silence = replace(silence, most_frozen=np.full(len(sensors), np.inf))
        return Limits(novelty, silence)

    def query(self, window: Window) -> Query:
        row, plan = window.rows, self.plan
        numbers = zip(plan.sensors, row.values[0].tolist(), strict=True)
        words = zip(plan.labels, row.labels[0].tolist(), strict=True)
        known = {name: value for name, value in numbers if not math.isnan(value)}
        rpm = known.pop("rpm", self._evidence.rpm)
        given: dict[str, Measurement] = {**known, **{name: word for name, word in words if word}}
        measurements = self._evidence.measurements | given
        return self._base.query(replace(self._evidence, measurements=measurements, rpm=rpm))

    def departure(self, look: Look, run_in: RunIn) -> Departure:
        found = self._limits.novelty.departure(look.window, run_in, self._warn)
        labels = look.window.recent.labels[-2:]
        is_relabelled = len(labels) < 2 or bool((labels[0] != labels[1]).any())
        return replace(
            found, suspect=is_relabelled or self._screen.suspects(look.window.rows.values)
        )

    def to_keep(self, window: Window) -> np.ndarray:
        return window.rows.values


def _in_time_order(rows: np.ndarray) -> bool:
    whole = rows[np.isfinite(rows).all(axis=1)]
    if len(whole) < 2 * SPAN:
        return False
    moving = whole[:, np.ptp(whole, axis=0) > 0]
    follows = 1 - np.diff(moving, axis=0).var(axis=0) / (2 * moving.var(axis=0))
    return bool(moving.size and (follows > FOLLOWS_ON).mean() >= 1 / 3)
