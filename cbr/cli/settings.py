"""`cbr settings`."""

from pathlib import Path
from typing import Annotated

import typer

from casebase.errors import InputError
from casebase.store.documents import SETTINGS, documents, setting
from casebase.store.rows import to_json
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.output import emit, say, say_table
from cbr.engine.costs import read_costs
from cbr.retrieve.knn import check_weights


@app.command()
def settings(
    base_path: opt.BasePath,
    method: opt.MethodName = None,
    weight: opt.Weights = None,
    costs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The costs of wrong decisions.")
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="METHOD.NAME=VALUE", help="Such as dtw.radius=10; repeatable."),
    ] = None,
    schema: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The trend schema of the telemetry method.")
    ] = None,
    reset: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Back to the default; repeatable.")
    ] = None,
    json: opt.Json = False,
) -> None:
    """Show or change how this base answers every query."""
    with opt.open_base(base_path) as base:
        changes: dict[str, object] = dict.fromkeys(n for n in reset or () if "." not in n)
        if unset := changes.keys() - documents(base.store, SETTINGS).keys():
            raise InputError(f"There is no setting {min(unset)} to reset. See `cbr settings`.")
        if method:
            changes["method"] = base.method(method).name
        if weights := opt.numbers("--weight", weight):
            check_weights(weights, base.library())
            changes["weights"] = {**setting(base.store, "weights", {}), **weights}
            changes.setdefault("method", "knn")
        if costs:
            changes["costs"] = read_costs(costs)
        options: dict[str, str | None] = dict.fromkeys(n for n in reset or () if "." in n)
        options |= opt.pairs("--option", option)
        if options or schema:
            from casebase.logs.schema import read_schema
            from cbr.engine.method_options import changed_options

            parameters = read_schema(base.attach(str(schema))) if schema else None
            changes |= changed_options(base, options, parameters)
        if changes:
            with base.changing("settings", f"changed settings: {', '.join(changes)}") as change:
                for name, value in changes.items():
                    change.put(SETTINGS, name, value)
        current = documents(base.store, SETTINGS)
    if json:
        emit(current)
    elif current:
        say_table(["Setting", "Value"], [[name, to_json(value)] for name, value in current.items()])
    else:
        say("All settings are at their defaults.")
