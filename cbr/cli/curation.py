"""A maintainer's own decisions: `review` and `pin`."""

from typing import Annotated

import typer

from casebase.errors import InputError
from casebase.findings import diagnoses_of
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.output import emit, emit_each, note, say, say_table
from cbr.engine import curation
from cbr.engine.base import Base
from cbr.engine.listing import case_summary, evidence_in_brief, repairs_in_brief

_CASES = typer.Argument(metavar="CASE...", help="The cases' numbers.")


@app.command()
def review(
    base_path: opt.BasePath,
    case_ids: Annotated[list[int] | None, _CASES] = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Let these cases take part, even retired ones.")
    ] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Retire these cases as wrong.")] = False,
    json: opt.Json = False,
) -> None:
    """List the cases that wait for review, or accept or reject some."""
    if accept + reject != bool(case_ids):
        raise InputError("Give case numbers with either --accept or --reject, or nothing to list.")
    with opt.open_base(base_path) as base:
        if case_ids:
            decide, verb = (
                (curation.accept, "accepted") if accept else (curation.reject, "rejected")
            )
            _report(verb, decide(base, case_ids), json)
            base.refresh()
        else:
            _list_queue(base, json)


@app.command()
def pin(
    base_path: opt.BasePath,
    case_ids: Annotated[list[int], _CASES],
    off: Annotated[bool, typer.Option("--off", help="Release them.")] = False,
    json: opt.Json = False,
) -> None:
    """Keep cases active, whatever pruning makes of them."""
    with opt.open_base(base_path) as base:
        _report("unpinned" if off else "pinned", curation.pin(base, case_ids, not off), json)


def _list_queue(base: Base, json: bool) -> None:
    cases = list(curation.review_queue(base))
    if json:
        emit_each(map(case_summary, cases))
    elif cases:
        rows = [
            [
                *(case.id, diagnoses_of(case), case.evidence.machine, case.evidence.date),
                *(evidence_in_brief(case.evidence), repairs_in_brief(case)),
            ]
            for case in cases
        ]
        say_table(["Case", "Diagnosis", "Machine", "Date", "Evidence", "Repair"], rows)
    else:
        note("No case waits for review.")


def _report(verb: str, changed: list[int], json: bool) -> None:
    if json:
        emit({verb: changed})
    elif changed:
        say(f"{verb.capitalize()} case {', '.join(map(str, changed))}.")
    else:
        say("Nothing to change.")
