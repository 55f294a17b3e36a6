"""A point's latest healthy readings, and what has risen since."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from casebase.model import RECORDING, Evidence, Recording, RecordingFile, name_key
from casebase.read import read_recording
from cbr.condition import Rise
from cbr.features.doubts import Doubt, Rule
from cbr.features.extract import Query
from cbr.features.feature import Role
from cbr.features.recording import is_fault_line, velocity_rms
from cbr.features.recording.catalogue import describe, has_clear_line
from cbr.kinds.recording import comparable_recordings
from cbr.library import Library
from cbr.plant.register import Machine, Register

READINGS, CANDIDATES = 5, 20
SAME_SPEED = 0.1
# In dB. Twice the amplitude is the customary sign of a real change. Single lines vary more.
OVERALL_RISE, LINE_RISE, ABOVE_HIGHEST = 6.0, 10.0, 3.0
RISE_WITH_A_FAULT = (Role.FAULT_LINE, Role.SHAFT_ORDER, Role.LEVEL)
AT_REST = 0.05  # of the quietest healthy reading: a fifth of the speed would still give more


@dataclass(frozen=True)
class Levels:
    """A recording's strength on its worst channel: in its own unit, and as velocity in mm/s."""

    rms: float
    unit: str | None
    velocity: float | None

    @classmethod
    def of(cls, recording: Recording) -> Self:
        rms = float(np.nanmax(recording.samples.std(axis=0, dtype=float)))
        velocity = velocity_rms(recording)
        return cls(_rounded(rms), recording.unit, velocity and _rounded(velocity))


@lru_cache(maxsize=1024)
def levels_in(file: RecordingFile) -> Levels:
    return Levels.of(read_recording(file))


@dataclass(frozen=True, eq=False)
class Baseline:
    library: Library
    rows: dict[int, Evidence]
    other_speed: bool = False

    @classmethod
    def of(cls, query: Query, library: Library, register: Register) -> Self:
        """Readings near the query's speed if there are any, since levels go with speed."""
        rows = {row: library.evidence(row) for row in _healthy_rows(query, library, register)}
        rpm, then = query.rpm, library["shaft_rpm"]
        alike = [
            row for row in rows if not (rpm and then[row]) or abs(then[row] / rpm - 1) <= SAME_SPEED
        ]
        latest = {row: rows[row] for row in (alike or list(rows))[-READINGS:]}
        return cls(library, latest, bool(rows) and not alike)

    def rises(self, query: Query, levels: Levels) -> list[Rise]:
        """Bearing fault lines first, then overall levels, then other signs by their rise."""
        if not self.rows:
            return []
        now = query.features[RECORDING].values
        names = [name for name in now if describe(name).role in RISE_WITH_A_FAULT]
        past = self.library.tables[RECORDING].matrix(np.array(list(self.rows)), names)
        lines: list[Rise] = []
        signs: list[Rise] = []
        for name, column in zip(names, past.T, strict=True):
            value, known = float(now[name]), column[np.isfinite(column)]
            if _stands_out(value, known, LINE_RISE):
                label, usual = describe(name).label, float(np.median(known))
                rise = Rise(label, round(value, 1), round(usual, 1), "dB")
                (lines if is_fault_line(name) else signs).append(rise)
        for rises in (lines, signs):
            rises.sort(key=lambda rise: rise.healthy - rise.now)
        return lines + self._overall_rises(levels) + signs

    def doubts(self, query: Query, levels: Levels) -> tuple[Doubt, ...]:
        """The query's own, but a line is judged against these readings, as is being at rest."""
        if not self.rows:
            return query.doubts
        doubts = [doubt for doubt in query.doubts if doubt.rule != Rule.FAINT_LINE]
        now = query.features[RECORDING].values
        if (line := max(filter(is_fault_line, now), key=now.__getitem__, default=None)) is not None:
            past = self.library.tables[RECORDING].matrix(np.array(list(self.rows)), [line])
            height, usual = float(now[line]), np.nan_to_num(past).max()
            if height > usual + ABOVE_HIGHEST:
                doubts = list(query.doubts)
            elif has_clear_line(now):
                reason = f"The bearing line was as tall, at {usual:.0f} dB, in a healthy reading."
                doubts.append(Doubt(Rule.USUAL_LINE, reason))
        files = (then.recording for then in self.rows.values() if then.recording and levels.unit)
        running = [each.rms for each in map(levels_in, files) if each.unit == levels.unit]
        if running and levels.rms < AT_REST * min(running):
            reason = (
                f"The level is {min(running) / levels.rms:.0f} times lower than in this point's"
                " healthy readings. Check that the machine runs, the sensor is on it, and the unit."
            )
            doubts.insert(0, Doubt(Rule.STOPPED, reason))
        return tuple(doubts)

    def _overall_rises(self, now: Levels) -> list[Rise]:
        if now.unit is None:  # the recorder's gain may have changed
            return []
        past = [levels_in(then.recording) for then in self.rows.values() if then.recording]
        compared = [("velocity RMS", now.velocity, [each.velocity for each in past], "mm/s")]
        if now.unit != "mm/s":
            alike: list[float | None] = [each.rms for each in past if each.unit == now.unit]
            compared.append(("overall RMS", now.rms, alike, now.unit))
        rises = []
        for name, value, earlier, unit in compared:
            known = np.array(list(filter(None, earlier)))
            if value and _stands_out(20 * np.log10(value), 20 * np.log10(known), OVERALL_RISE):
                rises.append(Rise(name, value, _rounded(float(np.median(known))), unit))
        return rises


def _healthy_rows(query: Query, library: Library, register: Register) -> list[int]:
    """The latest healthy recordings of the query's point up to its day, oldest first."""
    evidence = query.evidence
    if not evidence.machine or RECORDING not in library.kinds:
        return []
    machine = register.find(evidence.machine) or Machine(evidence.machine)
    wanted = library.trusted & register.healthy.mask(library.diagnoses, library.labels)
    wanted &= comparable_recordings(query, library)
    rows = np.flatnonzero(wanted)
    dated = sorted(
        (library["date"][row] or "", int(row))
        for row in rows[library.take(rows).on_machine(machine.name)]
        if name_key(machine.point_named(library["point"][row])) == name_key(evidence.point)
    )
    until = evidence.date or "9999"
    return [row for date, row in dated if date[:10] <= until[:10]][-CANDIDATES:]


def _stands_out(value: float, past: np.ndarray, rise: float) -> bool:
    return bool(len(past) and value >= max(np.median(past) + rise, past.max() + ABOVE_HIGHEST))


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
