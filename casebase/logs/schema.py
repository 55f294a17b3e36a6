"""The trend schema: how far back to look at each parameter, how finely, and on what scale."""

from dataclasses import dataclass
from math import inf, isclose

import numpy as np

from casebase.cells.text import quoted, words_of
from casebase.errors import InputError
from casebase.logs.log import seconds
from casebase.model import Attachment, spelling_key
from casebase.tables import TableOptions, read_table

COLUMNS = ("parameter", "look_back", "interval", "lower", "upper")
MAX_WINDOWS = 10_000


@dataclass(frozen=True)
class Parameter:
    """Times are in seconds, or in the log's own numbers if it gives neither dates nor a unit."""

    look_back: float
    interval: float
    lower: float
    upper: float
    weight: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.interval <= self.look_back <= MAX_WINDOWS * self.interval:
            raise InputError(f"look_back must hold from 1 to {MAX_WINDOWS:,} intervals.")
        if not isclose(self.windows * self.interval, self.look_back):
            raise InputError("look_back must be a whole number of intervals.")
        if not -inf < self.lower < self.upper < inf:
            raise InputError("lower and upper must be numbers, with upper the greater.")
        if not 0 < self.weight < inf:
            raise InputError("weight must be above 0. To leave a parameter out, delete its row.")

    @property
    def windows(self) -> int:
        return round(self.look_back / self.interval)

    def window_of(self, ages: np.ndarray) -> np.ndarray:
        """From 0 at the case point. A window holds its end but not its start, despite rounding."""
        return np.minimum(ages / self.interval + 1e-6, self.windows).astype(int)


def read_schema(file: Attachment, options: TableOptions | None = None) -> dict[str, Parameter]:
    """From a table with the `COLUMNS` and, if wanted, `weight`."""
    table = read_table(file, options, COLUMNS)
    titles = {"".join(words_of(title)): title for title in table.header}
    wanted = [titles.get(name.replace("_", "")) for name in COLUMNS]
    if not all(wanted) or not len(table):
        raise InputError(f"{file.name} needs a row per parameter, under {', '.join(COLUMNS)}.")
    names, look_backs, intervals = (table.column(str(title)) for title in wanted[:3])
    lowers, uppers = (table.numbers(str(title)).tolist() for title in wanted[3:])
    weights = table.numbers(titles["weight"]).tolist() if "weight" in titles else [1.0] * len(table)
    schema: dict[str, Parameter] = {}
    for at, name in enumerate(names):
        try:
            if not name or spelling_key(name) in map(spelling_key, schema):
                raise InputError(f"the name {quoted(name)} is empty or taken. Give each its own.")
            schema[name] = Parameter(
                seconds(look_backs[at], "look_back", bare=True),
                seconds(intervals[at], "interval", bare=True),
                lowers[at],
                uppers[at],
                weights[at] if weights[at] == weights[at] else 1.0,
            )
        except InputError as error:
            raise InputError(f"{file.name}, row {table.lines[at]}: {error}") from None
    return schema
