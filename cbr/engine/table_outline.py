"""What each column of a table would be used as, even while the table cannot be imported yet."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from casebase.after_repair import AMOUNTS, TECHNICIAN
from casebase.cells.numbers import to_number
from casebase.errors import ChoiceError
from casebase.model import SIGNALS, Attachment
from casebase.names import FILES, Slot, is_of_repair
from casebase.store.bookkeeping import layouts
from casebase.tables import TableOptions, read_table
from casebase.tables.header import Header, expected_titles, is_exported
from casebase.tables.layout import take_units
from casebase.tables.lookalikes import field_like
from casebase.tables.remembered import layout_like, told_apart
from casebase.tables.table import Table
from cbr.engine.open_base import OpenBase

ROWS_SHOWN = 3
IGNORED = "ignore"
Basis = Literal["chosen", "remembered", "guessed", "recognised"]
_GUESSED = ("diagnosis", "machine", "machine_type", "codes", *FILES)
_GUESSED_IF_WORDS = ("text", "repair", "date", "notes", "component")
_GUESSED_BESIDE_SIGNALS = ("rpm", "sample_rate", "inspection")


@dataclass(frozen=True)
class Use:
    """`target` is what a mapping would name, or IGNORED."""

    target: str
    basis: Basis


@dataclass(frozen=True)
class Outline:
    rows: int
    header: tuple[str, ...]
    first_rows: list[list[str]]
    uses: dict[str, Use]  # by title
    of_orders: bool
    rivals: list[str] = field(default_factory=list)  # each could be the diagnosis

    @property
    def guesses(self) -> dict[str, str]:
        """The mapping that an import does not make by itself, since somebody should see it."""
        return {title: use.target for title, use in self.uses.items() if use.basis == "guessed"}


def outline_of(
    base: OpenBase,
    file: Attachment,
    mapping: Mapping[str, str],
    ignore: Collection[str],
    options: TableOptions,
    fresh: bool,
) -> Outline:
    known = base.measurement_types()
    table = read_table(file, options, expected_titles(*known, *mapping))
    take_units(table)
    titles, rivals = told_apart(table.header), []
    forgets = fresh or is_exported(table)
    earlier = None if forgets else layout_like(table.header, layouts(base.store), True)
    try:
        header = Header(table, known, mapping, ignore, earlier, True)
    except ChoiceError as error:  # the other columns are the same whichever it is
        rivals = error.choices
        header = Header(table, known, {**mapping, rivals[0]: "diagnosis"}, ignore, earlier, True)
    said, ignored = header.choices
    uses = {}
    for title, own, slot in zip(titles, table.header, header.slots, strict=True):
        if title in rivals:
            uses[title] = Use(IGNORED, "recognised")
        elif own in said or own in ignored:
            basis: Basis = "chosen" if title in mapping or title in ignore else "remembered"
            uses[title] = Use(IGNORED if said.get(own, "meta") == "meta" else said[own], basis)
        else:
            uses[title] = Use(_target(slot), "recognised")
    if not (header.of_orders or is_exported(table)):
        for name, alike in _lookalikes(table, header, known).items():
            if name == "diagnosis" and alike[1:]:
                rivals = [titles[at] for at in alike]
                uses |= dict.fromkeys(rivals, Use(IGNORED, "recognised"))
            else:
                uses |= {titles[at]: Use(name, "guessed") for at in alike}
    first_rows = [cells for _, cells in islice(table, ROWS_SHOWN)]
    return Outline(len(table), titles, first_rows, uses, header.of_orders, rivals)


def _target(slot: Slot) -> str:
    if slot.role == "field" or (is_of_repair(slot) and slot.name in (*AMOUNTS, TECHNICIAN)):
        return slot.name
    return IGNORED if slot.role == "meta" else "measurement"


def _lookalikes(table: Table, header: Header, known: Collection[str]) -> dict[str, list[int]]:
    """For each field that no column gives, the columns that seem to."""
    given = {slot.name for slot in header.slots if slot.role == "field"}
    found: dict[str, list[int]] = {}
    for at, slot in enumerate(header.slots):
        if slot.role != "measurement" or slot.stated or slot.name in known:
            continue
        cells = table.column(at)
        like = field_like(table.header[at], cells)
        are_words = to_number(next(filter(None, cells), "0")) is None
        fits = like in (*_GUESSED, *_GUESSED_BESIDE_SIGNALS, *_GUESSED_IF_WORDS * are_words)
        if like and fits and like not in given:
            found.setdefault(like, []).append(at)
    has_signals = not (given | found.keys()).isdisjoint(SIGNALS)
    return {
        name: columns if name in ("diagnosis", "text", "notes") else columns[:1]
        for name, columns in found.items()
        if has_signals or name not in _GUESSED_BESIDE_SIGNALS
    }
