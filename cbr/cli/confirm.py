"""`cbr confirm`."""

from typing import Annotated

import typer

from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import emit, say
from cbr.engine.listing import case_summary


@app.command()
def confirm(
    base_path: opt.BasePath,
    query_id: Annotated[str, typer.Argument(metavar="QUERY_ID", help="Such as q17.")],
    diagnosis: Annotated[str, option("FAULT", "What was really wrong.")],
    severity: opt.Severity = None,
    repair: opt.Repair = None,
    outcome: opt.Outcome = None,
    component: Annotated[str | None, option("PART", "The part at fault.")] = None,
    notes: Annotated[str | None, option("WORDS", "Anything else.")] = None,
    json: opt.Json = False,
) -> None:
    """Record what was found; the query becomes a case.

    Confirm again to correct it, or to add the repair that followed a failed one.
    """
    with opt.open_base(base_path) as base:
        case = base.confirm(
            query_id,
            diagnosis,
            repair=repair,
            outcome=outcome,
            severity=severity,
            component=component,
            notes=notes,
        )
        if json:
            emit(case_summary(case))
        else:
            say(f"Query {query_id} is case {case.id}: {case.diagnosis}.")
            for attempt in case.repairs:
                say(f"  {attempt.action}: {attempt.outcome or 'outcome not recorded'}")
            if case.state != "active":
                held = "waits for review" if case.state == "review" else "is stored as retired"
                say(f"It {held}, and takes no part in retrieval. See `cbr review --help`.")
        base.refresh()
