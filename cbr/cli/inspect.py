"""`cbr inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from casebase.fields import files_in
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.output import emit_each, say, say_table


@app.command()
def inspect(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A recording or a series.")],
    json: opt.Json = False,
) -> None:
    """Show the channels that a file holds, with their length, sample rate and unit."""
    from casebase.read import describe_file

    entries = describe_file(files_in(Path())(file))
    if json:
        emit_each(entries)
        return
    rows = [
        [
            entry.channel,
            f"{entry.samples:,}",
            f"{entry.sample_rate:,g}" if entry.sample_rate else "not stated",
            entry.seconds and f"{entry.seconds:.4g}",
            entry.unit,
            None if entry.low is None else f"{entry.low:.4g} to {entry.high:.4g}",
            entry.note,
        ]
        for entry in entries
    ]
    say_table(["Channel", "Samples", "Rate (Hz)", "Seconds", "Unit", "Range", "Note"], rows)
    if len(entries) > 1:
        say("\nChoose with --set channel=NAME, or a table's channel column; join several with ;")
