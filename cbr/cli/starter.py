"""`cbr starter`."""

from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.output import emit, say


@app.command()
def starter(base_path: opt.BasePath, json: opt.Json = False) -> None:
    """Add a library of simulated textbook faults, for a plant with no history yet."""
    from cbr.engine.starter import add_starter_library

    with opt.open_base(base_path, create=True) as base:
        added = add_starter_library(base)
        if json:
            emit({"added": added})
        elif added:
            say(f"Added {added} simulated textbook cases to {base_path}.")
            say("Answers mark them as simulated. They give way as your own cases arrive.")
        else:
            say(f"{base_path} has the starter library already. Nothing was added.")
        base.refresh()
