"""Arguments and options that several commands share."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import orjson
import typer

from casebase.errors import InputError
from cbr.cli.output import show_progress
from cbr.engine.base import Base

BasePath = Annotated[Path, typer.Argument(metavar="BASE", help="The case base file.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def _text(name: str, metavar: str, meaning: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(name, metavar=metavar, help=meaning)
    return option


RecordingPath = Annotated[str | None, _text("--recording", "FILE", "A waveform.")]
SeriesPath = Annotated[str | None, _text("--series", "FILE", "A table with a row per time step.")]
Codes = Annotated[str | None, _text("--codes", "CODES", 'Fault codes, such as "E101 E204".')]
Text = Annotated[str | None, _text("--text", "WORDS", "The symptom in your own words.")]
Machine = Annotated[str | None, _text("--machine", "NAME", "The physical unit.")]
Fields = Annotated[
    list[str] | None, _text("--set", "NAME=VALUE", "A measurement or any other field; repeatable.")
]
Repair = Annotated[str | None, _text("--repair", "ACTION", "The repair that was made.")]
Outcome = Annotated[str | None, _text("--outcome", "fixed|not-fixed", "Whether the repair worked.")]
Severity = Annotated[str | None, _text("--severity", "SIZE", 'Such as "7 mil", or a word.')]
Where = Annotated[
    list[str] | None, _text("--where", "FIELD=VALUE", "Only cases with this value; repeatable.")
]
MethodName = Annotated[
    str | None, _text("--method", "NAME", "How to retrieve; by default the learned similarity.")
]
Weights = Annotated[
    list[str] | None, _text("--weight", "NAME=W", "Use weighted k-NN with this weight; repeatable.")
]
Mappings = Annotated[
    list[str] | None, _text("--map", "COLUMN=FIELD", "Read a column as a field; repeatable.")
]
Ignored = Annotated[
    list[str] | None, _text("--ignore", "COLUMN", "Keep a column out of the evidence; repeatable.")
]
Scheduler = Annotated[
    str | None,
    _text("--scheduler", "ADDRESS", "Work on this Dask cluster, not on the local cores."),
]
Encoding = Annotated[str | None, _text("--encoding", "NAME", "The table's text encoding.")]
Decimal = Annotated[str | None, _text("--decimal", "MARK", "The table's decimal mark.")]
DateOrder = Annotated[str | None, _text("--date-order", "dmy|mdy", "How to read 03/04/2025.")]
Sheet = Annotated[str | None, _text("--sheet", "NAME", "The sheet of a workbook.")]


@contextmanager
def open_base(path: Path, create: bool = False) -> Iterator[Base]:
    """With `create`, the file appears with the first change. SQLite's errors become messages."""
    try:
        with Base.open(path, create=create, defer=True, progress=show_progress) as base:
            yield base
    except sqlite3.OperationalError as error:
        raise InputError(
            f"{path} could not be read or written: {error}. Nothing was half done. {_mend(error)}"
        ) from None
    except (sqlite3.DatabaseError, orjson.JSONDecodeError) as error:
        raise InputError(f"{path} seems to be damaged: {error}. Run `cbr check`.") from None


def _mend(error: sqlite3.Error) -> str:
    name = getattr(error, "sqlite_errorname", "")  # absent when stored text cannot be decoded
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return "Check that its disk, and that of temporary files, has free space."
    if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY")):
        return "Check that you may use the file and its folder."
    if name.startswith("SQLITE_BUSY"):
        return "Close the program that holds it, and try again."
    return "Run `cbr check`."


def pairs(option: str, given: list[str] | None) -> dict[str, str]:
    """The NAME=VALUE arguments of a repeatable option."""
    found: dict[str, str] = {}
    for pair in given or ():
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not name or not equals:
            raise InputError(f"{option} takes NAME=VALUE, not {pair}.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name} twice. Give it once.")
    return found


def numbers(option: str, given: list[str] | None) -> dict[str, float]:
    """The NAME=NUMBER arguments of a repeatable option."""
    found = {}
    for name, value in pairs(option, given).items():
        try:
            found[name] = float(value)
        except ValueError:
            raise InputError(f"{option} {name}={value}: {value} is not a number.") from None
    return found


def given_fields(assignments: list[str] | None, **named: str | None) -> dict[str, object]:
    """The fields of a case or query, from `--set` and from the options of their own."""
    own = [f"{name}={value}" for name, value in named.items() if value is not None]
    return dict(pairs("--set", [*(assignments or ()), *own]))


def check_targets(base_path: Path, *targets: tuple[Path | None, str]) -> None:
    """Files to write, with their endings: before the long work, and so that none is the base."""
    taken = {base_path.resolve()}
    for path, ending in targets:
        if path is None:
            continue
        if path.suffix.lower() != ending or path.is_dir():
            raise InputError(f"{path}: give the name of a file that ends in {ending}.")
        if not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}. Make it first.")
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice. Give each file a name of its own.")
        taken.add(path.resolve())
