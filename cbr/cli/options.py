"""Arguments and options that several commands share."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import orjson
import typer

from casebase.errors import InputError
from casebase.tables import CaseTable, TableOptions
from casebase.where import parse_where
from cbr.cli.groups import Group
from cbr.cli.output import show_progress, warn
from cbr.engine.base import Base
from cbr.engine.failures import explained

BasePath = Annotated[Path, typer.Argument(metavar="BASE", help="The case base file.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def option(metavar: str, meaning: str, *names: str) -> typer.models.OptionInfo:
    info: typer.models.OptionInfo = typer.Option(*names, metavar=metavar, help=meaning)
    return info


Machine = Annotated[str | None, option("NAME", "The physical unit.", "--machine")]
Fields = Annotated[
    list[str] | None, option("NAME=VALUE", "A measurement or any other field; repeatable.", "--set")
]
Repair = Annotated[str | None, option("ACTION", "The repair that was made.", "--repair")]
Outcome = Annotated[
    str | None, option("fixed|not-fixed", "Whether the repair worked.", "--outcome")
]
Severity = Annotated[str | None, option("SIZE", 'Such as "7 mil", or a word.', "--severity")]
Where = Annotated[
    list[str] | None,
    option("FIELD=VALUE", "Only cases with this value; also != < <= > >=. Repeatable.", "--where"),
]
MethodName = Annotated[
    str | None, option("NAME", "How to retrieve; by default the learned similarity.", "--method")
]
Weights = Annotated[
    list[str] | None,
    option("NAME=W", "Use weighted k-NN with this weight; repeatable.", "--weight"),
]
Mappings = Annotated[
    list[str] | None, option("COLUMN=FIELD", "Read a column as a field; repeatable.", "--map")
]
Ignored = Annotated[
    list[str] | None, option("COLUMN", "Keep a column out of the evidence; repeatable.", "--ignore")
]
Scheduler = Annotated[
    str | None,
    option("ADDRESS", "Work on this Dask cluster, not on the local cores.", "--scheduler"),
]
Sheet = Annotated[str | None, option("NAME", "The sheet of a workbook.")]
EVIDENCE = {
    "recording": Annotated[str | None, option("FILE", "A waveform.")],
    "spectrum": Annotated[str | None, option("FILE", "A spectrum, as a collector exports it.")],
    "envelope_spectrum": Annotated[str | None, option("FILE", "An envelope spectrum.")],
    "series": Annotated[str | None, option("FILE", "A table with a row per time step.")],
    "codes": Annotated[str | None, option("CODES", 'Fault codes, such as "E101 E204".')],
    "text": Annotated[str | None, option("WORDS", "The symptom in your own words.")],
    "machine": Machine,
    "assignments": Fields,
}
_EACH = "; one for each diagnosis."
SOLUTION = {
    "repair": Annotated[list[str] | None, option("ACTION", f"The repair that was made{_EACH}")],
    "outcome": Annotated[list[str] | None, option("fixed|not-fixed", f"Whether it worked{_EACH}")],
    "severity": Annotated[list[str] | None, option("SIZE", f'Such as "7 mil", or a word{_EACH}')],
    "component": Annotated[list[str] | None, option("PART", f"The part at fault{_EACH}")],
}
FAULTS = "What was wrong; repeat it for faults that were found together."
_TABLE = {
    "encoding": Annotated[str | None, option("NAME", "The table's text encoding.")],
    "decimal": Annotated[str | None, option("MARK", "The table's decimal mark.")],
    "date_order": Annotated[str | None, option("dmy|mdy", "How to read 03/04/2025.")],
    "sheet": Sheet,
}


def table_options(*without: str) -> Group:
    return Group(TableOptions, **{name: _TABLE[name] for name in _TABLE if name not in without})


Reading = Annotated[TableOptions, table_options()]


@contextmanager
def open_base(path: Path, create: bool = False) -> Iterator[Base]:
    """With `create`, the file appears with the first change. SQLite's errors become messages."""
    try:
        with Base.open(path, create=create, defer=True, progress=show_progress) as base:
            yield base
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} {explained(error)} Nothing was half done.") from None
    except orjson.JSONDecodeError as error:
        raise InputError(f"{path} seems to be damaged: {error}. Run `cbr check`.") from None


def pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    """The NAME=VALUE arguments of a repeatable option."""
    found: dict[str, str] = {}
    for pair in given or ():
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not name or not equals:
            raise InputError(f"{flag} takes NAME=VALUE, not {pair}.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{flag} gives {name} twice. Give it once.")
    return found


def filters(given: list[str] | None) -> dict[str, object]:
    """The arguments of `--where`."""
    return parse_where(given or ())


def numbers(flag: str, given: list[str] | None) -> dict[str, float]:
    """The NAME=NUMBER arguments of a repeatable option."""
    found = {}
    for name, value in pairs(flag, given).items():
        try:
            found[name] = float(value)
        except ValueError:
            raise InputError(f"{flag} {name}={value}: {value} is not a number.") from None
    return found


def given_fields(
    assignments: list[str] | None, **named: str | list[str] | None
) -> dict[str, object]:
    """The fields of a case or query, from `--set` and from the options of their own."""
    own = [f"{name}={value}" for name, value in named.items() if isinstance(value, str)]
    fields: dict[str, object] = dict(pairs("--set", [*(assignments or ()), *own]))
    for name, values in named.items():
        if values and isinstance(values, list):
            if [fields.get(name)] not in ([None], values):
                raise InputError(f"--set gives {name} twice. Give it once.")
            fields[name] = values
    return fields


def query_table(
    base: Base,
    path: Path,
    mappings: list[str] | None,
    ignore: list[str] | None,
    reading: TableOptions | None = None,
) -> CaseTable:
    table = base.table(path, pairs("--map", mappings), ignore or (), reading, solved=False)
    warn(table.hints)
    return table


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
