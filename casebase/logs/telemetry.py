"""Trend cases, cut from a long telemetry log at case points."""

import csv
import io
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from casebase.cells.text import cell_text
from casebase.errors import InputError
from casebase.logs.faults import Cut
from casebase.logs.findings import read_findings
from casebase.logs.log import Log, check_same_clock, rows_by_machine
from casebase.logs.schema import Parameter
from casebase.model import Attachment, spelling_key


def cut_trends(log: Log, points: Log, schema: Mapping[str, Parameter]) -> Cut:
    """A case per point. Its series holds each parameter's readings over its own look-back."""
    times, machines, name = log.times(), log.machines(), points.table.name
    values = np.column_stack([log.table.numbers(parameter) for parameter in schema])
    findings, columns = read_findings(points)
    check_same_clock(log, times, points, np.array([finding.time for finding in findings]))
    rows_of = rows_by_machine(machines, times)
    times_of = {machine: times[rows] for machine, rows in rows_of.items()}
    named = {spelling_key(finding.case.evidence.machine or "") for finding in findings}
    if len(named) > 1 if machines is None else named == {""} and len(rows_of) > 1:
        raise InputError(
            f"One of {log.table.name} and {name} covers several machines, but the other has no "
            "column for the machine. Add one, or name it with --map COLUMN=machine."
        )
    look_backs = np.array([parameter.look_back for parameter in schema.values()])
    own = {field: title for field in ("date", "machine") if (title := log.find(field))}
    cut = Cut(columns=log.read_as(own) + points.read_as(columns))
    for finding in findings:
        case, machine = finding.case, finding.case.evidence.machine
        key = spelling_key(machine) if machines and machine else next(iter(rows_of))
        window = [finding.time - look_backs.max(), finding.time]
        first, last = np.searchsorted(times_of.get(key, times[:0]), window, "right")
        rows = rows_of.get(key, np.zeros(0, int))[first:last]
        ages = (finding.time - times[rows]).round(6)
        readings = np.where(ages[:, None] < look_backs, values[rows], np.nan)
        if not ages.any() or _share_of_windows_filled(ages, readings, schema) < 0.5:
            cut.warnings.append(f"{name}, row {finding.line} was left out: insufficient data.")
            continue
        series = _series(f"trend-{finding.line}.csv", ages, readings, list(schema))
        cut.cases.append(replace(case, evidence=replace(case.evidence, series=series)))
    if not cut.cases:
        raise InputError(
            f"At every point of {name}, over half of the windows in {log.table.name} are empty. "
            "Check the times and machines, and that no interval is shorter than the log's step."
        )
    return cut


def _share_of_windows_filled(
    ages: np.ndarray, readings: np.ndarray, schema: Mapping[str, Parameter]
) -> float:
    filled = sum(
        len(np.unique(parameter.window_of(ages[~np.isnan(column)])))
        for parameter, column in zip(schema.values(), readings.T, strict=True)
    )
    return filled / sum(parameter.windows for parameter in schema.values())


def _series(name: str, ages: np.ndarray, readings: np.ndarray, sensors: list[str]) -> Attachment:
    """Time counts up to 0, where the last row marks the case point even if it has no reading."""
    rows = np.c_[0 - ages, readings].tolist()
    if ages[-1] > 0:
        rows.append([0.0] + [np.nan] * len(sensors))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["time [s]", *sensors])
    writer.writerows(map(cell_text, row) for row in rows)
    return Attachment.from_bytes(name, text.getvalue().encode())
