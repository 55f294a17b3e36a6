"""What each column of a case table is for, by its name and by what the user said."""

from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches

from casebase.after_repair import figure_named, is_order_status
from casebase.cells.text import listed, quoted, words_of
from casebase.errors import InputError
from casebase.model import MeasurementType, spelling_key
from casebase.names import (
    FURTHER,
    GEOMETRY,
    RECORDING_DETAILS,
    REGISTERED,
    Names,
    Slot,
    field_named,
    field_names,
    is_of_repair,
    is_order,
    is_solution,
)
from casebase.stamps import STAMPS
from casebase.tables.columns import map_option
from casebase.tables.files import TEXT_MARK
from casebase.tables.order_names import NAMES, ORDER_NUMBERS
from casebase.tables.remembered import Layout, recall, told_apart
from casebase.tables.table import Table, TableOptions
from casebase.tables.work_orders import JOINED, WorkOrders

AFTER_REPAIR = "known only after the repair, never compared"
OF_LIFE = {
    "age": "running time since new or since the last repair",
    "end": "failed or replaced, on the last reading of a life",
    "diagnosis": "what ended a life",
    "repair": "the repair that ended a life",
}
_KINDS = ("measurement", "number", "category", "meta")
_DESCRIPTIONS = {
    "recording": "path of a waveform",
    "spectrum": "path of a spectrum",
    "envelope_spectrum": "path of an envelope spectrum",
    "inspection": "rows with one value and machine are one case or query",
    "direction": "of the sensor",
    "bearing": "a part number",
    "series": "path of a time series",
    "sheet": "of the workbook that the row names",
    "codes": "fault codes, in order",
    "text": "the symptom in words",
    "rpm": "shaft speed",
    "line_frequency": "supply frequency in Hz",
    "poles": "poles of the motor",
    "machine": "the physical unit, never compared",
    "machine_type": "the kind of machine",
    "point": "where the sensor sat",
    "id": "your own key, never compared",
    **dict.fromkeys(RECORDING_DETAILS, "how to read the recording"),
    **dict.fromkeys(GEOMETRY, "bearing geometry, turned into fault orders"),
}


def describe_field(field: str) -> str:
    if is_order(field):
        return "a multiple of shaft speed"
    if field in REGISTERED:
        return "evidence of its own kind"
    if FURTHER.fullmatch(field):
        return "a further observation"
    if is_solution(field) and not field.startswith("case_"):
        return "part of the solution"
    return _DESCRIPTIONS.get(field, "kept, never compared")


def expected_titles(*others: str) -> list[str]:
    """Those by which the sheet with the cases is known."""
    orders = (*NAMES["diagnosis"][:3], NAMES["repair"][0], ORDER_NUMBERS[0])
    return [*field_names(), *others, *", ".join(orders).split(", ")]


def is_exported(table: Table) -> bool:
    return "case_uuid" in table.header


class Header:
    """The `slots` of a table's columns. What the user says now goes before an `earlier` layout."""

    def __init__(
        self,
        table: Table,
        known: Mapping[str, MeasurementType],
        mapping: Mapping[str, str],
        ignore: Collection[str],
        earlier: Layout | None,
        solved: bool,
        readings: bool = False,
    ) -> None:
        self._table, self._earlier = table, earlier or Layout({})
        self._mapping = {_index(table, column): target for column, target in mapping.items()}
        self._ignore = {_index(table, column) for column in ignore}
        self.hints = recall(self._earlier, table, self._mapping, self._ignore)
        given = {at: field_named(target) or target for at, target in self._mapping.items()}
        given |= dict.fromkeys(self._ignore, "meta")
        orders = WorkOrders(table, given, self._earlier.read_as)
        self._of_life = self._life_columns() if readings else {}
        self.of_orders = not (readings or is_exported(table)) and (
            self._earlier.work_orders or orders.recognised(solved)
        )
        self.recognised = orders.targets(known) if self.of_orders else {}
        if self.of_orders:
            table.header = told_apart(table.header)
        self.slots = self._slots(known)
        self._refuse_twins()
        self.hints += self._hints(solved)
        self._settle_dates()

    @property
    def layout(self) -> Layout:
        """What to remember for the next table with these columns."""
        table, keys = self._table, list(map(spelling_key, self._table.header))
        if is_exported(table):
            return Layout({})
        return Layout(
            {
                key: slot.name if slot.role == "field" else slot.role
                for key, slot in zip(keys, self.slots, strict=True)
            },
            self.of_orders,
            {keys[at]: target for at, target in self._mapping.items()},
            sorted(keys[at] for at in self._ignore),
            table.options.date_order or table.usual.date_order,
            table.options.decimal or table.usual.decimal,
        )

    @property
    def cells(self) -> dict[str, str]:
        """By title, what each column gives: a field, `meta:NAME` or `measurement:NAME`."""
        return {
            title: slot.name if slot.role == "field" else f"{slot.role}:{slot.name}"
            for title, slot in zip(self._table.header, self.slots, strict=True)
        }

    @property
    def stated_measurements(self) -> set[str]:
        """An export's prefixes only give a type, and are nobody's decision."""
        slots = () if is_exported(self._table) else self.slots
        return {slot.name for slot in slots if slot.role == "measurement" and slot.stated}

    @property
    def choices(self) -> tuple[dict[str, str], tuple[str, ...]]:
        """The mapping and the ignored columns, whether said now or remembered."""
        titles = self._table.header
        mapping = {titles[at]: target for at, target in self._mapping.items()}
        return mapping, tuple(titles[at] for at in sorted(self._ignore))

    def _life_columns(self) -> dict[int, str]:
        """The columns of OF_LIFE, which only a table of readings has. An age may name its unit."""
        named = {
            at: " ".join(words_of(self._mapping.get(at, title)))
            for at, title in enumerate(self._table.header)
            if at not in self._ignore
        }
        found = {at: name for at, name in named.items() if name in OF_LIFE}
        self._mapping = {at: to for at, to in self._mapping.items() if at not in found}
        return found

    def _hints(self, solved: bool) -> Iterator[str]:
        table, taken = self._table, self.recognised.values()
        if solved and self.of_orders:
            yield (
                "Read as work orders. --map COLUMN=FIELD corrects a column, and is remembered."
                + " --map COLUMN=measurement compares a kept one." * ("meta" in taken)
            )
        if solved and self.of_orders and "machine" not in self.cells.values():
            yield "No column names the machine. Name one with --map COLUMN=machine."
        late = [t for t, slot in zip(table.header, self.slots, strict=True) if is_of_repair(slot)]
        if late and not (self.of_orders or is_exported(table)):
            option = map_option(late[0], "measurement")
            yield f"{listed(late)}: {AFTER_REPAIR}. If it is measured before, give {option}."

    def _settle_dates(self) -> None:
        """An order's other dates may show what its first leaves open."""
        table, earlier = self._table, self._earlier
        dated = [at for at, slot in enumerate(self.slots) if slot[:2] == ("field", "date")]
        shown = table.date_order_in(dated)
        if dated and self.of_orders and not shown:
            shown = table.date_order_in(range(len(self.slots)))
        table.usual = TableOptions(decimal=earlier.decimal, date_order=shown or earlier.date_order)
        if earlier.date_order and dated and not (shown or table.options.date_order):
            self.hints.append(
                f"A date such as 03/04/2025 is read in the order {earlier.date_order}, as in the "
                "last table with these columns. --date-order gives another."
            )

    def _slots(self, known: Mapping[str, MeasurementType]) -> list[Slot]:
        table, exported = self._table, is_exported(self._table)
        titles = [title.removeprefix(TEXT_MARK) if exported else title for title in table.header]
        targets = {at: _target(titles[at], to, known) for at, to in self._mapping.items()}
        targets |= {at: to if to == "meta" else f"field:{to}" for at, to in self.recognised.items()}
        beside = [targets.get(at, t) for at, t in enumerate(titles) if at not in self._ignore]
        written = not {"text", "repair"}.isdisjoint(field_named(n.split(":")[-1]) for n in beside)
        closed = written and any(
            is_order_status(title, table.column(at))
            for at, title in enumerate(titles)
            if spelling_key(title) == "status"
        )
        names = Names(known, beside, self.of_orders or closed)
        slots = [Slot("meta", t) if t in table.unnamed else names.slot(t) for t in titles]
        for at, title in enumerate(titles):
            if exported and title in STAMPS:
                slots[at] = Slot("meta", STAMPS[title], stated=True)
        for at, target in targets.items():
            slots[at] = _mapped(titles[at], target, names)
        for at in self._ignore:
            if slots[at].role != "meta":
                slots[at] = Slot("meta", titles[at], stated=True)
        for at, name in self._of_life.items():
            slots[at] = Slot("meta", name, stated=True)
        # Of several costs, say, the best is the cost. The others keep their own names.
        ranks = {
            at: -1 if at in self._mapping else figure[1]
            for at, slot in enumerate(slots)
            if is_of_repair(slot) and (figure := figure_named(targets.get(at, titles[at]), True))
        }
        taken = set()
        for at in sorted(ranks, key=lambda at: (not any(table.column(at)), ranks[at])):
            if slots[at].name in taken:
                own = titles[at] + " (as written)" * (titles[at] == slots[at].name)
                slots[at] = Slot("meta", own, stated=True)
            taken.add(slots[at].name)
        return slots

    def _refuse_twins(self) -> None:
        seen: dict[object, int] = {}
        for at, slot in enumerate(self.slots):
            name = slot.name if slot.role == "meta" else spelling_key(slot.name)
            first = seen.setdefault((slot.role, name, slot.to_mm_s), at)  # a level has two units
            joins = slot.name in JOINED and (slot.stated or self.slots[first].stated)
            if first != at and not (slot.role == "field" and (joins or at in self.recognised)):
                one, other = (quoted(self._table.header[each]) for each in (first, at))
                raise InputError(
                    f"{self._table.name}: the columns {one} and {other} both stand for "
                    f"{quoted(slot.name)}. Rename or remove one."
                )


def _index(table: Table, column: str) -> int:
    titles = told_apart(table.header)
    return titles.index(column) if column in titles else table.index(column)


def _target(title: str, target: str, known: Collection[str]) -> str:
    """A column that is mapped to a field is that field, unless it joins a known measurement."""
    key = spelling_key(target)
    joins = key in map(spelling_key, known) and key != spelling_key(title)
    return f"field:{target}" if field_named(target) and not joins else target


def _mapped(title: str, target: str, names: Names) -> Slot:
    slot = names.stated(target, title) or names.slot(target)
    if slot.role != "measurement" or slot.stated or slot.type:
        return slot
    close = get_close_matches(target.casefold(), [*field_names(), *_KINDS, *names.known], 1)
    guess = f" Did you mean {quoted(close[0])}?" if close else ""
    raise InputError(
        f"--map {title}={target}: there is no field {quoted(target)}.{guess} Map a column to a "
        "field such as diagnosis, repair, text or machine, to a measurement that the base has, "
        "or to measurement, number or category."
    )
