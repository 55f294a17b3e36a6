"""The machine list: a row for a machine, or for one of its points."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from casebase.cells.text import listed, quoted, words_of
from casebase.errors import InputError
from casebase.model import Attachment
from casebase.names import field_named, is_order, near_miss
from casebase.read.units import split_unit, unit_named
from casebase.tables import Table, TableOptions, read_table
from casebase.tables.columns import map_option
from casebase.tables.layout import units_into_titles
from casebase.tables.lookalikes import field_like
from cbr.plant.facts import BELT, COUNTS, LIMITS, NUMBERS, WORDS
from cbr.plant.machine_cells import choices, is_about, kilowatts, part_numbers, texts

NAMES = ("machine", "machine_type", "point")
COLUMNS = (*NAMES, *NUMBERS, *WORDS)
_OTHER_NAMES = {
    "type": "machine_type",
    "measurementpoint": "point",
    "speed": "rpm",
    **dict.fromkeys(("kw", "hp", "horsepower", "powerkw", "powerhp", "ratedpower"), "power"),
    **dict.fromkeys(("motorpower", "motorkw", "motorhp"), "power"),
    **dict.fromkeys(("bearingnumber", "bearingno", "bearingtype", "bearingmodel"), "bearing"),
    "teeth": "gear_teeth",
    **dict.fromkeys(("alarmlimit", "alert", "alertlimit", "warning", "warninglimit"), "alarm"),
    **dict.fromkeys(("triplimit", "danger", "dangerlimit"), "trip"),
}
_ORDERS = (*COUNTS.values(), "order_belt")
_BY_LETTERS = {column.replace("_", ""): column for column in (*COLUMNS, *_ORDERS)} | _OTHER_NAMES
_SAME_UNIT = (("ball_diameter", "pitch_diameter"), BELT)
_SPEED_UNITS = ("", "rpm", "1/min", "r/min", "rev/min")


@dataclass(frozen=True)
class MachineRow:
    """`facts` has every column of the table but the names; None stands for an empty cell."""

    line: int
    machine: str
    machine_type: str | None
    point: str | None
    facts: dict[str, Any]


class MachineTable:
    """Columns that the register has no use for are kept as notes, under their own titles."""

    def __init__(
        self, file: Attachment, mapping: Mapping[str, str], options: TableOptions | None = None
    ) -> None:
        table = read_table(file, options, (*COLUMNS, *mapping))
        if not len(table):
            raise InputError(f"{table.name} has a header but no rows. Add a row for each machine.")
        mapped = {table.index(title): _target(title, to) for title, to in mapping.items()}
        units_into_titles(table)
        self.name, self._lines, self.hints = table.name, table.lines, list(table.notes)
        self._titles: dict[str, str] = {}
        self._columns: dict[str, list[Any]] = {}
        for at, title in enumerate(table.header):
            column = _column_named(title)
            named = column if column and is_about(column, table, at) else None
            self._read(table, at, mapped.get(at) or named)
        if "machine" not in self._columns:
            raise InputError(
                f"{self.name} has no machine column. Its columns: {listed(table.header)}. Name the"
                " one that holds the machines' names with --map COLUMN=machine."
            )
        for pair in _SAME_UNIT:
            titles = [self._titles[column] for column in pair if column in self._titles]
            if len({split_unit(title)[1].casefold() for title in titles} - {""}) > 1:
                raise InputError(f"{self.name}: give {listed(titles)} in the same unit.")

    def has(self, column: str) -> bool:
        return column in self._columns

    def __iter__(self) -> Iterator[MachineRow]:
        for at, line in enumerate(self._lines):
            facts = {column: values[at] for column, values in self._columns.items()}
            machine, machine_type, point = (facts.pop(column, None) for column in NAMES)
            if machine is None:
                raise InputError(f"{self.name}, row {line} has no machine. Name it on every row.")
            # A note under the same title gives way to the fact.
            given = [key for key in ("power", *WORDS) if facts.get(key)]
            facts |= {f"meta:{self._titles[key]}": None for key in given}
            yield MachineRow(line, machine, machine_type, point, facts)

    def _read(self, table: Table, at: int, column: str | None) -> None:
        title = table.header[at]
        key = column or f"meta:{title}"
        if key in self._titles:
            raise InputError(
                f"{self.name}: the columns {listed([self._titles[key], title])} both stand for"
                f" {key.removeprefix('meta:')}. Rename one, or give --map COLUMN=NAME."
            )
        self._titles[key] = title
        self._columns[key] = self._values(table, at, column)
        if column:
            return
        meant = near_miss(title, COLUMNS) or field_like(title, table.column(at))
        meant = _column_named(title) or meant
        guess = (
            f" If it is {meant}, give {map_option(title, meant)}."
            if meant and meant in COLUMNS
            else ""
        )
        self.hints.append(f"{quoted(title)} is kept as a note only.{guess}")

    def _values(self, table: Table, at: int, column: str | None) -> list[Any]:
        if column is None or column in NAMES:
            return texts(table, at)
        if column == "bearing":
            return part_numbers(table, at)
        if column in WORDS:
            return choices(column, table, at)
        if column == "power":
            return kilowatts(table, at)
        values = table.numbers(at) * self._factor(table.header[at], column)
        return [round(v, 9) if v == v else None for v in values.tolist()]

    def _factor(self, title: str, column: str) -> float:
        """What takes the column from the unit in its title to the register's."""
        stated = split_unit(title)[1]
        if column in LIMITS:
            unit = unit_named(stated.casefold().replace("rms", "").strip(" ,") or "mm/s")
            if unit and unit.name == "mm/s":
                return unit.factor
            wanted = "velocity RMS in mm/s or in/s"
        elif column == "rpm" and stated.casefold() not in _SPEED_UNITS:
            wanted = "turns a minute"
        elif is_order(column) and stated.casefold() in ("hz", "cpm"):
            wanted = "multiples of shaft speed"
        else:
            return 1.0
        raise InputError(f"{self.name}, column {quoted(title)}: give {column} as {wanted}.")


def _column_named(title: str) -> str | None:
    field = field_named(split_unit(title)[0])
    return field if field and is_order(field) else _BY_LETTERS.get("".join(words_of(title)))


def _target(title: str, name: str) -> str:
    if column := _column_named(name):
        return column
    raise InputError(
        f"--map {title}={name}: the register has no such fact. It has {', '.join(COLUMNS)} and"
        " order_NAME."
    )
