"""Browsing and correcting cases: `list`, `show`, `edit`, `remove`, `restore` and `purge`."""

from dataclasses import replace
from itertools import islice
from typing import Annotated

import typer

from casebase.cells.text import cell_text
from casebase.counting import counted
from casebase.errors import InputError
from casebase.findings import all_said
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.groups import Group, grouped
from cbr.cli.options import option
from cbr.cli.output import emit, emit_each, note, say, say_table, warn
from cbr.engine.base import STORED, Selection
from cbr.engine.editing import doubts_on_diagnoses, restore_cases
from cbr.engine.files import problems_with_files
from cbr.engine.listing import (
    after_repair_in_brief,
    case_facts,
    case_summary,
    cause_of,
    evidence_in_brief,
    inspection_rows,
    repairs_in_brief,
    stored_summary,
)
from cbr.engine.storing import EditedCase, edit_case
from cbr.wording import NO_CAUSE

Fault = Annotated[list[str] | None, option("FAULT", opt.FAULTS)]
CaseNumber = Annotated[int, typer.Argument(metavar="CASE", help="The case's number.")]
CaseNumbers = Annotated[list[int], typer.Argument(metavar="CASE...", help="The cases' numbers.")]


@app.command("list")
def list_cases(
    base_path: opt.BasePath,
    where: opt.Where = None,
    search: Annotated[
        str, option("WORDS", "Only cases that hold all of these words or codes.")
    ] = "",
    everything: Annotated[
        bool, typer.Option("--all", help="Also retired cases and those in review.")
    ] = False,
    removed: Annotated[
        bool, typer.Option("--removed", help="The removed cases instead, for `restore` or `purge`.")
    ] = False,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="At most N cases.")] = None,
    json: opt.Json = False,
) -> None:
    """List the cases."""
    selection = Selection(STORED if everything else ("active",), opt.filters(where), search)
    selection = replace(selection, states=("removed",)) if removed else selection
    with opt.open_base(base_path) as base:
        cases = islice(base.cases(selection), limit)
        if json:
            emit_each(map(case_summary, cases))
            return
        rows = [
            [
                *(case.id, case.key, case.state if everything else None, cause_of(case)),
                all_said(each.severity for each in case.findings),
                *(case.evidence.machine, case.evidence.date, evidence_in_brief(case.evidence)),
                repairs_in_brief(case),
                *after_repair_in_brief(case),
            ]
            for case in cases
        ]
    header = ["Case", "Id", "State", "Diagnosis", "Severity", "Machine", "Date", "Evidence"]
    header += ["Repair", "Cost", "Hours", "Downtime", "Technician"]
    if rows:
        say_table(header, rows)
    else:
        note("No cases.")


@app.command()
def show(base_path: opt.BasePath, case_id: CaseNumber, json: opt.Json = False) -> None:
    """Show one case in full."""
    with opt.open_base(base_path) as base:
        case = base.case(case_id)
    warn(problems_with_files(case.evidence))
    if json:
        emit(case_summary(case))
    else:
        say(f"Case {case.id}" + ("" if case.diagnosis else f": {NO_CAUSE}"))
        say_table(["", ""], case_facts(case), indent=2)
        if rows := inspection_rows(case.evidence):
            names = list(dict.fromkeys(name for row in rows for name in row))
            say()
            cells = [
                [at, *(cell_text(row.get(n)) for n in names)] for at, row in enumerate(rows, 1)
            ]
            say_table(["row", *names], cells, indent=2)


@app.command()
@grouped
def edit(
    base_path: opt.BasePath,
    case_id: CaseNumber,
    fields: Annotated[
        dict,
        Group(opt.given_fields, diagnosis=Fault, **opt.SOLUTION, **opt.EVIDENCE, sheet=opt.Sheet),
    ],
    json: opt.Json = False,
) -> None:
    """Correct fields of a case. An empty value clears a field, or detaches a file.

    A --repair after a failed one is added as the next attempt. In an inspection, choose the row
    with --set point=NAME and --set direction=H, V or A; --set row:2= takes the second row away.
    """
    if not fields:
        raise InputError("Say what to change, for example with --diagnosis or --set NAME=VALUE.")
    with opt.open_base(base_path) as base:
        doubts = doubts_on_diagnoses(base, fields)
        edited = edit_case(base, case_id, fields)
        edited = replace(edited, warnings=doubts + edited.warnings)
        if json:
            emit(stored_summary(edited))
        else:
            say(_outcome_of(edited))
        warn(edited.warnings)
        base.refresh()


def _outcome_of(edited: EditedCase) -> str:
    case = edited.case
    if not edited.changed:
        return f"Nothing was changed: case {case.id} says that already."
    others = f" The new spelling also went to {counted(edited.respelt, 'other case')}."
    return f"Case {case.id} is now at revision {case.revision}.{others * bool(edited.respelt)}"


@app.command()
def remove(
    base_path: opt.BasePath,
    case_ids: CaseNumbers,
    json: opt.Json = False,
) -> None:
    """Remove cases. `cbr undo` or `cbr restore` brings them back; an import does not."""
    with opt.open_base(base_path) as base:
        base.remove(*case_ids)
        if json:
            emit({"removed": case_ids})
        else:
            say(f"Removed case {', '.join(map(str, case_ids))}. `cbr undo` takes this back.")
        base.refresh()


@app.command()
def restore(base_path: opt.BasePath, case_ids: CaseNumbers, json: opt.Json = False) -> None:
    """Bring removed cases back, however long ago they were removed."""
    with opt.open_base(base_path) as base:
        restore_cases(base, case_ids)
        if json:
            emit({"restored": case_ids})
        else:
            say(f"Restored case {', '.join(map(str, case_ids))}.")
        base.refresh()


@app.command()
def purge(
    base_path: opt.BasePath,
    case_ids: CaseNumbers,
    yes: Annotated[bool, typer.Option("--yes", help="Do it; it cannot be undone.")] = False,
    json: opt.Json = False,
) -> None:
    """Erase cases for good, with their history and files. Importing them again leaves them out."""
    numbers = ", ".join(map(str, case_ids))
    with opt.open_base(base_path) as base:
        if not yes:
            raise InputError(
                f"Purging case {numbers} cannot be undone. Give --yes to go ahead, or use"
                " `cbr remove`, which can."
            )
        erased = base.purge(*case_ids)
        if json:
            emit({"purged": case_ids, **vars(erased)})
        else:
            say(
                f"Purged case {numbers}. Files erased: {erased.files:,}; kept answers erased:"
                f" {erased.queries:,}. Earlier backups and exports still hold what they held."
            )
        if erased.model:
            note("Note: The trained model was erased too. `cbr models rank` trains it again.")
        base.refresh()
