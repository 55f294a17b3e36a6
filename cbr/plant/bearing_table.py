"""A plant's bearing catalogue as a table: a row for each part, with its geometry or its orders."""

from collections.abc import Mapping
from typing import Any

from casebase.bearing.catalogue import Part
from casebase.bearing.designation import parse_designation
from casebase.cells.text import listed, quoted, words_of
from casebase.errors import InputError
from casebase.limits import MAX_BEARINGS, check_limit
from casebase.model import Attachment
from casebase.names import BEARING_ORDERS, GEOMETRY
from casebase.read.units import split_unit
from casebase.tables import Table, TableOptions, read_table
from cbr.plant.facts import check, derived
from cbr.plant.machine_cells import part_numbers

_NAMES = ("part", "maker", "source")
COLUMNS = (*_NAMES, *GEOMETRY, *BEARING_ORDERS)
_BY_LETTERS = {column.replace("_", ""): column for column in COLUMNS} | {
    **dict.fromkeys(("bearing", "partnumber", "partno", "designation", "model"), "part"),
    **dict.fromkeys(("bearingnumber", "bearingno"), "part"),
    **dict.fromkeys(("manufacturer", "brand", "make", "mfr", "mfg"), "maker"),
    **dict.fromkeys(("rollers", "elements", "rollingelements", "numberofballs", "nb"), "balls"),
    **dict.fromkeys(("rollerdiameter", "elementdiameter", "bd"), "ball_diameter"),
    "pd": "pitch_diameter",
    "angle": "contact_angle",
}


class BearingTable:
    """`parts` are by their keys; `hints` say what was left out or mended."""

    def __init__(
        self, file: Attachment, mapping: Mapping[str, str], options: TableOptions | None = None
    ) -> None:
        table = read_table(file, options, (*_BY_LETTERS, *mapping))
        self.name, self.hints = table.name, list(table.notes)
        if not len(table):
            raise InputError(f"{self.name} has a header but no rows. Add a row for each bearing.")
        check_limit(self.name, len(table), MAX_BEARINGS, "rows", "Keep the bearings that you use.")
        columns = {
            column: part_numbers(table, at) if column in _NAMES else table.numbers(at).tolist()
            for column, at in self._positions(table, mapping).items()
        }
        self.parts: dict[str, Part] = {}
        self._halved: list[str] = []
        lines: dict[str, int] = {}
        for at, line in enumerate(table.lines):
            cells = {column: values[at] for column, values in columns.items()}
            try:
                part = self._part({k: v for k, v in cells.items() if v is not None and v == v})
                if self.parts.setdefault(part.key, part).orders != part.orders:
                    raise InputError(
                        f"{quoted(part.name)} is on row {lines[part.key]} too, with other figures."
                        " Keep one, or give each its maker."
                    )
            except InputError as error:
                raise InputError(f"{self.name}, row {line}: {error}") from None
            lines.setdefault(part.key, line)
        if self._halved:
            self.hints.append(f"bsf was twice the spin, and was halved: {listed(self._halved, 5)}.")

    def _positions(self, table: Table, mapping: Mapping[str, str]) -> dict[str, int]:
        for title, target in mapping.items():
            if not _column_named(target):
                raise InputError(f"--map {title}={target}: a catalogue has {', '.join(COLUMNS)}.")
        mapped = {table.index(title): target for title, target in mapping.items()}
        found: dict[str, int] = {}
        for at, title in enumerate(table.header):
            column = _column_named(mapped.get(at, title))
            if column is None:
                self.hints.append(f"{quoted(title)} was left out.")
            elif found.setdefault(column, at) != at:
                raise InputError(
                    f"{self.name}: the columns {listed([table.header[found[column]], title])} both"
                    f" stand for {column}. Rename one."
                )
            elif column in BEARING_ORDERS and split_unit(title)[1].casefold() in ("hz", "cpm"):
                raise InputError(
                    f"{self.name}, column {quoted(title)}: give multiples of shaft speed."
                )
        if "part" not in found:
            raise InputError(
                f"{self.name} has no part column. Its columns: {listed(table.header)}. Name the one"
                " that holds the part numbers with --map COLUMN=part."
            )
        diameters = [table.header[found[column]] for column in GEOMETRY[1:3] if column in found]
        if len({split_unit(title)[1].casefold() for title in diameters} - {""}) > 1:
            raise InputError(f"{self.name}: give {listed(diameters)} in the same unit.")
        return found

    def _part(self, facts: dict[str, Any]) -> Part:
        name, maker, source = (facts.pop(column, None) for column in _NAMES)
        if not name or not parse_designation(name).part:
            raise InputError("It has no part number. Give one on every row.")
        if facts.keys() >= {"bpfo", "bpfi"} and not facts.keys() >= set(GEOMETRY[:3]):
            facts.pop("balls", None)  # catalogues list the count beside the orders
        check(facts)
        orders = derived(facts)
        if not orders.keys() >= {"bpfo", "bpfi"} or orders["bpfo"] == orders["bpfi"]:
            raise InputError(
                f"{quoted(name)} needs bpfo and a higher bpfi, or balls, ball_diameter and"
                " pitch_diameter."
            )
        # Many catalogues list how often a flaw on an element strikes, which is twice its spin.
        ratio = (orders["bpfi"] - orders["bpfo"]) / (orders["bpfi"] + orders["bpfo"])
        if orders.get("bsf", 0) > 1.4 * (1 - ratio**2) / (2 * ratio):
            orders["bsf"] /= 2
            self._halved.append(name)
        return Part(name, maker, orders, source or self.name)


def _column_named(title: str) -> str | None:
    return _BY_LETTERS.get("".join(words_of(title)))
