"""What a reading's healthy past says: what has risen since, and which doubts stand."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from casebase.model import RECORDING
from cbr.condition import Rise
from cbr.features.doubts import Doubt, Rule
from cbr.features.extract import Query
from cbr.features.feature import Role
from cbr.features.recording.bearing import FaultLine
from cbr.features.recording.catalogue import LINE, NOTICEABLE, describe, has_clear_line
from cbr.kinds.recording.baselines import DOUBLED, Baseline
from cbr.library import Library

LINE_RISE, ABOVE_HIGHEST = 10.0, 3.0  # dB; lines in noise vary more than levels do
AT_REST = 0.05  # of the quietest healthy reading: a fifth of the speed would still give more


def rises(query: Query, baselines: Sequence[Baseline]) -> list[Rise]:
    """Bearing fault lines first, then levels; each where it shows most."""
    first: dict[str, Rise] = {}
    for kind in (_lines, _levels):
        found = [
            replace(rise, point=each.now.point if len(query.places) > 1 else None)
            for each in baselines
            for rise in kind(each)
        ]
        for rise in sorted(
            found, key=lambda rise: -(rise.now if kind is _lines else rise.decibels)
        ):
            first.setdefault(rise.feature, rise)
    return list(first.values())


def against_the_past(query: Query, baselines: Sequence[Baseline]) -> Query:
    """With its lines judged against the healthy readings, as is being at rest."""
    lines = tuple(_judged(line, baselines) for line in query.lines)
    doubts = [each for each in query.doubts if not (lines and each in query.lines[0].doubts)]
    doubts += lines[0].doubts if lines else []
    if lacks_unit(baselines):
        reason = (
            "Its levels were not compared with the healthy readings, which have a unit. Give the"
            " recording's unit, such as g or mm/s."
        )
        doubts.append(Doubt(Rule.NO_UNIT, reason))
    quiet = [_share_of_healthy(each) for each in baselines]
    if quiet and max(quiet) < AT_REST:
        reason = (
            f"The level is {1 / max(quiet):.0f} times lower than in this point's healthy readings."
            " Check that the machine runs, the sensor is on it, and the unit."
        )
        doubts.insert(0, Doubt(Rule.STOPPED, reason))
    return replace(query, lines=lines, doubts=tuple(doubts))


def lacks_unit(baselines: Sequence[Baseline]) -> bool:
    return any(b.now.rms and not b.now.unit and all(p.unit for p in b.past) for b in baselines)


def baseline_at(baselines: Sequence[Baseline], point: str | None) -> Baseline | None:
    return next((each for each in baselines if point in (None, each.now.point)), None)


def _judged(line: FaultLine, baselines: Sequence[Baseline]) -> FaultLine:
    baseline = baseline_at(baselines, line.point)
    past = [each.fault_lines for each in baseline.past if each.fault_lines] if baseline else []
    if not past or line.height > (usual := max(each[line.part] for each in past)) + ABOVE_HIGHEST:
        return replace(line, grown=bool(past) and line.height > NOTICEABLE)
    doubts = [each for each in line.doubts if each.rule != Rule.FAINT_LINE]
    if has_clear_line(line.features):
        reason = f"The bearing line was as tall, at {usual:.0f} dB, in a healthy reading."
        doubts.append(Doubt(Rule.USUAL_LINE, reason))
    return replace(line, doubts=doubts)


def _share_of_healthy(baseline: Baseline) -> float:
    now = baseline.now
    running = [each.rms for each in baseline.past if each.rms and each.unit == now.unit]
    return now.rms / min(running) if now.unit and now.rms and running else 1.0


def _lines(baseline: Baseline) -> Iterator[Rise]:
    for part, height in baseline.now.fault_lines.items():
        past = [each.fault_lines[part] for each in baseline.past if each.fault_lines]
        if _stands_out(height, past, LINE_RISE):
            yield Rise(describe(LINE[part]).label, height, round(median(past), 1), "dB")


def _levels(baseline: Baseline) -> Iterator[Rise]:
    now, past = baseline.now, baseline.past
    compared = [("velocity RMS", now.velocity_rms, [each.velocity_rms for each in past], "mm/s")]
    if now.unit not in (None, "mm/s"):  # without a unit, the recorder's gain may have changed
        alike = [each.rms for each in past if each.unit == now.unit]
        compared.append(("overall RMS", now.rms, alike, now.unit or ""))
    for name, value, earlier, unit in compared:
        known = [each for each in earlier if each]
        if value and _stands_out(_decibels(value), list(map(_decibels, known)), DOUBLED):
            yield Rise(name, value, float(f"{median(known):.4g}"), unit)
    for name, rise in baseline.tone_rises().items():
        value, known = (
            now.all_tones[name],
            [each.all_tones.get(name, 0) for each in past if each.tones],
        )
        if rise >= DOUBLED and _decibels(value) >= _decibels(max(known)) + ABOVE_HIGHEST:
            if now.tone_unit == "mm/s":
                yield Rise(f"velocity at {name}", value, float(f"{median(known):.4g}"), "mm/s")
            else:
                yield Rise(f"level at {name}", round(rise, 1), 0.0, "dB")


def other_signs(query: Query, library: Library, baselines: Sequence[Baseline]) -> Iterator[Rise]:
    """These are known for a whole visit only, so against visits to as many places."""
    rows = sorted({row for each in baselines for row in each.rows})
    rows = [row for row in rows if len(library["places"][row]) >= len(query.places)]
    now = query.features[RECORDING].values if RECORDING in query.features else {}
    names = [name for name in now if describe(name).role is Role.LEVEL]
    past = library.tables[RECORDING].matrix(np.array(rows, int), names)
    for name, column in zip(names, past.T, strict=True):
        value, known = float(now[name]), column[np.isfinite(column)].tolist()
        if _stands_out(value, known, LINE_RISE):
            yield Rise(describe(name).label, round(value, 1), round(median(known), 1), "dB")


def _stands_out(value: float, past: Sequence[float], rise: float) -> bool:
    return bool(past) and value >= max(median(past) + rise, max(past) + ABOVE_HIGHEST)


def _decibels(amplitude: float) -> float:
    return 20 * math.log10(max(amplitude, 1e-12))
