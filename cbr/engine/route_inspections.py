"""A route's files or rows, gathered into one inspection for each machine and day."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from casebase.cells.text import cell_text
from casebase.errors import InputError
from casebase.model import (
    ENVELOPE_SPECTRUM,
    RECORDING,
    SPECTRUM,
    Attachment,
    Evidence,
    Observation,
    name_key,
)
from casebase.names import field_named, is_file
from casebase.read import read_spectrum
from casebase.tables import CaseTable, TableOptions, read_table
from cbr.engine.base import Base
from cbr.engine.storing import case_table
from cbr.plant.route_folder import RouteFolder, table_fields
from cbr.plant.route_paths import fields_in_path, is_envelope


@dataclass(frozen=True)
class Reading:
    """A file or a row. With a `problem`, the evidence says only whose it was, and of when."""

    name: str
    evidence: Evidence
    inspection: str | None = None
    problem: str | None = None


def folder_readings(base: Base, route: RouteFolder, given: Mapping[str, object]) -> list[Reading]:
    """`given` holds for every file, and wins over what a path says."""
    register, folder = base.register(), route.path
    given = {field_named(name) or name: value for name, value in given.items()}
    readings = []
    for file in base.progress(route.files, "Opening files", len(route.files)):
        name, fields = file.relative_to(folder).as_posix(), dict(given)
        try:
            if (text := name.encode(errors="replace").decode()) != name:
                name = text
                raise InputError(f"The name of {name} is not text. Rename the file.")
            fields = fields_in_path(file, folder, register, str(given.get("machine", ""))) | fields
            if columns := table_fields(content := route.attach(str(file))):
                if any(map(is_file, columns)):
                    raise InputError(f"{name} lists files. Give it as the route, or move it away.")
                readings += _levels(base, content, fields)
                continue
            kind = ENVELOPE_SPECTRUM if is_envelope(file, folder) else RECORDING
            fields[kind] = content
        except InputError as error:
            readings.append(Reading(name, _whose(base, fields), problem=str(error)))
            continue
        evidence = base.evidence(fields)
        observed = tuple(map(_in_own_unit, evidence.observations))
        readings.append(Reading(name, replace(evidence, observations=observed)))
    return readings


def _in_own_unit(seen: Observation) -> Observation:
    """The unit that a folder's WAV files need is not that of a spectrum that states another."""
    if seen.kind not in (SPECTRUM, ENVELOPE_SPECTRUM) or not seen.content.unit:
        return seen
    try:
        read_spectrum(seen.content)
    except InputError:
        with suppress(InputError):
            if read_spectrum(own := replace(seen.content, unit=None)).unit:
                return replace(seen, content=own)
    return seen


def _whose(base: Base, fields: Mapping[str, object]) -> Evidence:
    return base.evidence({name: fields[name] for name in ("machine", "date") if name in fields})


def _levels(base: Base, file: Attachment, fields: Mapping[str, object]) -> list[Reading]:
    """The path gives the machine and the day of the rows that lack them."""
    path, readings = _whose(base, fields), []
    for each in table_readings(
        case_table(base, file, base.attach, {}, (), None, solved=False), file
    ):
        own = each.evidence
        own = replace(own, machine=own.machine or path.machine, date=own.date or path.date)
        readings.append(replace(each, evidence=own))
    return readings


def table_readings(
    table: CaseTable, file: Attachment, options: TableOptions | None = None
) -> list[Reading]:
    rows = list(table.rows_leniently())
    bad = any(isinstance(found, InputError) for _, _, found in rows)
    whose = _owners(table, file, options) if bad else {}
    return [
        Reading(f"{table.name}, row {line}", whose[line], inspection, str(found))
        if isinstance(found, InputError)
        else Reading(f"{table.name}, row {line}", found, inspection)
        for line, inspection, found in rows
    ]


def _owners(
    table: CaseTable, file: Attachment, options: TableOptions | None
) -> dict[int, Evidence]:
    """Each row's machine and date, by line, whatever else is wrong with it."""
    titles = {column.field: column.name for column in table.columns}
    cells = read_table(file, options, titles.values())
    blank = [None] * len(cells)
    machines = cells.column(titles["machine"]) if "machine" in titles else blank
    dates = cells.dates(titles["date"]) if "date" in titles else blank
    return {
        line: Evidence(machine=machine or None, date=cell_text(date) or None)
        for line, machine, date in zip(cells.lines, machines, dates, strict=True)
    }


def inspections(readings: Sequence[Reading]) -> list[list[Reading]]:
    """Those of one machine and `inspection`, or else day. The rest stay apart."""
    groups: dict[object, list[Reading]] = defaultdict(list)
    # A value such as 2025-04 may serve many machines, and then each row names its own.
    named = {name_key(r.inspection): r.evidence.machine for r in readings if r.evidence.machine}
    for each in readings:
        machine, day = name_key(each.evidence.machine), (each.evidence.date or "")[:10]
        if value := name_key(each.inspection):
            groups[value, machine or name_key(named.get(value)), None].append(each)
        else:
            groups[(machine, day) if machine else each.name].append(each)
    return [
        visit
        for group in groups.values()
        for visit in ([group] if group[0].inspection else _rounds(group))
    ]


def _rounds(day: list[Reading]) -> list[list[Reading]]:
    """A place that is read again at a later hour begins another inspection."""
    rounds: list[list[Reading]] = [[]]
    read_at: dict[object, str | None] = {}
    for each in sorted(day, key=lambda each: each.evidence.date or ""):
        row = each.evidence
        place = name_key(row.point), *((seen.kind, seen.direction) for seen in row.observations)
        if not each.problem and read_at.setdefault(place, row.date) != row.date:
            rounds.append([])
            read_at = {place: row.date}
        rounds[-1].append(each)
    return rounds
