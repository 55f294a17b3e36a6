"""The case table: a row is a case, or a part of an inspection."""

import re
from bisect import bisect_left
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from itertools import repeat
from types import MappingProxyType
from typing import Any

import numpy as np

from casebase.after_repair import AMOUNTS, COST, TECHNICIAN
from casebase.assemble import Attach, assemble
from casebase.cells.amounts import are_prices
from casebase.cells.numbers import number_and_unit, to_number
from casebase.cells.text import listed, quoted
from casebase.errors import InputError
from casebase.findings import all_said
from casebase.inspection import joined_cases
from casebase.model import (
    SIGNALS,
    VELOCITY,
    Attachment,
    Case,
    Evidence,
    MeasurementType,
    spelling_key,
)
from casebase.names import (
    OF_SENSOR,
    RECORDING_DETAILS,
    REGISTERED,
    Slot,
    field_named,
    field_names,
    is_file,
    is_of_repair,
    is_solution,
    near_miss,
    order_number_in,
)
from casebase.sensor import Signals, as_named
from casebase.tables.causes import apart_from_catch_alls, giveaways, labels_of, no_diagnosis_column
from casebase.tables.columns import ColumnReader, map_option
from casebase.tables.files import read_table
from casebase.tables.header import (
    AFTER_REPAIR,
    OF_LIFE,
    Header,
    describe_field,
    expected_titles,
    is_exported,
)
from casebase.tables.inspections import hints_on, inspections, rows_named
from casebase.tables.layout import take_units
from casebase.tables.lookalikes import field_like, identifies_rows
from casebase.tables.order_names import FUNCTIONAL_LOCATION, keys, letters
from casebase.tables.remembered import Layout, layout_like
from casebase.tables.spent import read_amounts, with_amounts
from casebase.tables.table import DIGEST_BYTES, Table, TableOptions
from casebase.tables.work_orders import JOINED, numbered_lines

_BLOCK_ROWS = 1024
_EVIDENCE = (*SIGNALS, "series", "codes", "text", "rpm")
_FURTHER = "case_observation_1"
# Text under such a name is no symptom, and would let the similarity learn the wrong thing.
_NOT_EVIDENCE = {
    "repair": "the repair",
    "machine": "names of machines",
    "date": "dates",
    "notes": "notes",
    **dict.fromkeys(SIGNALS, "file names"),
    "series": "file names",
}


@dataclass(frozen=True)
class Column:
    """How a column was read. `field` is a field's name, "measurement", "meta" or "ignored"."""

    name: str
    field: str
    how: str
    filled: int


class CaseTable:
    """The cases of a table or, with `solved` off, its queries or its `readings`.

    Every cell is checked here; only files are looked for later, row by row. Among the rows of
    an inspection, one with a `healthy` diagnosis adds no finding beside faulty ones. The one of
    the `layouts` that is like this table says how to read it, where the arguments do not.
    """

    row_labels: Any = None  # the index of the frame that it was made of

    def __init__(
        self,
        table: Attachment,
        attach: Attach,
        known: Mapping[str, MeasurementType],
        mapping: Mapping[str, str] = MappingProxyType({}),
        ignore: Collection[str] = (),
        options: TableOptions | None = None,
        solved: bool = True,
        healthy: Container[str] = (),
        signals: Signals = as_named,
        layouts: Iterable[Layout] = (),
        readings: bool = False,
    ) -> None:
        source = read_table(table, options, expected_titles(*known, *mapping))
        take_units(source)
        if not len(source):
            raise InputError(f"{table.name} has a header but no rows. Add a row for each case.")
        self.name = table.name
        self.columns: list[Column] = []
        earlier = None if is_exported(source) else layout_like(source.header, layouts, solved)
        self.header = Header(source, known, mapping, ignore, earlier, solved, readings)
        self.age_unit: str | None = None
        self._readings = readings
        self.hints = source.notes + self.header.hints
        self.unlabelled = 0  # cases without a diagnosis
        self._catch_alls: list[str] = []
        self.measurement_types: dict[str, MeasurementType] = {}
        self._attach = lru_cache(maxsize=1024)(attach)
        self._known = known
        self._solved = solved
        self._healthy = healthy
        self._signals = signals
        self._lines = source.lines
        self._fields: dict[str, list[Any]] = {}
        self._meta: dict[str, list[str | None]] = {}
        self._numbers: dict[str, np.ndarray] = {}
        self._categories: dict[str, list[str | None]] = {}
        self._slots = self.header.slots
        self._given = {slot.name for slot in self._slots if slot.role == "field"}
        self._exported = is_exported(source)
        self._digests = source.digests() if solved and not self._exported else b""
        self._read(source)
        self._files = list(filter(is_file, self._fields))
        self._groups: list[list[int]] = []  # the rows of each case, if there are inspections
        if "inspection" in self._fields:
            self._groups = inspections(self.name, self._lines, self._fields)
            self.hints += (
                [] if self._exported else hints_on(self._groups, self._lines, self._fields)
            )
        elif solved and self.header.of_orders and "id" in self._fields:
            self._number_lines()
        if solved:
            self._check_diagnoses(source)

    def __len__(self) -> int:
        return len(self._groups or self._lines)

    @property
    def has_levels(self) -> bool:
        return VELOCITY in self.measurement_types or not self._given.isdisjoint(SIGNALS)

    @property
    def has_series(self) -> bool:
        return "series" in self._given

    def cases(self) -> Iterator[tuple[int, Case]]:
        """Each case, with the line number of its first row."""
        if not self._groups:
            yield from ((row[0], self._case(*row)) for row in self._rows())
            return
        rows, waiting = enumerate(self._rows()), {}
        for group in self._groups:
            while group[-1] not in waiting:
                at, waiting[at] = next(rows)
            parts = [self._case(*waiting.pop(at)) for at in group]
            try:
                case = joined_cases(parts, self._healthy)
            except InputError as error:
                raise InputError(f"{self.name}, {self._named(group)}: {error}") from None
            yield self._lines[group[0]], case

    queries = cases

    def digest(self, line: int) -> bytes | None:
        """Of the rows of the case that begins there. No mapping changes it."""
        at = bisect_left(self._lines, line)
        rows = self._groups[bisect_left(self._groups, [at])] if self._groups else [at]
        parts = [self._digests[DIGEST_BYTES * at : DIGEST_BYTES * (at + 1)] for at in rows]
        return b"".join(parts) or None

    def beside(self, name: str) -> Attachment | None:
        """A file that was exported along with the table, if it is there."""
        with suppress(InputError):
            return self._attach(name) if self._exported else None
        return None

    def rows_leniently(self) -> Iterator[tuple[int, str | None, Evidence | InputError]]:
        """Each row by itself: its line number, `inspection`, and evidence or what is amiss."""
        for line, values, measurements, meta in self._rows():
            found: Evidence | InputError
            try:
                found = self._case(line, values, measurements, meta).evidence
            except InputError as error:
                found = error
            yield line, values.get("inspection"), found

    def _rows(self) -> Iterator[tuple[int, dict[str, Any], dict[str, Any], dict[str, str]]]:
        fields, meta = (_records(each, len(self._lines)) for each in (self._fields, self._meta))
        return zip(self._lines, fields, self._measurements(), meta, strict=True)

    def _case(
        self, line: int, values: dict[str, Any], measurements: dict[str, Any], meta: dict[str, str]
    ) -> Case:
        try:
            for field in self._files:
                if field in values:
                    values[field] = self._attach(values[field])
            return assemble(values, measurements, meta, self._signals)
        except InputError as error:
            raise InputError(f"{self.name}, row {line}: {error}") from None

    def _named(self, rows: Sequence[int]) -> str:
        return rows_named([self._lines[at] for at in rows])

    def _measurements(self) -> Iterator[dict[str, Any]]:
        categories = _records(self._categories, len(self._lines))
        if not self._numbers:
            yield from categories
            return
        names = list(self._numbers)
        for start in range(0, len(self._lines), _BLOCK_ROWS):
            block = np.column_stack(
                [c[start : start + _BLOCK_ROWS] for c in self._numbers.values()]
            )
            gaps = np.isnan(block).any(axis=1).tolist()
            for row, has_gap in zip(block.tolist(), gaps, strict=True):
                pairs = zip(names, row, strict=True)
                values = {n: v for n, v in pairs if v == v} if has_gap else dict(pairs)
                if self._categories:
                    values |= next(categories)
                yield values

    def _read(self, table: Table) -> None:
        has_solution = not self._given.isdisjoint(("diagnosis", "repair"))
        if self._solved and not (has_solution or self.header.of_orders):
            raise no_diagnosis_column(table, self._given)
        reader = ColumnReader(table, self._exported)
        for at, (title, slot) in enumerate(zip(table.header, self._slots, strict=True)):
            if self._readings and slot.role == "meta":
                self._read_of_life(reader, at, title, slot.name, table.column(at))
            elif slot.role == "meta" and title in table.unnamed:
                self._set_aside(reader, at, title, "has no name", "")
            elif is_of_repair(slot):
                what = slot.name if slot.name in (*AMOUNTS, TECHNICIAN) else "kept"
                self._keep(reader, at, title, slot.name, f"{what}: {AFTER_REPAIR}")
            elif slot.role == "meta":
                self._keep(reader, at, title, slot.name, "kept, never compared")
            elif slot.role == "field":
                self._read_field(reader, at, title, slot.name)
            elif slot.to_mm_s:
                levels = reader.levels(at, slot, self._numbers.get(slot.name))
                self._numbers[slot.name] = levels
                self._add(title, slot.name, "number", _count(levels), "overall RMS level, in mm/s")
            elif (
                self._solved or self._readings or slot.name in self._known or slot.name == VELOCITY
            ):
                self._read_measurement(reader, at, title, slot, table.column(at))
            else:
                self._skip_unknown(title, table.column(at))
        self.hints += reader.notes
        if self._solved and not self._exported:  # an export's amounts are plain already
            amounts, hints = read_amounts(table, self._slots)
            self._meta = with_amounts(self._meta, amounts)
            self.hints += hints
        has_evidence = not self._given.isdisjoint((*_EVIDENCE, *REGISTERED, _FURTHER))
        has_evidence |= self._readings and "end" in self._meta
        if not (self._solved or self.measurement_types or has_evidence):
            raise InputError(
                f"{self.name} has no column that the case base can compare: it has "
                f"{listed(table.header)}. Rename them, or give --map; the base can compare "
                f"{listed(list(dict.fromkeys([*_EVIDENCE, *REGISTERED, *self._known, VELOCITY])))}."
            )

    def _read_of_life(
        self, reader: ColumnReader, at: int, title: str, name: str, cells: list[str]
    ) -> None:
        if name not in OF_LIFE:
            self._keep(reader, at, title, name, "")
            return
        if name == "age":
            ages = np.asarray(reader.measurement(at, cells, "number")).tolist()
            self._meta[name] = [repr(age) if age == age else None for age in ages]
            unit = re.search(r"[(\[](.+)[)\]]$", title)
            self.age_unit = unit[1].strip().lower() if unit else None
        else:
            self._meta[name] = reader.texts(at)
        self.columns.append(Column(title, name, OF_LIFE[name], _count(self._meta[name])))

    def _keep(self, reader: ColumnReader, at: int, title: str, name: str, how: str) -> None:
        if self._readings:  # a reading has no bookkeeping
            self.columns.append(Column(title, "ignored", "left out: it is no reading", 0))
            return
        self._meta[name] = reader.texts(at, verbatim=True)
        self.columns.append(Column(title, "meta", how, _count(self._meta[name])))

    def _read_field(self, reader: ColumnReader, at: int, title: str, field: str) -> None:
        if not self._solved and is_solution(field):
            self.columns.append(Column(title, "ignored", "ignored: part of the solution", 0))
        elif field in RECORDING_DETAILS and self._given.isdisjoint(SIGNALS):
            self._keep(reader, at, title, field, "kept, never compared: there is no recording")
            self.hints.append(
                f"{quoted(title)} describes a recording, but the table has none. "
                f"To compare it, give {map_option(title, 'measurement')}."
            )
        else:
            values, before = reader.field(at, field), self._fields.get(field)
            self._fields[field] = _merged(field, title, before, values) if before else values
            self.columns.append(
                Column(title, field, f"{field}: {describe_field(field)}", _count(values))
            )

    def _read_measurement(
        self, reader: ColumnReader, at: int, title: str, slot: Slot, cells: list[str]
    ) -> None:
        doubted = not (slot.type or slot.stated or self._exported)
        like = field_like(title, cells) if doubted else None
        if slot.name in self._known and not self._given.isdisjoint(SIGNALS) and not slot.stated:
            like = field_named(title)  # the base's measurement took the field's name
        suggestion = self._suggest(title, like)
        numeric = doubted and to_number(next(filter(None, cells), "")) is not None
        if doubted and like in _NOT_EVIDENCE and (like == "machine" or not numeric):
            self._set_aside(reader, at, title, f"looks like {_NOT_EVIDENCE[like]}", suggestion)
            return
        if doubted and are_prices(cells):
            self._set_aside(reader, at, title, "holds money", self._suggest(title, COST))
            return
        values = reader.measurement(at, cells, slot.type)
        if doubted and identifies_rows(title, values, at == 0):
            reason = "holds free text" if like == "text" else "holds row numbers or identifiers"
            self._set_aside(reader, at, title, reason, suggestion)
            return
        if suggestion:
            self.hints.append(f"{quoted(title)} was read as a measurement.{suggestion}")
        elif doubted and (meant := self._absent_name_like(title)):
            self.hints.append(
                f"{quoted(title)} was read as a new measurement. If it is the base's "
                f"{quoted(meant)}, give {map_option(title, meant)}."
            )
        filled = _count(values)
        if not filled:
            self.columns.append(Column(title, "measurement", "empty", 0))
        elif isinstance(values, list):
            self._add(title, slot.name, "category", filled)
            self._categories[slot.name] = values
            if doubted:
                self._hint_at_numbers(title, values)
        else:
            self._add(title, slot.name, "number", filled)
            self._numbers[slot.name] = values

    def _add(
        self, title: str, name: str, kind: MeasurementType, filled: int, how: str = ""
    ) -> None:
        if self._known.get(name, kind) != kind:
            raise InputError(
                f"{self.name}, column {quoted(title)}: the case base holds {quoted(name)} as a "
                f"{self._known[name]}, not a {kind}. Give the column another name."
            )
        self.measurement_types[name] = kind
        self.columns.append(Column(title, "measurement", f"measurement: {how or kind}", filled))

    def _suggest(self, title: str, field: str | None) -> str:
        if field is None or field in self._given:
            return ""
        return f" If it is the field {field}, give {map_option(title, field)}."

    def _set_aside(
        self, reader: ColumnReader, at: int, title: str, reason: str, suggestion: str
    ) -> None:
        self._keep(reader, at, title, title, f"kept, never compared: it {reason}")
        self.hints.append(
            f"{quoted(title)} {reason}, so it is kept out of the evidence.{suggestion} "
            f"To compare it, give {map_option(title, 'measurement')}."
        )

    def _hint_at_numbers(self, title: str, values: list[str | None]) -> None:
        distinct = set(filter(None, values[:1000]))
        if any(number_and_unit(value) for value in distinct) and len(distinct) > 1:
            self.hints.append(
                f"{quoted(title)} was read as categories, which are equal or not. To compare "
                "amounts, put bare numbers in the cells and any unit in the header."
            )

    def _absent_name_like(self, title: str) -> str | None:
        given = {slot.name for slot in self._slots}
        return near_miss(title, (name for name in self._known if name not in given))

    def _skip_unknown(self, title: str, cells: list[str]) -> None:
        unused = {*self._given, "id", "date", "notes", "source", *OF_SENSOR}
        absent_fields = (f for f in field_names() if f not in unused and not is_solution(f))
        given = {slot.name for slot in self._slots}
        # While a measurement is lacking, even a sibling's name is more likely a slip.
        lacking = {spelling_key(name): name for name in self._known if name not in given}
        close = [lacking[key] for key in get_close_matches(spelling_key(title), lacking, 1, 0.66)]
        if meant := near_miss(title, (*lacking.values(), *absent_fields)) or next(
            iter(close), None
        ):
            raise InputError(
                f"{self.name}: the case base has no measurement {quoted(title)}. Did you mean "
                f"{quoted(meant)}? Rename the column, or leave it out with --ignore."
            )
        like = field_like(title, cells)
        suggestion = "" if like and is_solution(like) else self._suggest(title, like)
        self.hints.append(f"{quoted(title)} is not in the case base and was ignored.{suggestion}")
        self.columns.append(Column(title, "ignored", "ignored: not in the case base", 0))

    def _number_lines(self) -> None:
        """A column that is called id promises one row for each."""
        if not order_number_in(self.header.cells):
            return
        self._fields["id"], orders = numbered_lines(self._fields["id"])
        if number := next(filter(None, orders), None):
            self._fields.setdefault("source", orders)
            self.hints.append(
                f"Some orders have several rows. Each is a case: {number}, {number} (2) and so on."
            )

    def _check_diagnoses(self, table: Table) -> None:
        titles = {
            s.name: t for t, s in zip(table.header, self._slots, strict=True) if s.role == "field"
        }
        if "diagnosis" not in titles:
            self._do_without_diagnoses(titles.get("repair"))
        elif self.header.of_orders:
            self._fields["diagnosis"], words = apart_from_catch_alls(self._fields["diagnosis"])
            self._meta[titles["diagnosis"]] = words
            self._catch_alls = sorted(set(filter(None, words)))
        labels = labels_of(self._fields, len(self._lines))
        if not all(labels):
            groups = self._groups or ([at] for at in range(len(labels)))
            self._note_unlabelled(
                [rows[0] for rows in groups if not any(labels[at] for at in rows)]
            )
        if len(self) == len(labels):  # rows that repeat a case's values would look like proof
            self.hints += giveaways(self._numbers | self._categories, labels)

    def _do_without_diagnoses(self, repair: str | None) -> None:
        """Only a column that the user calls the repair stands in for them."""
        if repair and "repair" not in self.header.recognised.values():
            self._fields["diagnosis"] = self._fields["repair"]
            self.hints.append("There is no diagnosis column, so each repair stands in for one.")
            return
        hint = "No column holds the cause. Name one with --map COLUMN=diagnosis"
        other = repair and f", or let the repair stand in with {map_option(repair, 'repair')}"
        self.hints.append(f"{hint}{other or ''}.")

    def _note_unlabelled(self, rows: list[int]) -> None:
        self.unlabelled = len(rows)
        if not rows:
            return
        what = f"{len(rows):,} {'have' if rows[1:] else 'has'} no diagnosis"
        where = f"empty, or {listed(self._catch_alls)}" if self._catch_alls else self._named(rows)
        self.hints.append(
            f"Of {len(self):,} {'orders' if self.header.of_orders else 'cases'}, {what} ({where}). "
            "Such a case is kept and shown with its repair, but has no vote until it is labelled: "
            "`cbr label` suggests a cause for each."
        )


def _merged(field: str, title: str, before: list[Any], values: list[Any]) -> list[Any]:
    """Words are joined. A functional location stands in where the equipment is empty."""
    pairs = zip(before, values, strict=True)
    if field in JOINED:
        return list(map(all_said, pairs))
    stands_in = letters(title) in keys(FUNCTIONAL_LOCATION)
    return [(old or new) if stands_in else (new or old) for old, new in pairs]


def _count(values: np.ndarray | list[Any]) -> int:
    if isinstance(values, list):
        return len(values) - values.count(None)
    return int(np.count_nonzero(~np.isnan(values)))


def _records(columns: dict[str, list[Any]], count: int) -> Iterator[dict[str, Any]]:
    """A dict per row, of the values that are present."""
    if not columns:
        return map(dict, repeat((), count))
    return (
        {name: value for name, value in zip(columns, row, strict=True) if value is not None}
        for row in zip(*columns.values(), strict=True)
    )
