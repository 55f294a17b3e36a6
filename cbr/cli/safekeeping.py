"""`cbr backup` and `cbr check`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from casebase.errors import InputError
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.output import emit, say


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
        say(f"Copied {base_path}, with {count:,} cases, to {target}.")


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
        sound = not problems and f"is sound: {found.cases:,} cases, {found.files:,} files."
        say("\n".join(problems) or f"{base_path} {sound}")
    if found.problems:
        raise InputError(f"{base_path} is damaged. Restore a backup.")
    if found.cache_problems:
        raise InputError(f"{base_path} has a damaged cache; no case is lost. Add --clear-cache.")
