"""Reading a table of what wrong decisions cost."""

import numpy as np

from casebase.errors import InputError
from casebase.in_memory import TableSource, table_file
from casebase.model import spelling_key
from casebase.tables import read_table
from cbr.reuse.risk import Costs


def read_costs(source: TableSource) -> Costs:
    """A row per true diagnosis, named in the first column, and a column per action."""
    table = read_table(table_file(source).file)
    if len(table.header) < 2 or not len(table):
        raise InputError(f"{table.name} needs a row per diagnosis and a column per decision.")
    actions = table.header[1:]
    losses = np.column_stack([table.numbers(action) for action in actions])
    costs: dict[str, dict[str, float]] = {}
    for line, truth, row in zip(table.lines, table.column(0), losses, strict=True):
        if not truth or np.isnan(row).any():
            raise InputError(f"{table.name}, row {line}: a cell is empty. Write 0 for no loss.")
        if spelling_key(truth) in map(spelling_key, costs):
            raise InputError(f"{table.name}, row {line}: {truth} has two rows. Keep one.")
        costs[truth] = dict(zip(actions, row.tolist(), strict=True))
    return costs
