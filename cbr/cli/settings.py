"""`cbr settings`."""

from pathlib import Path
from typing import Annotated

import orjson

from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import emit, say, say_table
from cbr.engine.costs import read_costs


@app.command()
def settings(
    base_path: opt.BasePath,
    method: opt.MethodName = None,
    weight: opt.Weights = None,
    costs: Annotated[Path | None, option("FILE", "The costs of wrong decisions.")] = None,
    options: Annotated[
        list[str] | None,
        option("METHOD.NAME=VALUE", "Such as dtw.radius=10; repeatable.", "--option"),
    ] = None,
    schema: Annotated[
        Path | None, option("FILE", "The trend schema of the telemetry method.")
    ] = None,
    reset: Annotated[list[str] | None, option("NAME", "Back to the default; repeatable.")] = None,
    json: opt.Json = False,
) -> None:
    """Show or change how this base answers every query."""
    from casebase.logs.schema import read_schema
    from cbr.engine.settings import change_settings, settings_of

    with opt.open_base(base_path) as base:
        change_settings(
            base,
            method,
            opt.numbers("--weight", weight),
            read_costs(costs) if costs else None,
            opt.pairs("--option", options),
            read_schema(base.attach(str(schema))) if schema else None,
            reset or (),
        )
        current = settings_of(base)
    if json:
        emit(current)
    elif current:
        rows = [[name, orjson.dumps(value).decode()] for name, value in current.items()]
        say_table(["Setting", "Value"], rows)
    else:
        say("All settings are at their defaults.")
