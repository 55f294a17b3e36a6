"""The `cbr` command. Each module of this package adds its own subcommands to `app`."""

import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from casebase.errors import InputError
from cbr.cli.output import note

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"cbr {version('cbr-diagnosis')}")
        raise typer.Exit


@app.callback()
def _cbr(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Diagnose machines from the most similar past faults. New here? Run `cbr demo`."""


def with_commands() -> typer.Typer:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"cbr.cli.{module.name}")
    app.registered_commands.sort(
        key=lambda each: each.name or getattr(each.callback, "__name__", "")
    )
    return app


def main(arguments: list[str] | None = None) -> None:
    try:
        with_commands()(arguments, prog_name="cbr")
    except InputError as error:
        _fail(str(error))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except UnicodeEncodeError as error:
        _fail(f"{error.object[:60]} holds bytes that are not text. Type it again, or rename it.")


def _fail(message: str) -> None:
    note(f"Error: {message}")
    raise SystemExit(1)
