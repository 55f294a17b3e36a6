"""`cbr route`."""

from pathlib import Path
from typing import Annotated

import typer

from casebase.errors import InputError
from casebase.tables import write_csv
from cbr import wording
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.groups import grouped
from cbr.cli.options import option
from cbr.cli.output import emit, note, say, say_table, warn
from cbr.engine.route import Route, RouteReading, diagnose_route, folder_readings, table_readings
from cbr.features.doubts import unusable

COLUMNS = ("Priority", "Machine", "Point", "Date", "mm/s", "Finding", "Query")


@app.command()
@grouped
def route(
    base_path: opt.BasePath,
    source: Annotated[
        Path, typer.Argument(metavar="READINGS", help="A folder of recordings, or a query table.")
    ],
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="For a whole folder, such as unit=g."),
    ] = None,
    keep: Annotated[bool, typer.Option(help="Keep the readings for `confirm` and `trend`.")] = True,
    healthy: Annotated[
        list[str] | None, option("DIAGNOSIS", "A diagnosis that means healthy; repeatable.")
    ] = None,
    report: Annotated[Path | None, option("FILE", "Also write the report as CSV.")] = None,
    mappings: opt.Mappings = None,
    ignore: opt.Ignored = None,
    *,
    reading: opt.Reading,
    json: opt.Json = False,
) -> None:
    """Diagnose a round of readings in one go, and list the worst machines first."""
    if report:
        _check_report(report, source)
    with opt.open_base(base_path) as base:
        if source.is_dir():
            readings = folder_readings(base, source, opt.given_fields(assignments))
        elif assignments:
            raise InputError(f"--set is for a folder. Give {source} a column instead.")
        else:
            readings = table_readings(opt.query_table(base, source, mappings, ignore, reading))
        done = diagnose_route(base, readings, keep, healthy)
    warn(f"{each.reading}: {warning}" for each in done.findings for warning in _warnings(each))
    if json:
        for finding in done.findings:
            place = {name: value for name, value in vars(finding).items() if name != "answer"}
            emit(place | finding.answer.to_dict())
    elif done.findings:
        _say_route(done)
    if report and done.findings:
        rows = [[*_row(each), each.reading, " ".join(_details(each))] for each in done.findings]
        write_csv(report, [*COLUMNS, "Reading", "Details"], rows)
        note(f"Wrote {report}.")
    if done.problems:
        left_out = f"{len(done.problems)} of {len(readings)} readings could not be diagnosed:"
        raise InputError("\n  ".join([left_out, *done.problems]))


def _check_report(report: Path, source: Path) -> None:
    if report.suffix.lower() != ".csv" or not report.resolve().parent.is_dir():
        raise InputError(f"{report}: the report is a .csv file in a folder that exists.")
    if report.resolve().is_relative_to(source.resolve()):
        raise InputError(
            f"{report} would lie among the readings, or replace them. Put it elsewhere."
        )


def _warnings(finding: RouteReading) -> list[str]:
    condition = finding.answer.condition
    nameless = [] if finding.machine else ["It names no registered machine."]
    return [
        *nameless,
        *wording.other_warnings(finding.answer),
        *(condition.hints if condition else ()),
    ]


def _say_route(done: Route) -> None:
    counts = ", ".join(f"{count} {name}" for name, count in done.machines_by_priority().items())
    say(f"Machines, by their worst reading: {counts}.\n")
    say_table(COLUMNS, map(_row, done.findings))
    for finding in done.findings:
        if finding.priority != "ok" and (details := _details(finding)):
            say(f"\n{', '.join(filter(None, [finding.machine, finding.point, finding.reading]))}")
            for line in details:
                say(f"  {line}")


def _row(finding: RouteReading) -> list[object]:
    answer = finding.answer
    velocity = answer.condition.velocity_rms if answer.condition else None
    doubt = unusable(answer.doubts)
    what = str(doubt.rule) if doubt else "unlike any case"
    if answer.status != "unknown":
        best = answer.diagnoses[0]
        what = f"{wording.finding(answer)} ({wording.percent(best.confidence)})"
        if all(case.simulated for case in answer.cases if case.diagnosis == best.diagnosis):
            what += ", from simulated cases"
    place = [finding.machine or finding.reading, finding.point, finding.date and finding.date[:10]]
    return [finding.priority, *place, velocity and float(f"{velocity:.3g}"), what, answer.query_id]


def _details(finding: RouteReading) -> list[str]:
    answer = finding.answer
    doubt = unusable(answer.doubts) if answer.status == "unknown" else None
    lines = [doubt.reason] if doubt else wording.circumstances(answer)
    lines += wording.condition(answer)
    if answer.status != "unknown" and (best := answer.diagnoses[0]).repairs:
        record = best.repairs[0]
        label = "Repair" if answer.status == "match" else f"If it is {best.diagnosis}"
        lines.append(f"{label}: {record.repair} ({wording.repair_record(record)}).")
    return lines
