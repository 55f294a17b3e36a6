"""A stream of sensor rows, judged in sliding windows or whole cycles."""

import csv
import io
from dataclasses import replace

import numpy as np
import orjson

from casebase.errors import InputError
from casebase.model import SERIES, Attachment, Series
from casebase.read import read_series
from cbr.features.extract import Query
from cbr.features.series import sensor_key, series_features
from cbr.monitor.detect.departure import Departure
from cbr.monitor.detect.features import FeatureNovelty
from cbr.monitor.detect.pattern import FEWEST_SPANS, SHORTEST_SPAN, SPAN
from cbr.monitor.detect.rows import RowNovelty
from cbr.monitor.detect.run_in import RunIn
from cbr.monitor.detect.silence import SensorSilence
from cbr.monitor.examples import Examples
from cbr.monitor.options import Watching
from cbr.monitor.rows import Rows, Window
from cbr.monitor.sources.source import Warn
from cbr.monitor.views.stretches import in_columns, stretches
from cbr.monitor.views.view import Look, WindowPlan
from cbr.monitor.windows import FEWEST_CYCLES, Buffer, MarkedCycles, ShapedCycles, Sliding

MOST_CASES, MOST_ROWS = 400, 50_000
CASES_MEASURED = 15


class SeriesView:
    def __init__(
        self, examples: Examples, watching: Watching, titles: list[str], warn: Warn
    ) -> None:
        self._base, self._warn = examples.base, warn
        self._evidence = examples.base.evidence(watching.fields)
        known = examples.sensors(SERIES)
        sensors = [title for title in titles if sensor_key(title) in known]
        self.plan = _plan(examples, watching, sensors, warn)
        self.learn(examples)

    def learn(self, examples: Examples) -> None:
        sensors, cutter = self.plan.sensors, self.plan.cutter
        among = _having(examples, sensors)
        healthy = [in_columns(each, sensors) for each in _healthy(examples, among)]
        remembered = examples.remembered(SERIES, among).items()
        self._novelty: RowNovelty | FeatureNovelty
        if isinstance(cutter, Sliding):
            healthy = stretches(healthy)
            events = {name: _samples(examples, rows, sensors) for name, rows in remembered}
            self._novelty = RowNovelty(sensors, healthy, events, True, self._warn)
        else:
            cycles = list(healthy)
            if isinstance(cutter, ShapedCycles) and not cutter.even:  # cut as the stream will be
                found = cutter.cut(Buffer(), Rows.of(np.concatenate(healthy)), ended=True)
                recut = [window.rows.values for window in found]
                cycles = [each for pair in zip(healthy, recut, strict=False) for each in pair]
            table = examples.library.tables[SERIES]
            self._novelty = FeatureNovelty(
                sensors,
                [series_features(Series(cycle, tuple(sensors))) for cycle in cycles],
                {name: [table.features(row).values for row in rows] for name, rows in remembered},
            )
        self.silence = SensorSilence.fit(healthy)

    def query(self, window: Window) -> Query:
        """By way of the file that a user would have saved, so that the answer is the same."""
        rows, titles = window.rows, self.plan.sensors
        table = rows.values
        if (np.diff(rows.times) > 0).all():
            table, titles = np.c_[rows.times, table], ["time [s]", *titles]
        header = io.StringIO()
        csv.writer(header, lineterminator="\n").writerow(titles)
        cells = orjson.dumps(np.ascontiguousarray(table), option=orjson.OPT_SERIALIZE_NUMPY)
        lines = cells[2:-2].replace(b"],[", b"\n").replace(b"null", b"nan")
        name = f"rows {rows.numbers[0]}-{window.row}.csv"
        file = Attachment.from_bytes(name, header.getvalue().encode() + lines + b"\n")
        return self._base.query(replace(self._evidence, series=file))

    def departure(self, look: Look, run_in: RunIn) -> Departure:
        if isinstance(self._novelty, RowNovelty):
            return self._novelty.departure(look.window, run_in)
        return self._novelty.departure(look.query.features[SERIES].values)

    def to_keep(self, window: Window) -> np.ndarray:
        return window.recent.values[-window.new :]


def _plan(examples: Examples, watching: Watching, sensors: list[str], warn: Warn) -> WindowPlan:
    among = _having(examples, sensors)
    healthy = _healthy(examples, among)
    faults = [_series(examples, row) for row in _spread(examples.fault_rows(SERIES, among))]
    steps = [np.median(np.diff(each.times)) for each in healthy if each.times is not None]
    step = float(np.median(steps)) if steps else None
    length = _usual_length(healthy)
    if watching.cycle:
        marked = MarkedCycles(length, "cycle" in watching.cycle.casefold(), warn)
        text = f"in whole cycles, as {watching.cycle} marks them"
        return WindowPlan(SERIES, sensors, [watching.cycle], marked, length, length, step, text)
    if not (watching.window or watching.hop):
        cases = [in_columns(each, sensors) for each in healthy]
        if shaped := ShapedCycles.of(cases, length):
            text = f"in whole cycles of about {length} rows"
            return WindowPlan(SERIES, sensors, [], shaped, length, length, step, text)
    if faults:
        length = _usual_length(faults)
    elif len(healthy) < FEWEST_CYCLES:  # long stretches, not windows
        length = min(length, max(SHORTEST_SPAN, min(SPAN, length // FEWEST_SPANS)))
    length = watching.window or length
    if length < 2:
        raise InputError("A window of a series needs 2 rows or more. Give a longer --window.")
    hop = watching.hop or max(1, min(length // 8, max(SHORTEST_SPAN, length // SPAN)))
    sliding = Sliding(length, hop, min(length, SHORTEST_SPAN), SPAN)
    text = f"in windows of {length} rows, every {hop}"
    return WindowPlan(SERIES, sensors, [], sliding, length, hop, step, text)


def _having(examples: Examples, sensors: list[str]) -> np.ndarray:
    """A mask of the cases with any of these sensors."""
    library, names = examples.library, [f"{sensor_key(sensor)}: mean" for sensor in sensors]
    table, mask = library.tables[SERIES], np.zeros(len(library), bool)
    columns = [table.columns[name] for name in names if name in table.columns]
    mask[table.rows] = np.isfinite(table.values[:, columns]).any(axis=1)[table.slots[table.rows]]
    return mask


def _healthy(examples: Examples, among: np.ndarray) -> list[Series]:
    """The latest cases, oldest first."""
    found: list[Series] = []
    for row in examples.healthy_rows(SERIES, among)[: -MOST_CASES - 1 : -1]:
        found.insert(0, _series(examples, row))
        if sum(len(each.values) for each in found) > MOST_ROWS:
            break
    if not found:
        raise InputError("No healthy case has the stream's sensors. Add a healthy stretch of them.")
    return found


def _samples(examples: Examples, rows: np.ndarray, sensors: list[str]) -> list[np.ndarray]:
    return [
        part
        for row in rows
        for part in (*examples.around(row, sensors), in_columns(_series(examples, row), sensors))
    ]


def _series(examples: Examples, row: int) -> Series:
    file = examples.library.evidence(row).series
    assert file
    return read_series(file)


def _spread(rows: np.ndarray) -> np.ndarray:
    return rows[:: max(1, len(rows) // CASES_MEASURED)]


def _usual_length(cases: list[Series]) -> int:
    return sorted(len(each.values) for each in cases)[len(cases) // 2]
