"""`cbr join-logs` and `cbr cut-trends`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from casebase.export import TABLE, export_cases
from casebase.fields import files_in
from casebase.limits import MAX_TABLE_BYTES
from casebase.tables import TableOptions, read_table
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.groups import grouped
from cbr.cli.options import option
from cbr.cli.output import emit, say, say_table, warn

if TYPE_CHECKING:
    from casebase.logs.faults import Cut
    from casebase.logs.log import Log

Out = Annotated[Path, option("DIR", "A new folder for the case table.")]
_ON_DISK = files_in(Path(), MAX_TABLE_BYTES)


@app.command("join-logs")
@grouped
def join_logs(
    fault_log: Annotated[
        Path, typer.Argument(metavar="FAULT_LOG", help="A row per event: time, machine and code.")
    ],
    out: Out,
    repair_log: Annotated[
        Path | None,
        typer.Argument(
            metavar="[REPAIR_LOG]",
            help="A row per failure: time, machine, and diagnosis or repair. Without it, the"
            " fault log is cut into episodes to diagnose.",
        ),
    ] = None,
    look_back: Annotated[
        str, option("TIME", "Use the events of this long before a failure.")
    ] = "48h",
    chatter: Annotated[
        str, option("TIME", "A code that returns within this counts once.")
    ] = "10min",
    quiet: Annotated[str, option("TIME", "A longer silence ends an episode.")] = "1h",
    machine: Annotated[
        str | None, option("NAME", "For logs of one machine, without a column.")
    ] = None,
    mappings: opt.Mappings = None,
    *,
    reading: Annotated[TableOptions, opt.table_options("decimal", "sheet")],
    json: opt.Json = False,
) -> None:
    """Join a fault log and a repair log into a case table, never using events after a failure."""
    from casebase.logs.faults import FaultLog
    from casebase.logs.log import seconds

    window, silence = seconds(look_back, "--look-back"), seconds(quiet, "--quiet")
    paths = [fault_log, repair_log] if repair_log else [fault_log]
    logs = _logs(paths, mappings, reading)
    faults = FaultLog(logs[0], seconds(chatter, "--chatter"), machine)
    _write(faults.joined(logs[1], window) if repair_log else faults.episodes(silence), out, json)


@app.command("cut-trends")
@grouped
def cut_trends(
    log: Annotated[
        Path, typer.Argument(metavar="LOG", help="A row per time, a column per parameter.")
    ],
    points: Annotated[
        Path,
        typer.Argument(
            metavar="POINTS", help="A row per case point: time and, if known, diagnosis."
        ),
    ],
    schema: Annotated[
        Path, option("FILE", "Columns: parameter, look_back, interval, lower, upper.")
    ],
    out: Out,
    mappings: opt.Mappings = None,
    *,
    reading: Annotated[TableOptions, opt.table_options("sheet")],
    json: opt.Json = False,
) -> None:
    """Cut a long telemetry log into a table of trend cases, each looking back from its point."""
    from casebase.logs import telemetry
    from casebase.logs.schema import read_schema

    parameters = read_schema(_ON_DISK(str(schema)), reading)
    readings, findings = _logs([log, points], mappings, reading)
    _write(telemetry.cut_trends(readings, findings, parameters), out, json)
    if not json:
        say(f"Set the schema once: cbr settings BASE --schema {shlex.quote(str(schema))}")


def _logs(paths: list[Path], mappings: list[str] | None, reading: TableOptions) -> list["Log"]:
    from casebase.logs.log import Log, check_mapping

    mapping = opt.pairs("--map", mappings)
    logs = [Log(read_table(_ON_DISK(str(path)), reading, mapping), mapping) for path in paths]
    check_mapping(*logs)
    warn(f"{log.table.name}: {note}" for log in logs for note in log.table.notes)
    return logs


def _write(cut: "Cut", folder: Path, json: bool) -> None:
    count, table = export_cases(cut.cases, folder), str(folder / TABLE)
    warn(cut.warnings)
    if json:
        emit({"table": table, "cases": count, "collapsed": cut.collapsed, "columns": cut.columns})
        return
    say_table(["File", "Column", "Read as"], cut.columns)
    chatter = f", with {cut.collapsed:,} repeats of codes collapsed" if cut.collapsed else ""
    solved = any(case.diagnosis for case in cut.cases)
    say(f"\nWrote {count:,} {'cases' if solved else 'queries'} to {table}{chatter}.")
    say(f"Next: cbr {'import BASE' if solved else 'diagnose BASE --table'} {shlex.quote(table)}")
