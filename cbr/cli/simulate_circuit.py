"""`cbr simulate-circuit`."""

from pathlib import Path
from typing import Annotated

import typer

from casebase.export import TABLE, export_cases
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.output import emit, say


@app.command("simulate-circuit")
def simulate_circuit(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder for the case table.")],
    count: Annotated[int, typer.Option(metavar="N", min=1, max=200_000, help="Faults.")] = 1200,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Another gives other faults.")] = 0,
    by_part: Annotated[
        bool, typer.Option("--by-part", help="Name each part, even those that cannot be separated.")
    ] = False,
    json: opt.Json = False,
) -> None:
    """Write a case table of simulated faults in a biquad filter."""
    from cbr.simulate.circuit import GROUP, circuit_cases

    export_cases(circuit_cases(count, seed, by_part), folder)
    if json:
        emit({"table": str(folder / TABLE), "cases": count})
    else:
        say(f"Wrote {count:,} simulated faults to {folder / TABLE}.")
        say(f"No measurement at the output tells whether a fault is in {GROUP}.")
