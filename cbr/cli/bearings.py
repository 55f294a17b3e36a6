"""`cbr bearings`."""

from pathlib import Path
from typing import Annotated

import typer

from casebase.bearing import estimated_orders
from casebase.bearing.catalogue import ESTIMATE, published_parts
from casebase.bearing.designation import parse_designation
from casebase.names import BEARING_ORDERS
from casebase.tables import TableOptions
from cbr import wording
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.groups import grouped
from cbr.cli.output import emit, emit_each, note, say, say_table
from cbr.engine.bearings import import_bearings, remove_bearings
from cbr.plant.bearing_table import BearingTable

bearings = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(bearings, name="bearings", help="Look up bearings, and keep your own catalogue.")
_TITLES = [order.upper() for order in BEARING_ORDERS]


@bearings.command("import")
@grouped
def import_table(
    base_path: opt.BasePath,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A row per part number.")],
    mappings: opt.Mappings = None,
    *,
    reading: Annotated[TableOptions, opt.table_options("date_order")],
    json: opt.Json = False,
) -> None:
    """Add or update bearings: part, maker, and geometry or orders."""
    with opt.open_base(base_path) as base:
        rows = BearingTable(base.attach(str(table)), opt.pairs("--map", mappings), reading)
        done = import_bearings(base, rows)
        if json:
            emit({**vars(done), "hints": rows.hints})
        else:
            say(
                f"Bearings: {done.added} added, {done.updated} updated, {done.unchanged} unchanged."
            )
        for hint in rows.hints:
            note(f"Note: {hint}")
        base.refresh()


@bearings.command("list")
def list_bearings(
    base_path: opt.BasePath,
    published: Annotated[
        bool, typer.Option("--published", help="Show the built-in, published bearings instead.")
    ] = False,
    json: opt.Json = False,
) -> None:
    """Show the bearings of your catalogue, with their orders."""
    with opt.open_base(base_path) as base:
        parts = published_parts() if published else base.register().catalogue.parts()
    if json:
        emit_each({"part": p.part, "maker": p.maker, **p.orders, "source": p.source} for p in parts)
    elif parts:
        rows = [[part.part, part.maker, *_cells(part.orders), part.source] for part in parts]
        say_table(["Part", "Maker", *_TITLES, "Source"], rows)
    else:
        say("The catalogue is empty. `cbr bearings import` fills it; --published shows ours.")


@bearings.command("show")
def show_bearing(
    base_path: opt.BasePath,
    words: Annotated[list[str], typer.Argument(metavar="PART", help="Such as SKF 6205-2RS C3.")],
    json: opt.Json = False,
) -> None:
    """Show a bearing's orders, and where they come from."""
    part = " ".join(words)
    with opt.open_base(base_path) as base:
        found = base.register().catalogue.look_up(part)
    estimates = estimated_orders(part) if found.origin == ESTIMATE else []
    if json:
        about = {"part": part, "origin": found.origin, "source": found.source}
        emit({**about, **found.orders, "estimates": estimates, "caution": found.caution})
        return
    size = parse_designation(part).size
    say(f"{part}: {size.type} bearing, {size.bore:g} mm bore" if size else part)
    if candidates := [found.orders] if found.orders else estimates:
        say(f"Multiples of shaft speed; {found.source}.")
        rows = [[round(each["bpfo"] + each["bpfi"]), *_cells(each)] for each in candidates]
        say_table(["Elements", *_TITLES], rows, indent=2)
    if estimates:
        say(
            "These come from a formula, likeliest first; a diagnosis tries each. For the true ones,"
            " add the maker's figures with `cbr bearings import`."
        )
    if found.caution:
        say(found.caution)


@bearings.command("remove")
def remove_bearing(
    base_path: opt.BasePath,
    parts: Annotated[list[str], typer.Argument(metavar="PART...")],
    json: opt.Json = False,
) -> None:
    """Take bearings out of your catalogue."""
    with opt.open_base(base_path) as base:
        removed = remove_bearings(base, parts)
    if json:
        emit({"removed": removed})
    else:
        say(f"Removed {', '.join(removed)} from the catalogue. `cbr undo` takes that back.")


def _cells(orders: dict[str, float]) -> list[str]:
    return [wording.number(orders.get(key, "")) for key in BEARING_ORDERS]
