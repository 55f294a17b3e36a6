"""Novelty in a stream of sensor rows: their levels, and the pattern of each."""

from dataclasses import dataclass, field

import numpy as np

from casebase.cells.text import listed
from casebase.errors import InputError
from casebase.model import Series
from cbr.features.series import evenly_spaced
from cbr.monitor.detect.departure import Departure, foremost
from cbr.monitor.detect.level import SMOOTHING, Level
from cbr.monitor.detect.pattern import SPAN, Pattern
from cbr.monitor.rows import Window
from cbr.monitor.sources.source import Warn

FEWEST_ROWS = 5
RUN_IN_ROWS = 8 * SPAN
RUN_IN_LENIENCE = 2.0
MOST_TOLERATED = 4000


@dataclass
class RunIn:
    """What a stream's first rows show to be usual for it, beyond the healthy cases.

    Stored cases are older than the stream, and its patterns and settings have often moved a little.
    Distances wait in `recent` and `earlier`, so that the onset of a fault is not taken for usual.
    """

    rows: int = 0
    settings: list[float] = field(default_factory=list)
    usual: list[float] = field(default_factory=list)
    earlier: list[float] = field(default_factory=list)
    recent: list[float] = field(default_factory=list)

    def learn(self, distances: np.ndarray, new: int, span: int, abnormal: bool) -> None:
        if not self.usual:
            self.usual = distances.tolist()
        if abnormal or not self.recent:
            self.earlier = self.recent = self.usual
        if not abnormal:
            self.recent = np.maximum(self.recent, distances).tolist()
        if self.rows // span > (self.rows - new) // span:
            self.usual, self.earlier = self.earlier, self.recent


class RowNovelty:
    def __init__(
        self,
        sensors: list[str],
        healthy: list[np.ndarray],
        dismissed: list[np.ndarray],
        in_time_order: bool,
        warn: Warn,
    ) -> None:
        rows = np.concatenate(healthy)
        self._columns = columns = _watched(rows)
        self._sensors, self._warn = [sensors[at] for at in columns], warn
        rows = rows[:, columns]
        self._mean = np.nanmean(rows, axis=0)
        self._constant = np.nanmax(rows, axis=0) == np.nanmin(rows, axis=0)
        self._switches = self._constant & np.isin(self._mean, (0, 1))
        resolution = np.where(self._mean, 1e-3 * np.abs(self._mean), 1e-3)
        self._scale = np.where(self._constant, resolution, np.nanstd(rows, axis=0))
        healthy, dismissed = ([self._standard(p) for p in ps] for ps in (healthy, dismissed))
        self._level = Level(np.concatenate(healthy), in_time_order)
        self._tolerated = np.concatenate(dismissed)[-MOST_TOLERATED:] if dismissed else None
        bridged = [list(map(_bridged, parts)) for parts in (healthy, dismissed)]
        self._pattern = Pattern.fit(*bridged) if in_time_order else None

    def departure(self, window: Window, run_in: RunIn) -> Departure:
        rows = self._as_set(window.recent.values[-window.new - SPAN :], window.new, run_in)
        level = plain = self._level.score(rows, window.new)
        if level > 0.5 and self._tolerated is not None:
            level = self._level.score(rows, window.new, self._tolerated)
        unexplained, patterns = self._patterns(rows, window, run_in, level)
        score, sensors = max(level, patterns.max()), []
        if score > 0.5:
            blame = self._level.model.blame(rows[-max(window.new, SMOOTHING // 2) :])
            sensors = foremost(self._sensors, blame if level > min(1, patterns.max()) else patterns)
        dismissed = score <= 1 < max(plain, unexplained)
        return Departure(float(score), sensors, bool(dismissed), level <= 1)

    def _patterns(
        self, rows: np.ndarray, window: Window, run_in: RunIn, level: float
    ) -> tuple[float, np.ndarray]:
        """The worst score if nothing were tolerated, and each sensor's as it is."""
        pattern = self._pattern
        if pattern is None or len(rows) < pattern.span:
            return 0.0, np.zeros(rows.shape[1])
        missed = window.recent.missed[-len(rows) :]
        enough = np.isnan(rows[-pattern.span :]).mean(axis=0) <= 0.25
        plain, distances = (
            d * enough for d in pattern.distances(_bridged(rows), window.new, missed)
        )
        if len(run_in.usual) != len(distances):
            run_in.usual = run_in.earlier = run_in.recent = []
        limits = np.maximum(pattern.limit, pattern.margin * np.array(run_in.usual or 0))
        if run_in.rows <= RUN_IN_ROWS:
            limits = RUN_IN_LENIENCE * limits
            if not run_in.usual and (odd := np.flatnonzero(distances > limits)).size:
                self._taken_as_usual("moved unlike the healthy cases", odd)
            run_in.learn(distances, window.new, pattern.span, level > 1 or any(distances > limits))
        return float((plain / limits).max()), distances / limits

    def _as_set(self, values: np.ndarray, new: int, run_in: RunIn) -> np.ndarray:
        """Standardised, without the pulses of switches, and against this stream's own settings."""
        rows = self._standard(values)
        before, run_in.rows = run_in.rows, run_in.rows + new
        if not self._constant.any():
            return rows
        if before and not run_in.settings:  # so the first window still raises its alert
            steady = self._constant & (np.ptp(rows, axis=0) == 0) & (before <= RUN_IN_ROWS)
            run_in.settings = np.where(steady, rows[0], 0).tolist()
            if (moved := np.flatnonzero(np.abs(run_in.settings) > 1)).size:
                self._taken_as_usual("held another value than in the healthy cases", moved)
        if len(run_in.settings) == rows.shape[1]:
            rows -= run_in.settings
        for at in np.flatnonzero(self._switches & rows.any(axis=0)):
            if np.isin(values[:, self._columns[at]], (0, 1)).all():
                held = np.convolve(rows[:, at] != 0, np.ones(SMOOTHING))[: len(rows)] == SMOOTHING
                rows[~held, at] = 0
        return rows

    def _standard(self, values: np.ndarray) -> np.ndarray:
        return np.asarray((values[:, self._columns] - self._mean) / self._scale)

    def _taken_as_usual(self, how: str, columns: np.ndarray) -> None:
        names = listed([self._sensors[at] for at in columns])
        self._warn(f"{names} {how} from the first row on. That now counts as usual in this stream.")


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


def _bridged(rows: np.ndarray) -> np.ndarray:
    return np.nan_to_num(evenly_spaced(Series(rows, ())))
