"""`cbr merge`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from casebase.errors import InputError
from casebase.model import NameField
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import emit, emit_each, note, say, say_table
from cbr.engine import grouping
from cbr.engine.base import Base
from cbr.engine.merging import MERGES, forget_merges, merge_names
from cbr.retain.findings import Spellings

SHOWN = 50  # groups of each field
UNDO = "Later imports follow this. `cbr undo` takes it back."


@app.command()
def merge(
    base_path: opt.BasePath,
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME...", help="The names to give up. Without any, propose groups."
        ),
    ] = None,
    into: Annotated[str | None, option("NAME", "The name to keep, or a new one.")] = None,
    repairs: Annotated[
        bool, typer.Option("--repairs", help="The names are repairs, not diagnoses.")
    ] = False,
    forget: Annotated[
        bool, typer.Option("--forget", help="Let later cases keep these merged names.")
    ] = False,
    write: Annotated[Path | None, option("FILE", "Write the groups as a CSV to correct.")] = None,
    table: Annotated[Path | None, option("FILE", "Take the groups from such a table.")] = None,
    apply: Annotated[
        bool, typer.Option("--apply", help="Merge the groups, as one change.")
    ] = False,
    json: opt.Json = False,
) -> None:
    """Group the spellings of diagnoses and repairs, or merge or rename those that you name."""
    named = (into is not None) + forget
    if named != bool(names) or (repairs and not names) or (names and (write or table or apply)):
        raise InputError(
            "Give names with either --into NAME or --forget. Give neither, nor --repairs, to see"
            " the groups that --write, --table and --apply are for."
        )
    field: NameField = "repair" if repairs else "diagnosis"
    with opt.open_base(base_path) as base:
        if not names:
            _merge_groups(base, table, write, apply, json)
        elif into is None:
            forget_merges(base, field, names)
            emit({"forgot": names}) if json else say("Later cases keep these names.")
        else:
            count = MERGES[field](base, names, into)
            said = f"Cases changed to {into}: {count:,}. {UNDO}" if count else "Nothing to change."
            emit({"into": into, "changed": count}) if json else say(said)
            base.refresh()


def _merge_groups(
    base: Base, table: Path | None, write: Path | None, apply: bool, json: bool
) -> None:
    groups = grouping.read_groups(base, table) if table else grouping.proposed_groups(base)
    if write:
        grouping.write_groups(base, groups, write)
    count = merge_names(base, grouping.merges_of(groups)) if apply else 0
    if json:
        emit_each(map(asdict, groups))
    else:
        _say_groups(groups)
    tell = note if json else say
    if count:
        tell(f"Cases changed: {count:,}. {UNDO}")
        base.refresh()
    elif write:
        tell(f"Wrote {write}. Correct its column into, then give --table {write} --apply.")
    elif groups and not apply:
        correct = "" if table else "; --write groups.csv lets you correct them first"
        tell(f"Nothing was changed. --apply merges these{correct}.")
    else:
        tell("Nothing to merge.")


def _say_groups(groups: list[Spellings]) -> None:
    for field, title in (("diagnosis", "Diagnoses"), ("repair", "Repairs")):
        if its := [each for each in groups if each.field == field]:
            say(
                f"{title}: {sum(len(each.counts) for each in its):,} spellings become {len(its):,}."
            )
            rows = [
                [each.into, " | ".join(f"{name} ({n:,})" for name, n in each.counts.items())]
                for each in its[:SHOWN]
            ]
            say_table(["Into", "Spellings (cases)"], rows, indent=2)
            say(f"  … and {len(its) - SHOWN:,} more; --write lists them.\n" if its[SHOWN:] else "")
