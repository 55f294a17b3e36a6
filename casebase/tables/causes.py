"""The diagnoses of a case table: which rows have none, and which columns give them away."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from casebase.cells.text import listed, quoted
from casebase.errors import InputError
from casebase.model import spelling_key
from casebase.names import finding_part
from casebase.tables.columns import map_option
from casebase.tables.lookalikes import field_like, gives_away
from casebase.tables.table import Table
from casebase.tables.work_orders import is_catch_all


def no_diagnosis_column(table: Table, given: Container[str]) -> InputError:
    options: dict[str, str] = {}
    for at, title in enumerate(table.header):
        like = field_like(title, table.column(at))
        if like in ("diagnosis", "text", "repair") and like not in given:
            options.setdefault(like, map_option(title, like))
    mend = "Name the one that holds the fault with --map COLUMN=diagnosis."
    if "diagnosis" in options or "repair" in options:
        mend = f"Try {' '.join(options.values())}"
        if "diagnosis" not in options:
            mend += " (the repair then stands in for the diagnosis)"
    return InputError(
        f"{table.name} has no diagnosis column. Its columns: {listed(table.header)}. {mend}"
    )


def apart_from_catch_alls(causes: list[str | None]) -> tuple[list[str | None], list[str | None]]:
    """Two columns: the real causes, and the words that stand in for one."""
    words = set(filter(is_catch_all, filter(None, set(causes))))
    return (
        [None if cause in words else cause for cause in causes],
        [cause if cause in words else None for cause in causes],
    )


def labels_of(fields: Mapping[str, Sequence[Any]], count: int) -> Sequence[str | None]:
    """All that each row names as its diagnosis, as one text."""
    named = [
        values
        for name, values in fields.items()
        if (part := finding_part(name)) and part[0] == "diagnosis"
    ]
    if len(named) < 2:
        return named[0] if named else [None] * count
    return ["\0".join(sorted(filter(None, row))) for row in zip(*named, strict=True)]


def giveaways(
    measured: Mapping[str, np.ndarray | list[str | None]], labels: Sequence[str | None]
) -> Iterator[str]:
    keys = {label: spelling_key(label or "") for label in set(labels)}
    diagnoses = [keys[label] for label in labels]
    for name, values in measured.items():
        if gives_away(values, diagnoses):
            yield (
                f"{quoted(name)} alone gives the diagnosis away. If it is only known once the "
                "fault has been found, leave it out with --ignore."
            )
