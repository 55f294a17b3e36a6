"""`cbr export`, `cbr backup` and `cbr check`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from casebase.counting import counted
from casebase.errors import InputError
from casebase.export import Format, table_name
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.output import emit, say


@app.command()
def export(
    base_path: opt.BasePath,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    format: Annotated[
        Format, typer.Option("--format", help="xlsx keeps 0042 and 3/4 as text in a spreadsheet.")
    ] = "csv",
    json: opt.Json = False,
) -> None:
    """Write DIR/cases.csv, the attachments, the register and the settings.

    Importing the table brings all of them back.
    """
    with opt.open_base(base_path) as base:
        count, table = base.export(folder, format), folder / table_name(format)
    if json:
        emit({"exported": count, "table": str(table)})
    else:
        cases = counted(count, "case")
        say(f"Wrote {cases} to {table}. Keep the other files of {folder} beside it.")


@app.command()
def backup(
    base_path: opt.BasePath,
    target: Annotated[Path, typer.Argument(metavar="FILE", help="A new file.")],
    json: opt.Json = False,
) -> None:
    """Copy the whole base, also while others use it."""
    with opt.open_base(base_path) as base:
        count = base.backup(target)
    if json:
        emit({"backup": str(target), "cases": count})
    else:
        say(f"Copied {base_path}, with {counted(count, 'case')}, to {target}.")


@app.command()
def check(
    base_path: opt.BasePath,
    clear: Annotated[
        bool, typer.Option("--clear-cache", help="First drop what can be computed again.")
    ] = False,
    json: opt.Json = False,
) -> None:
    """Look for damage in the file, its cases and their attachments."""
    with opt.open_base(base_path) as base:
        found = base.check(clear)
    problems = found.problems + found.cache_problems
    if json:
        emit({"ok": not problems, **asdict(found)})
    else:
        held = f"{counted(found.cases or 0, 'case')}, {counted(found.files or 0, 'file')}"
        sound = not problems and f"is sound: {held}."
        say("\n".join(problems) or f"{base_path} {sound}")
    if found.problems:
        raise InputError(f"{base_path} is damaged. Restore a backup.")
    if found.cache_problems:
        raise InputError(f"{base_path} has a damaged cache; no case is lost. Add --clear-cache.")
