"""`cbr work` and `cbr close`."""

from typing import Annotated

import typer

from casebase.errors import InputError
from casebase.findings import diagnosis_at
from cbr import wording
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import emit, emit_each, note, say, say_table
from cbr.engine import investigations
from cbr.engine.base import Base
from cbr.engine.investigations import Investigation
from cbr.engine.listing import evidence_in_brief
from cbr.engine.work_listing import left_to_try, whole_summary, work_summary


@app.command()
def work(
    base_path: opt.BasePath,
    query_id: Annotated[
        str | None, typer.Argument(metavar="QUERY_ID", help="Show this one's investigation.")
    ] = None,
    machine: opt.Machine = None,
    json: opt.Json = False,
) -> None:
    """List the faults that no repair has ended and nobody has closed, or show one."""
    with opt.open_base(base_path) as base:
        if query_id:
            found = investigations.investigation_of(base, query_id)
            return emit(whole_summary(base, found)) if json else _show(base, found)
        every = investigations.open_work(base, machine)
    if json:
        return emit_each(map(work_summary, every))
    if not every:
        return note("No work is open.")
    rows = [
        [each.id, each.queries[0].at[:10], each.machine, _fault(each), each.stage_words]
        for each in every
    ]
    return say_table(["Query", "Since", "Machine", "Fault", "Stage"], rows)


@app.command()
def close(
    base_path: opt.BasePath,
    query_ids: Annotated[list[str], typer.Argument(metavar="QUERY_ID", help="Such as q17.")],
    why: Annotated[str | None, option("WORDS", 'The reason, such as "false alarm".')] = None,
    reopen: Annotated[bool, typer.Option("--reopen", help="Put them back instead.")] = False,
    json: opt.Json = False,
) -> None:
    """Take investigations off the open work. Their queries and cases stay."""
    if reopen and why:
        raise InputError("--why is the reason for closing. Leave it out with --reopen.")
    with opt.open_base(base_path) as base:
        if reopen:
            investigations.reopen(base, *query_ids)
        else:
            investigations.close(base, query_ids, why)
        found = [investigations.investigation_of(base, each) for each in query_ids]
    for each in found:
        emit(work_summary(each)) if json else say(f"{each.id}: {each.stage_words}.")


def _fault(found: Investigation) -> str:
    if found.case:
        return " + ".join(map(diagnosis_at, found.case.findings))
    return wording.answered(found.latest.answer["status"], found.latest.answered)


def _show(base: Base, found: Investigation) -> None:
    say(f"{' on '.join(filter(None, (found.id, found.machine)))}: {found.stage_words}.")
    if closing := found.closing:
        say(f"Closed by {closing.author} on {closing.at[:10]}: {closing.why or 'no reason given'}")
    rows = [
        [
            *(each.id, each.at[:10], each.author, evidence_in_brief(each.evidence)),
            wording.answered(each.answer["status"], each.answered),
        ]
        for each in found.queries
    ]
    say_table(["Query", "Asked", "Who", "Evidence", "Answer"], rows)
    for finding in found.case.findings if found.case else ():
        say(f"\nFound: {diagnosis_at(finding)} (case {found.latest.case_id})")
        for attempt in finding.repairs:
            say(f"  {attempt.action}: {attempt.outcome or 'outcome not recorded'}")
    for left in left_to_try(base, found):
        none = "" if left.repairs else " nothing is on record"
        say(f"\nLeft to try for {left.finding.diagnosis}:{none}")
        say_table(["", ""], [[r.repair, f"({wording.repair_record(r)})"] for r in left.repairs], 2)
