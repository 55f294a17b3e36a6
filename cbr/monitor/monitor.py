"""From what a source gives to readings and changes of alerts. Nothing is stored here."""

import re
import time
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace

import numpy as np

from casebase.counting import counted
from casebase.errors import InputError
from casebase.model import RECORDING, SERIES, Attachment
from casebase.names import field_named
from casebase.read import read_series
from casebase.store.changes import last_change
from casebase.store.streams import JudgedWindow
from cbr.engine.base import Base
from cbr.features.extract import Query
from cbr.features.series import sensor_key
from cbr.monitor.episodes import Transition
from cbr.monitor.examples import Examples
from cbr.monitor.judge import CLEAR, Judge, Verdict
from cbr.monitor.options import Watching
from cbr.monitor.parsing import Parser, Wanted
from cbr.monitor.rows import Rows, Window
from cbr.monitor.sources.source import Arrival, Item, Warn
from cbr.monitor.state import State
from cbr.monitor.views.choice import view_for
from cbr.monitor.views.series import SeriesView
from cbr.monitor.views.stretches import in_columns
from cbr.monitor.views.view import Look, View
from cbr.monitor.views.waveform import WaveformView
from cbr.monitor.views.waveform_cases import described
from cbr.monitor.windows import Sliding

Output = JudgedWindow | Transition | Verdict
SAME_RATE = 0.02
SMALLEST_GAP = 5  # rows
OVERFLOW = (
    "Unless they were never sent, the broker dropped them while this monitor was away: its backlog"
    " overflowed (mosquitto keeps max_queued_messages, 1,000), or they were sent with QoS 0."
)
_WINDOW_FILE = re.compile(r"\b(rows|samples) \d+-\d+\.(csv|np[yz])\b")  # which the user never had


def named_sensors(examples: Examples, watching: Watching) -> dict[str, str]:
    """Those to look for in a stream. A waveform's channels may be called anything."""
    return {} if "channel" in map(field_named, watching.fields) else examples.sensors()


class Monitor:
    """The view is chosen when the first samples show what the stream is."""

    def __init__(
        self, base: Base, watching: Watching, state: State, warn: Warn, tell: Callable[[str], None]
    ) -> None:
        self.state = state
        self.view: View | None = None
        self._base, self._watching, self._warn, self._tell = base, watching, warn, tell
        self._change, self._examples = last_change(base.store), Examples.of(base, watching)
        self.parser = Parser(
            state.place, named_sensors(self._examples, watching), self._choose, warn
        )
        self._has_judged = False
        self._last_row = fault.row if (fault := state.episodes.fault) else 0  # of the latest window
        self.usable_rows = 0  # that had a reading, and were neither late nor repeated
        self.unjudged: str | None = None  # why the last window was not judged
        self.may_have_lost = False  # what a broker held back just now may be incomplete

    def take(self, item: Item) -> Iterator[Output]:
        self._catch_up()
        if isinstance(item, bytes):
            for rows in self.parser.rows(item):
                yield from self._rows(rows)
        elif isinstance(item, Arrival):
            yield from self._file(item)
        elif item:
            if not self.view:
                self._use(WaveformView.of_file(self._examples, self._watching, item))
            rows = Rows.of(item.samples, self.state.place.row)
            self.state.place.row += len(rows)
            yield from self._rows(rows)

    def finish(self) -> Iterator[Output]:
        self.parser.finish()
        if self.view and (rest := self.state.buffer.rows):
            for window in self.view.plan.cutter.cut(self.state.buffer, rest[:0], ended=True):
                yield from self._judged(Look(window, self.view.query))
        if not self._has_judged:
            self._warn("The stream ended before a whole window came, so nothing was judged.")
            return
        self._tell_of_rest()
        if self.view and (lead := self.state.suspicion.unheeded(self.view.plan.kind)):
            self._warn(lead)

    def pause(self) -> Iterator[Output]:
        """No more may come, as after a trip. The rows since the last window can open an alert.

        Otherwise they wait for their window, so that a pause changes no verdict.
        """
        view, state = self.view, self.state
        if not (view and state.buffer.rows):
            return
        if not isinstance(cutter := view.plan.cutter, Sliding) or state.episodes.fault:
            self._tell_of_rest()
            return
        for window in cutter.cut(buffer := replace(state.buffer), state.buffer.rows[:0], True):
            look = Look(window, view.query)
            try:
                departs = view.departure(look, deepcopy(state.run_in)).score > CLEAR
            except InputError:
                departs = True  # judging it says what is wrong
            if departs:
                state.buffer = buffer
                yield from self._judged(look)

    def _tell_of_rest(self) -> None:
        rows = self.state.buffer.rows
        if rows and (left := int((rows.numbers > self._last_row).sum())):
            self._warn(f"Not judged, as too few for a window: the last {counted(left, 'row')}.")

    @property
    def step(self) -> float | None:
        """Seconds from row to row, as the stream's clock or else the cases have it."""
        return self.state.order.step or (self.view.plan.step if self.view else None)

    def _choose(self, titles: list[str], cells: list[str], is_json: bool) -> Wanted:
        view = view_for(
            self._examples, self._watching, titles, cells, is_json, self._warn, self._tell
        )
        return Wanted(self._use(view).plan.sensors, view.plan.labels)

    def _use(self, view: View) -> View:
        self.view, self._judge = view, Judge(view, self._examples, self._watching)
        plan = view.plan
        self.state.follow(repr((plan.kind, plan.sensors, plan.labels, plan.length, plan.hop)))
        self._tell(f"Watching {len(plan.sensors)} sensor(s) {plan.description}.")
        return view

    def _catch_up(self) -> None:
        """With cases that were confirmed, added or removed meanwhile."""
        if (change := last_change(self._base.store)) == self._change:
            return
        self._change = change
        try:
            examples = Examples.of(self._base, self._watching)
            if self.view:
                if self.view.plan.kind not in examples.kinds:
                    raise InputError("No healthy case of this stream's kind is left.")
                self.view.learn(examples)
                self._judge = Judge(self.view, examples, self._watching)
            self._examples = examples
        except InputError as error:
            self._warn(f"{error} Going on with the cases as they were.")

    def _rows(self, rows: Rows) -> Iterator[Output]:
        assert self.view
        plan, state = self.view.plan, self.state
        if plan.kind != RECORDING:
            drop_late = plan.kind == SERIES and isinstance(plan.cutter, Sliding)
            rows = state.order.sift(rows, drop_late, self._warn)
        elif not self._has_judged:
            self._check_rate(rows.times)
        self.usable_rows += int(np.isfinite(rows.values).any(axis=1).sum())
        yield from self._gaps(rows)
        for window in plan.cutter.cut(state.buffer, rows) if rows else ():
            yield from self._judged(Look(window, self.view.query))

    def _gaps(self, rows: Rows) -> Iterator[Transition]:
        """Only one that is unusual for this stream counts: many a logger pauses between cycles."""
        order = self.state.order
        for at in np.flatnonzero(np.isfinite(rows.missed) & (rows.missed >= SMALLEST_GAP)):
            missed, row = rows.missed[at], int(rows.numbers[at])
            gap = f"About {missed:,.0f} rows are missing before row {row}"
            if missed > 2 * order.usual_gap and self.may_have_lost:
                self.may_have_lost = False
                self._warn(f"{gap}. {OVERFLOW}")
                yield from self.state.episodes.lost(row, f"about {missed:,.0f} rows")
                continue
            if missed > 2 * order.usual_gap:
                self._warn(f"{gap}.")
            order.usual_gap = max(order.usual_gap, min(order.longest_gap, float(missed)))
            order.longest_gap = max(order.longest_gap, float(missed))

    def _check_rate(self, times: np.ndarray) -> None:
        """At a wrong rate every frequency would be wrong."""
        assert self.view and self.view.plan.step
        if len(times) > 100 and (span := times[-1] - times[0]) > 0:
            rate, assumed = (len(times) - 1) / span, 1 / self.view.plan.step
            is_even = np.diff(times).max() <= 0.05 * span
            if is_even and abs(rate / assumed - 1) > SAME_RATE + 2 * np.diff(times).max() / span:
                raise InputError(
                    f"The stream's time column runs at about {rate:.4g} Hz, not {assumed:g}."
                    " Give --set sample_rate=HZ."
                )

    def _file(self, arrival: Arrival) -> Iterator[Output]:
        """A file is one window, and counts as one row."""
        kinds, place = self._examples.kinds, self.state.place
        if RECORDING not in kinds and SERIES not in kinds:
            raise InputError("The base's cases are single rows. Watch a file, not a folder.")
        place.row += 1
        try:
            file = Attachment.from_bytes(arrival.path.name, arrival.path.read_bytes())
            query, values = (self._series_file if self._is_series(file) else self._recording_file)(
                file
            )
            assert self.view
            if self.view.plan.kind not in query.kinds or len(values.T) != len(
                self.view.plan.sensors
            ):
                raise InputError(f"{arrival.path.name} has other sensors than the files before it.")
        except (InputError, OSError) as error:
            self.unjudged = f"{str(error).rstrip('.')}. The file was skipped."
            self._warn(self.unjudged)
            if " is silent" in str(error):
                yield from self.state.episodes.silent([], place.row, arrival.path.name)
            return
        self.usable_rows += 1
        rows = replace(Rows.of(values), numbers=np.full(len(values), place.row))
        yield from self._judged(Look(Window(rows, len(rows), len(rows)), lambda _: query), True)

    def _is_series(self, file: Attachment) -> bool:
        """A table may be a waveform too. That of a series names the base's sensors."""
        kinds = [self.view.plan.kind] if self.view else self._examples.kinds
        if SERIES not in kinds or RECORDING not in kinds:
            return SERIES in kinds
        if not file.name.lower().endswith((".csv", ".tsv", ".txt")):
            return False
        known = self._examples.sensors(SERIES)
        return any(sensor_key(title) in known for title in read_series(file).sensors)

    def _series_file(self, file: Attachment) -> tuple[Query, np.ndarray]:
        base, series = self._base, read_series(file)
        titles = list(series.sensors)
        view = self.view or self._use(
            SeriesView(self._examples, self._watching, titles, self._warn, self._tell)
        )
        query = base.query(base.evidence({**self._watching.fields, "series": file}))
        return query, in_columns(series, view.plan.sensors)

    def _recording_file(self, file: Attachment) -> tuple[Query, np.ndarray]:
        query = self._base.query(described(self._examples, self._watching, file))
        assert query.recording
        if not self.view:
            self._use(WaveformView.of_file(self._examples, self._watching, query.recording))
        return query, query.recording.samples

    def _judged(self, look: Look, alone: bool = False) -> Iterator[Output]:
        assert self.view
        view, state, window = self.view, self.state, look.window
        plan = replace(view.plan, hop=view.plan.length, calm_windows=1) if alone else view.plan
        new, self._last_row = window.recent.values[-window.new :], window.row
        missing, frozen = view.silence.silent(new, state.runs)
        rests = isinstance(view, SeriesView) and view.rests(window, state.run_in)
        if rests:  # any sensor may hold its value, which shows neither that it is dead nor alive
            silence = state.episodes.silence
            frozen &= np.isin(plan.sensors, silence.finding.sensors if silence else [])
        # In a fault, a sensor may sit at its stop.
        if not state.episodes.fault or state.episodes.silence:
            missing = missing | frozen
        silent = [plan.sensors[at] for at in np.flatnonzero(missing)]
        yield from state.episodes.silent(silent or None, window.row, new.tobytes() if silent else 0)
        departure = probability = None
        try:
            if not rests and np.isfinite(window.rows.values).any():
                naming = state.episodes.is_naming(plan)
                verdict = self._judge.verdict(look, plan, state.run_in, state.suspicion, naming)
                departure, probability = verdict.departure.score, verdict.probability
                for change in list(state.episodes.judged(verdict, plan)):
                    for warning in change.evidence.answer.warnings if change.evidence else ():
                        self._warn(warning if alone else _WINDOW_FILE.sub("the window", warning))
                    yield change
                yield verdict
                self._has_judged, self.unjudged = True, None
        except InputError as error:
            if not silent:
                self.unjudged = _WINDOW_FILE.sub("it", f"A window was not judged: {error}")
                self._warn(self.unjudged)
        yield JudgedWindow(window.row, time.time(), departure, probability, view.to_keep(window))
