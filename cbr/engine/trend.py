"""A machine's levels and defect lines over time, from its cases and its kept readings."""

from dataclasses import dataclass, replace

import numpy as np

from casebase.cells.text import listed, quoted
from casebase.errors import NotFoundError
from casebase.features import FeatureValues
from casebase.model import RECORDING, Evidence, Outcome, name_key, repairs_from_json
from casebase.store.queries import open_queries
from cbr.condition import Zone, zone_of
from cbr.engine.base import Base
from cbr.engine.extraction import Extractor
from cbr.features.feature import Role
from cbr.features.recording.catalogue import describe
from cbr.library import Library
from cbr.plant.baseline import levels_in
from cbr.plant.register import Machine, did_you_mean


@dataclass(frozen=True)
class TrendReading:
    """`fault_lines` are in dB above the noise; `tones` in dB against the whole signal."""

    date: str
    point: str | None
    quantity: str | None
    rpm: float | None
    velocity_rms: float | None
    zone: Zone | None
    rms: float
    unit: str | None
    fault_lines: dict[str, float]
    tones: dict[str, float]
    case_id: int | None = None
    diagnosis: str | None = None
    query_id: str | None = None  # of a reading that nobody has confirmed


@dataclass(frozen=True)
class TrendRepair:
    date: str
    case_id: int
    repair: str
    outcome: Outcome | None


@dataclass(frozen=True)
class Trend:
    machine: Machine
    readings: list[TrendReading]
    repairs: list[TrendRepair]
    warnings: list[str]


def trend_of(base: Base, name: str, point: str | None = None) -> Trend:
    register, library = base.register(), base.library()
    machine = register.find(name) or Machine(name)
    rows = np.flatnonzero(library.on_machine(machine.name))
    dated = rows[library["date"][rows].astype(bool)]
    readings = _readings(base, library, machine, dated)
    warnings = register.held_twice(machine.name)
    if undated := len(rows) - len(dated):
        warnings.append(
            f"{undated} of its cases have no date and were left out. `cbr edit` can give them one."
        )
    if not readings:
        others = {*register.machines, *filter(None, library["machine"].tolist())}
        guess = "" if len(rows) or register.find(name) else did_you_mean(name, others)
        mend = guess or f" {warnings[-1] if undated else '`cbr route` keeps its readings.'}"
        raise NotFoundError(f"There are no dated recordings of {quoted(name)}.{mend}")
    if point:
        points = sorted({reading.point for reading in readings if reading.point})
        readings = [each for each in readings if name_key(each.point) == name_key(point)]
        if not readings:
            raise NotFoundError(
                f"{machine.name} has no recordings at {quoted(point)}. Its points:"
                f" {listed(points) or 'none is named'}."
            )
    repairs = [
        TrendRepair(library["date"][row], int(library["id"][row]), attempt.action, attempt.outcome)
        for row in sorted(dated, key=library["date"].__getitem__)
        for attempt in repairs_from_json(library["repairs"][row])
    ]
    return Trend(machine, sorted(readings, key=lambda each: each.date), repairs, warnings)


def _readings(
    base: Base, library: Library, machine: Machine, rows: np.ndarray
) -> list[TrendReading]:
    """A recording that was asked about several times counts once: as its case, or as last asked."""
    found = {}
    for row in base.progress(np.intersect1d(rows, library.tables[RECORDING].rows), "Cases", None):
        evidence = library.evidence(row)
        found[_identity(evidence)] = replace(
            _reading(
                machine,
                evidence,
                library.tables[RECORDING].features(row),
                library["shaft_rpm"][row],
            ),
            case_id=int(library["id"][row]),
            diagnosis=library["diagnosis"][row],
        )
    key, extractor = name_key(machine.name), Extractor(base.store)
    kept = [q for q in open_queries(base.store) if name_key(q.evidence.machine) == key]
    for each in base.progress(kept, "Readings", len(kept)):
        if each.evidence.recording and _identity(each.evidence) not in found:
            query = extractor.query(replace(each.evidence, date=each.evidence.date or each.at[:19]))
            reading = _reading(machine, query.evidence, query.features[RECORDING], query.rpm)
            found[_identity(each.evidence)] = replace(reading, query_id=each.id)
    return list(found.values())


def _identity(evidence: Evidence) -> tuple[str, str | None]:
    assert evidence.recording
    return evidence.recording.attachment.digest, evidence.recording.channel


def _reading(
    machine: Machine, evidence: Evidence, features: FeatureValues, rpm: float | None
) -> TrendReading:
    assert evidence.recording and evidence.date
    levels, known = levels_in(evidence.recording), machine.at(evidence.point)
    return TrendReading(
        evidence.date,
        evidence.point,
        features.sensors.quantity,
        rpm,
        levels.velocity,
        zone_of(levels.velocity, known.get("alarm"), known.get("trip")),
        levels.rms,
        levels.unit,
        _picked(features, Role.FAULT_LINE),
        _picked(features, Role.SHAFT_ORDER),
    )


def _picked(features: FeatureValues, role: Role) -> dict[str, float]:
    """Those of a role that have a short label, in its order."""
    found = (each for each in map(describe, features.values) if each.role is role)
    shown = {each.short: float(features.values[each.key]) for each in found if each.short}
    return {label: round(value, 1) for label, value in sorted(shown.items())}
