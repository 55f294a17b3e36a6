"""The columns of the machine list that people fill with words: power, foundation, side, bearing."""

import re

from casebase.cells.numbers import parse_numbers
from casebase.cells.text import MISSING, CellError, quoted, tidy, words_of
from casebase.read.units import split_unit
from casebase.tables import Table
from cbr.plant.facts import FLEXIBLE, RIGID
from cbr.plant.points import SIDES

_KILOWATTS = {
    "kw": 1,
    "w": 1e-3,
    "mw": 1e3,
    "hp": 0.7457,
    "bhp": 0.7457,
    "ps": 0.7355,
    "cv": 0.7355,
}
_FOUNDATIONS = {
    **dict.fromkeys((RIGID, "stiff", "solid", "concrete", "grouted"), RIGID),
    **dict.fromkeys((FLEXIBLE, "flex", "soft", "resilient", "elastic"), FLEXIBLE),
    **dict.fromkeys(("spring", "springs", "isolated", "isolators"), FLEXIBLE),
}
_CHOICES = {"foundation": (_FOUNDATIONS, "rigid or flexible"), "side": (SIDES, "driver or driven")}


def texts(table: Table, at: int) -> list[str | None]:
    return [None if cell in MISSING else " ".join(tidy(cell).split()) for cell in table.column(at)]


def part_numbers(table: Table, at: int) -> list[str | None]:
    """A spreadsheet makes 6205.0 of 6205."""
    return [cell and re.sub(r"^(\d+)[.,]0+$", r"\1", cell) for cell in texts(table, at)]


def is_about(column: str, table: Table, at: int) -> bool:
    """False for a column that only bears the name, such as a side that is north or south."""
    cells = [cell for cell in texts(table, at) if cell]
    if column == "power":
        return not cells or any(_power_and_unit(cell)[0][-1:].isdigit() for cell in cells)
    return column not in _CHOICES or not cells or any(_choice(column, cell) for cell in cells)


def choices(column: str, table: Table, at: int) -> list[str | None]:
    cells = texts(table, at)
    with table.naming(at):
        for index, cell in enumerate(cells):
            if cell and not _choice(column, cell):
                raise CellError(
                    f"{quoted(cell)} is no {column}. Give {_CHOICES[column][1]}.", index
                )
    return [cell and _choice(column, cell) for cell in cells]


def _choice(column: str, cell: str) -> str | None:
    known, words = _CHOICES[column][0], words_of(cell)
    meant = {known[word] for word in words if word in known}
    return meant.pop() if len(meant) == 1 and not {"non", "not", "semi"} & set(words) else None


def kilowatts(table: Table, at: int) -> list[float | None]:
    """In the unit that the cell or else the title names: "75 hp", "power (hp)", "kW"."""
    title = table.header[at]
    stated = split_unit(title)[1].casefold()
    letters = "".join(words_of(title))
    usual = stated or ("hp" if letters.endswith(("hp", "horsepower")) else "kw")
    numbers, units = zip(*map(_power_and_unit, table.column(at)), strict=True)
    with table.naming(at):
        values = parse_numbers(list(numbers), table.options.decimal, table.decimal_for).tolist()
        if usual not in _KILOWATTS:
            raise CellError("give power in kW or hp.")
    return [
        round(value * _KILOWATTS[unit or usual], 6) if value == value else None
        for value, unit in zip(values, units, strict=True)
    ]


def _power_and_unit(cell: str) -> tuple[str, str]:
    found = re.fullmatch(rf"(?i)(.*\d) ?({'|'.join(_KILOWATTS)})", cell)
    return (found[1], found[2].casefold()) if found else (cell, "")
