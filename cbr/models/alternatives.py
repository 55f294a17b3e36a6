"""Any table of alternatives, as TOPSIS takes it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from casebase.errors import InputError
from casebase.tables import Table


@dataclass(frozen=True)
class Alternatives:
    names: list[str]
    values: np.ndarray
    weights: list[float]
    costs: list[bool]


def read_alternatives(
    table: Table, costs: Collection[str], weights: Mapping[str, float], ignore: Collection[str]
) -> Alternatives:
    """The first column names the rows. The others are criteria, of weight 1 unless given."""
    ignored = {0, *map(table.index, ignore)}
    lower = set(map(table.index, costs))
    given = {table.index(name): weight for name, weight in weights.items()}
    if clash := ignored & {*lower, *given}:
        raise InputError(
            f"{table.name}: column {table.header[min(clash)]} is ignored or names the rows, so it"
            " takes no --cost or --weight."
        )
    columns = [at for at in range(len(table.header)) if at not in ignored]
    if not columns or not len(table):
        raise InputError(
            f"{table.name} needs a row per alternative: its name, then a number per criterion."
        )
    values = np.column_stack([table.numbers(at) for at in columns])
    for row, column in np.argwhere(~np.isfinite(values)):
        raise InputError(
            f"{table.name}, row {table.lines[row]}, column {table.header[columns[column]]}: a"
            " number is missing. Fill it in, or --ignore the column."
        )
    return Alternatives(
        table.column(0),
        values,
        [given.get(at, 1.0) for at in columns],
        [at in lower for at in columns],
    )
