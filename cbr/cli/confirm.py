"""`cbr confirm`."""

from typing import Annotated

import typer

from casebase.findings import diagnoses_of, diagnosis_at
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.groups import Group, grouped
from cbr.cli.options import option
from cbr.cli.output import emit, say, warn
from cbr.engine.listing import case_summary
from cbr.engine.new_names import check_diagnoses
from cbr.engine.queries import kept_query

Faults = Annotated[list[str], option("FAULT", opt.FAULTS)]
Correct = Annotated[
    bool, typer.Option("--correct", help="Replace the finding that an alert already has.")
]
New = Annotated[
    bool, typer.Option("--new", help="A diagnosis that is much like a known one is meant.")
]
Points = Annotated[
    list[str] | None, option("NAME", "Where the fault is, if not where the answer put it.")
]


@app.command()
@grouped
def confirm(
    base_path: opt.BasePath,
    query_id: Annotated[str, typer.Argument(metavar="QUERY_ID", help="Such as q17.")],
    solution: Annotated[dict, Group(dict, diagnosis=Faults, **opt.SOLUTION, point=Points)],
    notes: Annotated[str | None, option("WORDS", "Anything else.")] = None,
    new: New = False,
    correct: Correct = False,
    json: opt.Json = False,
) -> None:
    """Record what was found; a query and its follow-ups become one case.

    Confirm again to correct it, or to add the repair that followed a failed one. Name
    every fault each time. For one fault, "" clears a severity or component, and
    --outcome unknown takes an outcome back.
    """
    with opt.open_base(base_path) as base:
        earlier = kept_query(base, query_id).case_id
        before = base.case(earlier).findings if earlier else ()
        check_diagnoses(base, solution["diagnosis"], new)
        if solution["diagnosis"][1:]:  # "" is then only a gap
            solution = {k: v and [each or None for each in v] for k, v in solution.items()}
        case = base.confirm(query_id, **solution, notes=notes, correct=correct)
        if len(case.findings) < len(before):
            was = " + ".join(map(diagnosis_at, before))
            warn([f"Case {case.id} has fewer findings: it was {was}. `cbr undo` goes back."])
        had = {attempt: old.diagnosis for old in before for attempt in old.repairs}
        warn(
            f"{attempt.action} was on record for {had[attempt]}, and now stands under"
            f" {found.diagnosis}. `cbr edit` can take it away."
            for found in case.findings
            for attempt in found.repairs
            if had.get(attempt, found.diagnosis) not in {each.diagnosis for each in case.findings}
        )
        if json:
            emit(case_summary(case))
        else:
            say(f"Query {query_id} is case {case.id}: {diagnoses_of(case)}.")
            for found in case.findings:
                of = f" ({diagnosis_at(found)})" if case.findings[1:] else ""
                for attempt in found.repairs:
                    say(f"  {attempt.action}{of}: {attempt.outcome or 'outcome not recorded'}")
            if case.state != "active":
                held = "waits for review" if case.state == "review" else "is stored as retired"
                say(f"It {held}, and takes no part in retrieval. See `cbr review --help`.")
        base.refresh()
