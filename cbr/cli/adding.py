"""`cbr import` and `cbr add`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from casebase.counting import counted
from casebase.errors import InputError
from casebase.findings import diagnoses_of
from casebase.tables import CaseTable
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.groups import Group, grouped
from cbr.cli.output import emit, note, say, say_table, warn
from cbr.engine.base import Base
from cbr.engine.editing import doubts_on_diagnoses
from cbr.engine.listing import stored_summary
from cbr.engine.reading_import import import_readings
from cbr.engine.storing import ImportReport, add_fields

Fault = Annotated[list[str], opt.option("FAULT", opt.FAULTS)]


@app.command("import")
@grouped
def import_table(
    base_path: opt.BasePath,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="CSV, TSV, xlsx or JSON Lines.")],
    mappings: opt.Mappings = None,
    ignore: opt.Ignored = None,
    update: Annotated[
        bool, typer.Option("--update", help="Take over the cells that changed in the table.")
    ] = False,
    preview: Annotated[
        bool, typer.Option("--preview", help="Show what the import would do, and change nothing.")
    ] = False,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Forget how a table with these columns was read.")
    ] = False,
    readings: Annotated[
        bool, typer.Option("--readings", help="The rows are readings, for trends and lives.")
    ] = False,
    *,
    reading: opt.Reading,
    scheduler: opt.Scheduler = None,
    json: opt.Json = False,
) -> None:
    """Add a case, or a reading, for each row of a table: all rows or none."""
    with opt.open_base(base_path, create=True) as base:
        mapping = opt.pairs("--map", mappings)
        cases = base.table(table, mapping, ignore or (), reading, fresh=fresh, readings=readings)
        if readings:
            if update:
                raise InputError("Readings are only ever added. Leave out --update, or undo them.")
            _import_readings(replace(base, scheduler=scheduler), cases, preview, json)
            return
        if preview and not json:  # first, since it helps to mend a refusal
            _say_columns(cases)
        report = replace(base, scheduler=scheduler).import_table(cases, update, preview)
        if json:
            emit({**vars(report), "columns": cases.columns})
        else:
            if not preview:
                _say_columns(cases)
            say(_summary(report, base_path, preview))
        for hint in cases.hints:
            note(f"Note: {hint}")
        warn(report.warnings)
        del cases  # a large table's memory is needed for learning
        if not preview:
            base.refresh()


def _import_readings(base: Base, table: CaseTable, preview: bool, json: bool) -> None:
    if not json:
        _say_columns(table)
    report = import_readings(base, table, preview)
    if json:
        emit({**vars(report), "columns": table.columns, "hints": table.hints})
    else:
        say(f"\n{report.summary(preview)}")
    for hint in table.hints:
        note(f"Note: {hint}")
    warn(report.warnings)


def _say_columns(cases: CaseTable) -> None:
    rows = [[column.name, column.filled, column.how] for column in cases.columns]
    say_table(["Column", "Filled", "Read as"], rows)


def _summary(report: ImportReport, base_path: Path, preview: bool) -> str:
    added, updated = ("Would add", "update") if preview else ("Added", "updated")
    there = counted(report.already_there, "was", "were")
    return (
        f"\n{added} {counted(report.added, 'case')} to {base_path}"
        + (f", {updated} {report.updated:,}" if report.updated else "")
        + (f", leaving out {len(report.removed):,} removed" if report.removed else "")
        + (f"; {there} already there." if report.already_there else ".")
        + " Nothing was changed." * preview
    )


@app.command()
@grouped
def add(
    base_path: opt.BasePath,
    fields: Annotated[
        dict,
        Group(opt.given_fields, diagnosis=Fault, **opt.EVIDENCE, sheet=opt.Sheet, **opt.SOLUTION),
    ],
    json: opt.Json = False,
) -> None:
    """Add one solved case."""
    with opt.open_base(base_path, create=True) as base:
        doubts = doubts_on_diagnoses(base, fields)
        added = add_fields(base, fields)
        added = replace(added, warnings=doubts + added.warnings)
        if json:
            emit(stored_summary(added))
        else:
            say(f"Added case {added.case.id}: {diagnoses_of(added.case)}.")
        warn(added.warnings)
        base.refresh()
