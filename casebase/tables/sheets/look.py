"""What a sheet's values do not tell. A module for each file format finds it."""

from dataclasses import dataclass, field

Place = tuple[int, int]  # row and column, from 0
Span = tuple[Place, Place]  # the first and the last cell


@dataclass
class Look:
    formats: dict[Place, str] = field(default_factory=dict)  # those that `formats.matters`
    unsaved: list[Place] = field(default_factory=list)  # formulas without their value
    maybe_unsaved: list[Place] = field(default_factory=list)
    merged: list[Span] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def column_number(letters: str) -> int:
    """From 0 for A."""
    return sum((ord(each) - 64) * 26**at for at, each in enumerate(reversed(letters))) - 1


def _letters(number: int) -> str:
    return (_letters(number // 26 - 1) if number >= 26 else "") + chr(65 + number % 26)


def cells_named(places: list[Place], most: int = 8) -> str:
    """Such as "cells D3, E2"."""
    names = ", ".join(f"{_letters(column)}{row + 1}" for row, column in places[:most])
    more = f" and {len(places) - most:,} more" if places[most:] else ""
    return f"cell{'s' * (len(places) > 1)} {names}{more}"


def columns_named(columns: list[int]) -> str:
    return f"column{'s' * (len(columns) > 1)} {', '.join(map(_letters, columns))}"
