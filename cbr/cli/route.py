"""`cbr route`."""

from pathlib import Path
from typing import Annotated

import typer

from casebase.errors import InputError
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.groups import grouped
from cbr.cli.options import option
from cbr.cli.output import emit_each, note, say, say_table, warn
from cbr.engine import route_text as text
from cbr.engine.route import diagnose_route
from cbr.engine.route_visits import Route, Visit

COLUMNS = ("Priority", "Machine", "Date", "mm/s", "At", "Zone", "Findings", "Query")


@app.command()
@grouped
def route(
    base_path: opt.BasePath,
    source: Annotated[
        Path,
        typer.Argument(metavar="READINGS", help="A folder of recordings and spectra, or a table."),
    ],
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="For a whole folder, such as unit=g."),
    ] = None,
    keep: Annotated[bool, typer.Option(help="Keep the readings for `confirm` and `trend`.")] = True,
    healthy: Annotated[
        list[str] | None, option("DIAGNOSIS", "A diagnosis that means healthy; repeatable.")
    ] = None,
    report: Annotated[
        list[Path] | None, option("FILE", "Also write a report: html, xlsx or csv; repeatable.")
    ] = None,
    mappings: opt.Mappings = None,
    ignore: opt.Ignored = None,
    *,
    reading: opt.Reading,
    json: opt.Json = False,
) -> None:
    """Diagnose each machine of a round of readings, and list the worst first."""
    with opt.open_base(base_path) as base:
        if report:
            from cbr.plots.route_report import check_report, write_route_report

            for path in report:
                check_report(base, source, path)
        done = diagnose_route(
            base,
            source,
            opt.given_fields(assignments),
            keep=keep,
            healthy=healthy,
            mapping=opt.pairs("--map", mappings),
            ignore=ignore or (),
            options=reading,
        )
        warn(text.warnings(done, text.NAMES_LISTED))
        try:  # first, since a reader such as `head` may end the command
            for path in report or ():
                write_route_report(base, done, path)
                note(f"Wrote {path}.")
        finally:
            if json:
                emit_each(each.to_dict() for each in done.visits)
            elif done.machines:
                _say_route(done)
    if done.problems:
        left_out = f"{len(done.problems)} of {done.readings} readings could not be diagnosed:"
        raise InputError("\n  ".join([left_out, *done.problems]))


def _say_route(done: Route) -> None:
    say(f"Machines: {text.counts(done)}.\n")
    say_table(COLUMNS, [_row(each, done) for each in done.machines])
    if others := len(done.visits) - len(done.machines):
        say(f"\nThese machines have {others} more inspections, which --json gives.")
    for visit in done.machines:
        if visit.answer and (visit.priority not in ("ok", "partial") or visit.answer.life):
            say(f"\n{visit.name}: {text.findings(visit, done.healthy)}")
            for line in text.details(visit) + text.actions(visit, done.healthy, True):
                say(f"  {line}")
    if assumed := text.assumptions(done, text.NAMES_LISTED):
        say("\nAssumed, or not checked:")
        for line in assumed:
            say(f"  {line}")


def _row(visit: Visit, done: Route) -> list[object]:
    level = [text.velocity(visit), text.worst_place(visit), text.zone(visit)]
    found = text.findings(visit, done.healthy)
    return [visit.priority, visit.name, visit.day, *level, found, visit.query_id]
