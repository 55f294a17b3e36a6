"""`cbr inspect`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from casebase.fields import files_in
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.output import emit_each, say, say_table

if TYPE_CHECKING:
    from casebase.read import ChannelSummary


@app.command()
def inspect(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A recording, a spectrum or a series.")
    ],
    sheet: opt.Sheet = None,
    json: opt.Json = False,
) -> None:
    """Show the channels that a file holds, with their length, sample rate or Fmax, and unit."""
    from casebase.read import describe_file

    entries = describe_file(replace(files_in(Path())(file), sheet=sheet))
    if json:
        emit_each(entries)
        return
    rows = [
        [
            entry.channel,
            *_extent(entry),
            entry.unit,
            None if entry.low is None else f"{entry.low:.4g} to {entry.high:.4g}",
            entry.note,
        ]
        for entry in entries
    ]
    extent = ["Samples", "Rate (Hz)", "Seconds", "Lines", "Fmax"]
    say_table(["Channel", *extent, "Unit", "Range", "Note"], rows)
    if len(entries) > 1:
        say("\nChoose with --set channel=NAME, or a table's channel column; join several with ;")


def _extent(entry: "ChannelSummary") -> list[str | None]:
    count = f"{entry.samples:,}"
    if entry.fmax:
        return [None, None, None, count, f"{entry.fmax:,g} {entry.axis_unit}"]
    rate = f"{entry.sample_rate:,g}" if entry.sample_rate else "not stated"
    return [count, rate, f"{entry.seconds:.4g}" if entry.seconds else None, None, None]
