"""`cbr label`."""

from typing import Annotated

import typer

from casebase.errors import InputError
from cbr import wording
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.output import emit, emit_each, note, say, say_table
from cbr.engine.base import Base
from cbr.engine.grouping import proposed_groups
from cbr.engine.labelling import Suggestion, accept_causes, suggest_causes
from cbr.engine.listing import case_summary, evidence_in_brief

WIDEST = 50  # letters of a cell


@app.command()
def label(
    base_path: opt.BasePath,
    case_ids: Annotated[
        list[int] | None, typer.Argument(metavar="CASE...", help="Only these cases.")
    ] = None,
    sure: Annotated[bool, typer.Option("--sure", help="Only suggestions of 90% or more.")] = False,
    accept: Annotated[
        bool, typer.Option("--accept", help="Give them the suggested cause, as one change.")
    ] = False,
    json: opt.Json = False,
) -> None:
    """Suggest a cause for each order that has none, or accept suggestions."""
    if accept and not (case_ids or sure):
        raise InputError("Say which suggestions to accept: give case numbers, or --sure.")
    with opt.open_base(base_path) as base:
        everything = suggest_causes(base, case_ids or ())
        found = [each for each in everything if each.sure or not sure]
        if accept:
            accepted = accept_causes(base, found)
            said = f"Cases labelled: {len(accepted):,}." + " `cbr undo` takes this back." * any(
                found
            )
            emit({"accepted": accepted}) if json else say(said)
            base.refresh()
        elif json:
            emit_each(map(_plain, found))
        else:
            _say_suggestions(found)
        if not accept:
            _advise(base, everything)


def _plain(found: Suggestion) -> dict[str, object]:
    about = {"confidence": found.confidence, "sure": found.sure, "named": found.named}
    return case_summary(found.case) | {"suggested": found.diagnosis, **about}


def _say_suggestions(found: list[Suggestion]) -> None:
    rows = []
    for each in found:
        case, chance = each.case, each.diagnosis and wording.percent(each.confidence)
        said = (evidence_in_brief(case.evidence), case.repair, case.notes)
        cells = (text and text[: WIDEST - 1] + "…" * bool(text[WIDEST - 1 :]) for text in said)
        rows.append([case.id, each.diagnosis or "(none)", chance, case.evidence.machine, *cells])
    if rows:
        say_table(
            ["Case", "Suggested", "Confidence", "Machine", "Evidence", "Repair", "Notes"], rows
        )


def _advise(base: Base, found: list[Suggestion]) -> None:
    if not found:
        note("Every active case has a cause.")
        return
    sure = sum(each.sure for each in found)
    note(
        f"Without a cause: {len(found):,}, with a sure suggestion: {sure:,}. Nothing was"
        " changed. --accept takes those of the cases that you name, or with --sure all sure ones."
    )
    if sure < len(found) and any(each.field == "diagnosis" for each in proposed_groups(base)):
        note("Note: Spellings of one cause split the vote. `cbr merge BASE` groups them.")
