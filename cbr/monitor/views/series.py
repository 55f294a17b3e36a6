"""A stream of sensor rows, judged in sliding windows or whole cycles."""

import csv
import io
import math
from dataclasses import replace

import numpy as np
import orjson

from casebase.errors import InputError
from casebase.model import SERIES, Attachment, Series
from cbr.features.extract import Query
from cbr.features.series import sensor_key, series_features
from cbr.monitor.cycles import EqualCycles
from cbr.monitor.detect.departure import Departure, clearly_beyond, foremost
from cbr.monitor.detect.features import FEWEST_EXAMPLES, FeatureNovelty, Values, varied_like
from cbr.monitor.detect.pattern import FEWEST_SPANS, SHORTEST_SPAN, SPAN
from cbr.monitor.detect.rows import RowNovelty
from cbr.monitor.detect.run_in import RunIn
from cbr.monitor.detect.silence import SensorSilence
from cbr.monitor.examples import Examples
from cbr.monitor.marked_cycles import MarkedCycles
from cbr.monitor.options import Watching
from cbr.monitor.rest import standing_level
from cbr.monitor.rows import Rows, Window
from cbr.monitor.shared import shared
from cbr.monitor.sources.source import Warn
from cbr.monitor.unequal_cycles import UnequalCycles
from cbr.monitor.views.series_cases import (
    AMPLE_CYCLES,
    AMPLE_ROWS,
    FEWEST_CYCLES,
    MOST_CASES,
    Outline,
    having,
    healthy_rows,
    latest,
    series_of,
)
from cbr.monitor.views.stretches import in_columns, stretches
from cbr.monitor.views.view import Limits, Look, WindowPlan
from cbr.monitor.windows import Buffer, Sliding

CUT_ERROR = 0.02  # of a cycle's length, at either end
OVERDUE = 1.5  # times the longest known cycle
CALM_ROWS = 32  # that may pass without asking the engine


class SeriesView:
    def __init__(
        self, examples: Examples, watching: Watching, titles: list[str], warn: Warn, tell: Warn
    ) -> None:
        self._base, self._warn = examples.base, warn
        self._evidence = examples.base.evidence(watching.fields)
        known = examples.sensors(SERIES)
        sensors = [title for title in titles if sensor_key(title) in known]
        self._outline, self._ample = _outline(examples, watching, sensors)
        self.plan = _plan(self._outline, watching, sensors, warn)
        if isinstance(self.plan.cutter, UnequalCycles):
            tell("The cycles differ in length. Preparing to find them takes 10 to 30 s.")
        self.learn(examples)

    def learn(self, examples: Examples) -> None:
        sensors, cutter = self.plan.sensors, self.plan.cutter
        rows = healthy_rows(examples, sensors, self._ample)
        remembered = examples.remembered(SERIES, having(examples, sensors))
        key = SERIES, examples.mark(rows, remembered), tuple(sensors), type(cutter)
        self._limits = shared(key, lambda: self._learned(examples, rows, remembered))
        self.silence = self._limits.silence

    def _learned(
        self, examples: Examples, rows: np.ndarray, remembered: dict[str, np.ndarray]
    ) -> Limits[RowNovelty | FeatureNovelty]:
        sensors = self.plan.sensors
        healthy = [in_columns(each, sensors) for each in latest(examples, rows)]
        if isinstance(self.plan.cutter, Sliding):
            healthy = stretches(healthy)
            events = {name: _samples(examples, its, sensors) for name, its in remembered.items()}
            return Limits(RowNovelty(sensors, healthy, events, True), SensorSilence.fit(healthy))
        cycles = [cycle for case in healthy for cycle in self._cycles_in(case)]
        found = [each for cycle in cycles for each in self._as_cut(cycle)]
        if len(cycles) < FEWEST_EXAMPLES:
            found += varied_like(found, _faults(examples, sensors))
        table = examples.library.tables[SERIES]
        known = {name: [table.features(r).values for r in its] for name, its in remembered.items()}
        return Limits(
            FeatureNovelty(sensors, found, known, len(cycles)), SensorSilence.fit(healthy)
        )

    def _cycles_in(self, case: np.ndarray) -> list[np.ndarray]:
        """A long case is a stretch of many."""
        cutter = self.plan.cutter
        if len(case) < 2 * self.plan.length or isinstance(cutter, MarkedCycles):
            return [case]
        if isinstance(cutter, UnequalCycles):
            cutter = replace(cutter, warn=lambda _: None)
        windows = cutter.cut(Buffer(), Rows.of(case), ended=True)
        return [each.rows.values for each in windows if not each.idle]

    def _as_cut(self, cycle: np.ndarray) -> list[Values]:
        """The features of a cycle, and of the same one cut a little early or late."""
        cuts, error = [cycle], max(1, round(CUT_ERROR * len(cycle)))
        if not isinstance(self.plan.cutter, MarkedCycles):
            around = np.r_[cycle[-error:], cycle, cycle[:error]]
            cuts += [around[: len(cycle)], around[-len(cycle) :]]
        return [series_features(Series(each, tuple(self.plan.sensors))) for each in cuts]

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
        novelty = self._limits.novelty
        if isinstance(novelty, RowNovelty):
            return novelty.departure(look.window, run_in, self._warn)
        departure = novelty.departure(look.query.features[SERIES].values)
        if not look.window.idle:
            return departure
        # Beside a cycle, every sensor that stands still is odd. Beside rest, only some are.
        gaps = self._outline.rest.distances(standing_level(look.window.rows.values), [])
        return replace(
            departure,
            sensors=foremost(self.plan.sensors, gaps),
            clear=clearly_beyond(self.plan.sensors, gaps),
        )

    def rests(self, window: Window, run_in: RunIn) -> bool:
        """Whether it is a healthy machine's standstill, which there is no need to judge."""
        before, run_in.resting = run_in.resting, []
        if window.idle:
            level = standing_level(window.rows.values)
            if self._outline.rest.distances(level, before).max() <= 1:
                run_in.resting = level.tolist()
        return bool(run_in.resting)

    def to_keep(self, window: Window) -> np.ndarray:
        return window.recent.values[-window.new :]


def _outline(examples: Examples, watching: Watching, sensors: list[str]) -> tuple[Outline, int]:
    """With how many cycles of its own the machine needs no sibling's; 0 if they are no cycles."""
    usual = healthy_rows(examples, sensors, 0)
    is_day_one = len(usual) == 1 and not len(examples.fault_rows(SERIES))
    if not (watching.window or watching.hop or (is_day_one and not watching.cycle)):
        # Siblings may run another cycle.
        for ample in (AMPLE_CYCLES, FEWEST_CYCLES):
            found = Outline.of(examples, healthy_rows(examples, sensors, ample), sensors)
            if found.is_cyclic or watching.cycle:
                return found, ample
    return Outline.of(examples, usual, sensors), 0


def _plan(outline: Outline, watching: Watching, sensors: list[str], warn: Warn) -> WindowPlan:
    length, step, rest = outline.length, outline.step, outline.rest
    if watching.cycle:
        overdue = math.ceil(OVERDUE * outline.longest)
        marked = MarkedCycles(length, overdue, rest, "cycle" in watching.cycle.casefold(), warn)
        text = f"in whole cycles, as {watching.cycle} marks them"
        return WindowPlan(SERIES, sensors, [watching.cycle], marked, length, length, step, text)
    if outline.shape and not (watching.window or watching.hop):
        if outline.is_cyclic:
            templates, text = outline.templates, f"in whole cycles of about {length} rows"
            cutter = (
                UnequalCycles(templates, rest, warn)
                if templates
                else EqualCycles(outline.shape, rest)
            )
            return WindowPlan(SERIES, sensors, [], cutter, length, length, step, text)
        warn(
            f"The healthy cases look like machine cycles, but it takes {FEWEST_CYCLES} to find"
            " cycles in a stream. Sliding windows are used: add more, and start the monitor again."
        )
    if outline.fault_length:
        length = outline.fault_length
    elif outline.count < FEWEST_CYCLES or length >= AMPLE_ROWS:  # long stretches, not windows
        length = min(length, max(SHORTEST_SPAN, min(SPAN, length // FEWEST_SPANS)))
    length = watching.window or length
    if length < 2:
        raise InputError("A window of a series needs 2 rows or more. Give a longer --window.")
    hop = watching.hop or max(1, min(length // 8, max(SHORTEST_SPAN, length // SPAN)))
    sliding = Sliding(length, hop, min(length, SHORTEST_SPAN), SPAN, last=1)
    text = f"in windows of {length} rows, every {hop}"
    return WindowPlan(SERIES, sensors, [], sliding, length, hop, step, text, CALM_ROWS // hop)


def _faults(examples: Examples, sensors: list[str]) -> list[list[Values]]:
    """The features of each diagnosis's cases."""
    rows = examples.fault_rows(SERIES, having(examples, sensors))[-MOST_CASES:]
    table, labels = examples.library.tables[SERIES], examples.library.labels[rows]
    return [[table.features(row).values for row in rows[labels == at]] for at in np.unique(labels)]


def _samples(examples: Examples, rows: np.ndarray, sensors: list[str]) -> list[np.ndarray]:
    return [
        part
        for row in rows
        for part in (*examples.around(row, sensors), in_columns(series_of(examples, row), sensors))
    ]
