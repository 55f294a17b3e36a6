"""Novelty in a stream of sensor rows: their levels, and the pattern of each."""

from collections.abc import Callable, Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np

from casebase.cells.text import listed
from casebase.errors import InputError
from casebase.model import Series
from cbr.features.series import evenly_spaced
from cbr.monitor.detect.departure import DISMISSED, Departure, clearly_beyond, foremost, likest
from cbr.monitor.detect.level import SMOOTHING, Level, without_noise
from cbr.monitor.detect.pattern import SHORTEST_SPAN, SPAN, Pattern
from cbr.monitor.detect.run_in import RunIn
from cbr.monitor.detect.silence import SensorSilence, runs_of
from cbr.monitor.rows import Window
from cbr.monitor.sources.source import Warn

FEWEST_ROWS = 5
MOST_REMEMBERED = 4000  # rows
PULSE = 30  # rows; a switch that is thrown for no longer is a command, not a state
STUCK = 16  # rows; a lively sensor that holds its value so long is left to the silence alert


class RowMemory(NamedTuple):
    rows: np.ndarray | None = None
    spans: np.ndarray | None = None
    sensors: frozenset[str] = frozenset()  # that departed
    levels: np.ndarray | None = None  # of dismissals, which must fit in every sensor


class RowNovelty:
    def __init__(
        self,
        sensors: list[str],
        healthy: list[np.ndarray],
        remembered: Mapping[str, list[np.ndarray]],
        in_time_order: bool,
    ) -> None:
        rows = np.concatenate(healthy)
        self._columns = columns = _watched(rows)
        self._sensors = [sensors[at] for at in columns]
        rows = rows[:, columns]
        self._mean = np.nanmean(rows, axis=0)
        self._constant = np.nanmax(rows, axis=0) == np.nanmin(rows, axis=0)
        self._switches = self._constant & np.isin(self._mean, (0, 1))
        resolution = np.where(self._mean, 1e-3 * np.abs(self._mean), 1e-3)
        self._scale = np.where(self._constant, resolution, np.nanstd(rows, axis=0))
        healthy = list(map(self._standard, healthy))
        self._lively = np.isfinite(SensorSilence.fit(healthy).most_frozen)
        self._level = Level(np.concatenate(healthy), in_time_order)
        self._pattern = Pattern.fit(list(map(_bridged, healthy))) if in_time_order else None
        calm = _bridged(max(healthy, key=len))[-SPAN:]
        self._memories = {
            name: self._memory(list(map(self._standard, parts)), name == DISMISSED, calm)
            for name, parts in remembered.items()
        }

    def departure(self, window: Window, run_in: RunIn, warn: Warn) -> Departure:
        rows = self._as_set(window.recent.values[-window.new - SPAN :], window.new, run_in, warn)
        pattern, limits = self._pattern, np.ones(rows.shape[1])
        if pattern:
            limits = run_in.limits(pattern.limit, pattern.margin, len(limits))

        def scores(memory: RowMemory) -> tuple[float, np.ndarray]:
            level = self._level.score(rows, window.new, memory.rows, memory.levels)
            return level, self._pattern_distances(rows, window, memory) / limits

        level, patterns = scores(RowMemory())
        like, latest = None, rows[-max(window.new, SMOOTHING // 2) :]
        if self._memories and max(level, patterns.max()) > 1:
            worst = self._level.model.blame(latest) if level > 1 else patterns
            like = self._likest(scores, foremost(self._sensors, worst), by_level=level > 1)
        if max(level, patterns.max()) > 0.5 and DISMISSED in self._memories:
            level, patterns = scores(self._memories[DISMISSED])
        score, sensors, clear = float(max(level, patterns.max())), [], []
        if pattern:
            if level <= 1 < score and run_in.is_beginning(pattern.span):
                warn(
                    self._now_usual("moved unlike the healthy cases", np.flatnonzero(patterns > 1))
                )
            run_in.learn(patterns * limits, window.new, pattern.span, score > 1)
        if score > 0.5:
            blame = self._level.model.blame(latest)
            sensors = foremost(self._sensors, blame if level > min(1, patterns.max()) else patterns)
            clear = clearly_beyond(self._sensors, np.maximum(blame * (level > 1), patterns))
        return Departure(score, sensors, like, lingering=level <= 1, clear=clear)

    def _likest(
        self,
        scores: Callable[[RowMemory], tuple[float, np.ndarray]],
        departed: list[str],
        by_level: bool,
    ) -> str | None:
        found = {n: scores(its) for n, its in self._memories.items() if its.sensors & {*departed}}
        return likest({n: level if by_level else max(rest) for n, (level, rest) in found.items()})

    def _memory(self, parts: list[np.ndarray], is_dismissed: bool, calm: np.ndarray) -> RowMemory:
        events = [rows for rows in map(self._level.departing, parts) if len(rows)]
        departed = {s for e in events for s in foremost(self._sensors, self._level.model.blame(e))}
        rows = np.concatenate(events)[-MOST_REMEMBERED:] if events else None
        spans = levels = None
        if events and is_dismissed:
            levels = np.concatenate(list(map(without_noise, events)))[-MOST_REMEMBERED:]
        if self._pattern:
            parts = list(map(_bridged, parts))
            if is_dismissed:
                parts = [_come_and_gone(each, calm) for each in parts]
            if (spans := self._pattern.remembered(parts)) is not None:
                departed.update(compress(self._sensors, np.isfinite(spans).any(axis=(1, 2))))
        return RowMemory(rows, spans, frozenset(departed), levels)

    def _pattern_distances(self, rows: np.ndarray, window: Window, memory: RowMemory) -> np.ndarray:
        if self._pattern is None or len(rows) < self._pattern.span:
            return np.zeros(rows.shape[1])
        missed = window.recent.missed[-len(rows) :]
        stuck = self._lively & (runs_of(np.diff(rows, axis=0) == 0).max(axis=0) >= STUCK)
        usable = ~stuck & (np.isnan(rows[-self._pattern.span :]).mean(axis=0) <= 0.25)
        distances = self._pattern.distances(_bridged(rows), window.new, missed, memory.spans)
        return np.where(usable, distances, 0)

    def _as_set(self, values: np.ndarray, new: int, run_in: RunIn, warn: Warn) -> np.ndarray:
        """Standardised, without the pulses of switches, and against this stream's own settings."""
        rows = self._standard(values)
        before, run_in.rows = run_in.rows, run_in.rows + new
        if not self._constant.any():
            return rows
        if before and not run_in.settings:  # so the first window still raises its alert
            steady = self._constant & (np.ptp(rows, axis=0) == 0)
            run_in.settings = np.where(steady, rows[0], 0).tolist()
            if (moved := np.flatnonzero(np.abs(run_in.settings) > 1)).size:
                warn(self._now_usual("held another value than in the healthy cases", moved))
        if len(run_in.settings) == rows.shape[1]:
            rows -= run_in.settings
        for at in np.flatnonzero(self._switches & rows.any(axis=0)):
            if np.isin(values[:, self._columns[at]], (0, 1)).all():
                rows[runs_of(rows[:, [at]] != 0)[:, 0] <= PULSE, at] = 0
        return rows

    def _standard(self, values: np.ndarray) -> np.ndarray:
        return np.asarray((values[:, self._columns] - self._mean) / self._scale)

    def _now_usual(self, how: str, columns: np.ndarray) -> str:
        names = listed([self._sensors[at] for at in columns])
        return f"{names} {how} from the start. That now counts as usual in this stream."


def _watched(rows: np.ndarray) -> np.ndarray:
    """A switch that is seen both on and off in healthy running cannot depart by itself."""
    known = np.isfinite(rows).sum(axis=0) >= FEWEST_ROWS
    if not known.any():
        raise InputError(
            f"The healthy cases hold under {FEWEST_ROWS} readings of the stream's sensors. Add a"
            " stretch of healthy running."
        )
    on, off = rows == 1, rows == 0
    toggles = (on | off | np.isnan(rows)).all(axis=0) & on.any(axis=0) & off.any(axis=0)
    return np.flatnonzero(known & ~toggles if (known & ~toggles).any() else known)


def _come_and_gone(window: np.ndarray, calm: np.ndarray) -> np.ndarray:
    """A window holds part of an event, which also begins, goes on as the window ends, and stops."""
    held = calm - calm.mean(axis=0) + np.median(window[-SHORTEST_SPAN:], axis=0)
    return np.concatenate([calm, window, window[::-1], calm, window, held, calm, held])


def _bridged(rows: np.ndarray) -> np.ndarray:
    return np.nan_to_num(evenly_spaced(Series(rows, ())))
