"""`cbr import` and `cbr add`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from casebase.tables import TableOptions
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.output import emit, note, say, say_table, warn
from cbr.engine.editing import add_case
from cbr.engine.listing import stored_summary


@app.command("import")
def import_table(
    base_path: opt.BasePath,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="CSV, TSV, xlsx or JSON Lines.")],
    mappings: opt.Mappings = None,
    ignore: opt.Ignored = None,
    update: Annotated[
        bool, typer.Option("--update", help="Replace cases whose id is there but which differ.")
    ] = False,
    encoding: opt.Encoding = None,
    decimal: opt.Decimal = None,
    date_order: opt.DateOrder = None,
    sheet: opt.Sheet = None,
    scheduler: opt.Scheduler = None,
    json: opt.Json = False,
) -> None:
    """Add a case for each row of a table: all rows or none."""
    reading = TableOptions(encoding, decimal, date_order, sheet)
    with opt.open_base(base_path, create=True) as base:
        cases = base.table(table, opt.pairs("--map", mappings), ignore or (), reading)
        report = replace(base, scheduler=scheduler).import_table(cases, update)
        if json:
            emit({**vars(report), "columns": cases.columns, "hints": cases.hints})
        else:
            rows = [[column.name, column.filled, column.how] for column in cases.columns]
            say_table(["Column", "Filled", "Read as"], rows)
            say(
                f"\nAdded {report.added:,} cases to {base_path}"
                + (f", updated {report.updated:,}" if report.updated else "")
                + (f"; {report.skipped:,} were already there." if report.skipped else ".")
            )
        for hint in cases.hints:
            note(f"Note: {hint}")
        warn(report.warnings)
        del cases  # a large table's memory is needed for learning
        base.refresh()


@app.command()
def add(
    base_path: opt.BasePath,
    diagnosis: Annotated[str, typer.Option(metavar="FAULT", help="What was wrong.")],
    recording: opt.RecordingPath = None,
    series: opt.SeriesPath = None,
    codes: opt.Codes = None,
    text: opt.Text = None,
    machine: opt.Machine = None,
    assignments: opt.Fields = None,
    repair: opt.Repair = None,
    outcome: opt.Outcome = None,
    severity: opt.Severity = None,
    json: opt.Json = False,
) -> None:
    """Add one solved case."""
    evidence = {"recording": recording, "series": series, "codes": codes, "text": text}
    solution = {"diagnosis": diagnosis, "repair": repair, "outcome": outcome, "severity": severity}
    fields = opt.given_fields(assignments, machine=machine, **evidence, **solution)
    with opt.open_base(base_path, create=True) as base:
        added = add_case(base, fields)
        if json:
            emit(stored_summary(added))
        else:
            say(f"Added case {added.case.id}: {added.case.diagnosis}.")
        warn(added.warnings)
        base.refresh()
