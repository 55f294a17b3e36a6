"""The files that the demo plant comes with: its machine list, and evidence to ask about."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from casebase.model import Evidence
from cbr.simulate.inspection import POINTS
from cbr.simulate.lives import conveyor_readings
from cbr.simulate.plant import MACHINES, POINT, new_recording
from cbr.simulate.plant_records import new_records
from cbr.simulate.pump_sets import BEARING, FOUNDATION, POWER, SETS, route_inspections
from cbr.simulate.vibration import RATE, SimulatedMachine, simulate

MACHINE_LIST, RECORDING, CYCLE, OIL = "machines.csv", "new.wav", "cycle.csv", "oil-sample.csv"
LIVES = "conveyor-readings.csv"
ROUTE, ROUTE_DAY = "route", "2025-01-15"
ROUTE_FAULTS = {"F-201": "unbalance", "G-301": "gear tooth", "P-101": "outer race"}
ALARM, TRIP = 4.5, 7.1  # mm/s


@dataclass(frozen=True)
class Samples:
    """Simulated evidence that is in no case. `files` are by their path in the demo's folder."""

    files: dict[str, bytes]
    recording: Evidence
    codes: Evidence
    text: Evidence
    series: Evidence


def demo_samples() -> Samples:
    records = [case.evidence for case in new_records()]
    codes, text, series, oil = (
        next(evidence for evidence in records if getattr(evidence, kind))
        for kind in ("codes", "text", "series", "measurements")
    )
    recording = new_recording().evidence
    files = {
        MACHINE_LIST: _csv([*map(_registered, MACHINES), *_registered_sets()]),
        RECORDING: recording.attachments[0].read(),
        CYCLE: series.attachments[0].read(),
        LIVES: _csv(conveyor_readings()),
        OIL: _csv([{"machine": oil.machine, **oil.measurements}]),
    }
    for machine in MACHINES:
        samples = simulate(machine, ROUTE_FAULTS.get(machine.name, "healthy"), seconds=3.0, seed=20)
        [file] = machine.evidence(f"{machine.name}_{ROUTE_DAY}", RATE, samples).attachments
        files[f"{ROUTE}/{file.name}"] = file.read()
    for visit in route_inspections(ROUTE_DAY):
        files |= {f"{ROUTE}/{file.name}": file.read() for file in visit.attachments}
    return Samples(files, recording, codes, text, series)


def _registered(machine: SimulatedMachine) -> dict[str, object]:
    return {
        "machine": machine.name,
        "machine_type": machine.machine_type,
        "point": POINT,
        "rpm": machine.rpm,
        "balls": machine.balls,
        "ball_diameter": round(100 * machine.ball_ratio, 1),
        "pitch_diameter": 100,
        "vanes": machine.vanes,
        "gear_teeth": machine.teeth and machine.teeth[0],
        "order_belt": machine.belt,
        "rotor_bars": machine.rotor_bars,
        "poles": machine.poles,
        "line_frequency": machine.line_frequency,
        "alarm": ALARM,
        "trip": TRIP,
    }


def _registered_sets() -> Iterator[Mapping[str, object]]:
    for each in SETS:
        facts = {"rpm": each.rpm, "vanes": each.vanes, "power": POWER, "foundation": FOUNDATION}
        yield {"machine": each.name, "machine_type": each.machine_type, **facts}
        yield from ({"machine": each.name, "point": at, "bearing": BEARING} for at in POINTS)


def _csv(rows: Iterable[Mapping[str, object]]) -> bytes:
    rows, text = list(rows), io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    csv.writer(text).writerows([names, *(map(row.get, names) for row in rows)])
    return text.getvalue().encode("utf-8-sig")
