"""What happened in a base: `history`, `undo` and `queries`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.output import emit, emit_each, note, say, say_table
from cbr.engine.base import LogEntry
from cbr.engine.differences import differences_of
from cbr.engine.editing import track_record
from cbr.engine.listing import query_summary
from cbr.engine.queries import MOST_DAYS, KeptQuery, open_queries, purge_queries

MOST = 10**9


@app.command()
def history(
    base_path: opt.BasePath,
    case_id: Annotated[
        int | None, typer.Argument(metavar="[CASE]", help="Only this case, field by field.")
    ] = None,
    limit: Annotated[
        int, typer.Option(min=1, max=MOST, metavar="N", help="The base's latest N changes.")
    ] = 50,
    full: Annotated[
        bool, typer.Option("--full", help="Long values whole, not only the part that changed.")
    ] = False,
    json: opt.Json = False,
) -> None:
    """Show who changed what, and when."""
    with opt.open_base(base_path) as base:
        entries = base.history(case_id, limit)
        if json:
            emit_each(entries)
            return
        rows = [row for entry in entries for row in _rows(entry, full)]
        say_table(["Change", "When (UTC)", "Who", "What"], rows)
        if not full and any(each.is_cut for entry in entries for each in differences_of(entry)):
            note("Long values show only the part that changed. --full shows them whole.")
        if case_id is not None and (record := track_record(base, case_id)):
            right, used, factor = record
            say(f"Right in {right} of {used} confirmed votes: confidence factor {factor:.2f}.")


@app.command()
def undo(
    base_path: opt.BasePath,
    change_id: Annotated[
        int | None,
        typer.Argument(metavar="[CHANGE]", help="From `cbr history`; by default the last."),
    ] = None,
    json: opt.Json = False,
) -> None:
    """Take back a change, unless a later one depends on it."""
    with opt.open_base(base_path) as base:
        entry = base.undo(change_id)
        if json:
            emit(entry)
        else:
            say(f"Took back change {entry.id} by {entry.author}: {entry.summary}.")
        base.refresh()


@app.command()
def queries(
    base_path: opt.BasePath,
    older_than: Annotated[
        int,
        typer.Option(min=0, max=MOST_DAYS, metavar="DAYS", help="Only those at least this old."),
    ] = 0,
    purge: Annotated[
        bool, typer.Option("--purge", help="Delete them and their files. This cannot be undone.")
    ] = False,
    readings: Annotated[
        bool, typer.Option("--readings", help="Also purge machines' readings, which trends show.")
    ] = False,
    json: opt.Json = False,
) -> None:
    """List the queries that nobody has confirmed, or purge them.

    The evidence of an open or unacknowledged alert is never purged.
    """
    with opt.open_base(base_path) as base:
        if not purge:
            _list_queries(open_queries(base, older_than=older_than), json)
            return
        purged = purge_queries(base, older_than, readings)
    if json:
        emit(asdict(purged))
    else:
        files = f"{purged.files:,} ({purged.bytes / 1e6:,.1f} MB)"
        say(f"Open queries purged: {purged.queries:,}. Files freed: {files}.")
        if purged.kept:
            say(f"Kept for alerts{'' if readings else ' and trends'}: {purged.kept:,}.")


def _list_queries(kept: list[KeptQuery], json: bool) -> None:
    found = [
        {
            **query_summary(query),
            "status": query.answer["status"],
            "diagnosis": " + ".join(query.answered) or None,
        }
        for query in kept
    ]
    if json:
        emit_each(found)
    elif found:
        header = ["Query", "When (UTC)", "Who", "Machine", "Evidence", "Status", "First answer"]
        say_table(header, [list((each | {"at": _time(each["at"])}).values()) for each in found])
    else:
        note("No open queries.")


def _rows(entry: LogEntry, full: bool) -> list[Sequence[object]]:
    undone = f" (taken back by change {entry.undone_by})" if entry.undone_by else ""
    rows: list[Sequence[object]] = [
        [entry.id, _time(entry.at), entry.author, entry.summary + undone]
    ]
    for each in differences_of(entry):
        old, new = (each.old, each.new) if full else each.in_brief
        rows.append([None, None, None, f"- {each.name}: {old} -> {new}"])
    return rows


def _time(stamp: object) -> str:
    return str(stamp)[:16].replace("T", " ")
