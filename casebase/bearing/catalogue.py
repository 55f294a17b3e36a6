"""Looking a part number up: in the plant's own catalogue, and then among published bearings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

from casebase.bearing import published
from casebase.bearing.designation import Designation, parse_designation
from casebase.bearing.estimate import estimated_orders
from casebase.bearing.orders import bearing_orders
from casebase.cells.text import quoted
from casebase.names import BEARING_ORDERS

CATALOGUE, PUBLISHED, ESTIMATE, UNKNOWN = "catalogue", "published", "estimate", "unknown"
_MEND = "`cbr bearings import` adds it to the catalogue; or give bpfo and bpfi."


@dataclass(frozen=True)
class Part:
    """A row of a catalogue. `source` is where its figures come from."""

    part: str
    maker: str | None
    orders: dict[str, float]
    source: str

    @property
    def name(self) -> str:
        named = not self.maker or parse_designation(self.part).maker
        return self.part if named else f"{self.maker} {self.part}"

    @property
    def designation(self) -> Designation:
        own = parse_designation(self.part)
        if not self.maker:
            return own
        return replace(own, maker=parse_designation(self.maker).maker or self.maker.upper())

    @property
    def key(self) -> str:
        """Begins with the number, so that a catalogue is searched without parsing its parts."""
        own = self.designation
        return f"{own.number} {own.part} {own.maker or ''}".strip()


@dataclass(frozen=True)
class Bearing:
    """What is known of a part number. Only a catalogue's or a published `row` gives `orders`."""

    name: str
    origin: str
    row: Part | None = None
    stand_in: str | None = None  # how the row differs from the part, if it does

    @property
    def orders(self) -> dict[str, float]:
        return self.row.orders if self.row else {}

    @property
    def source(self) -> str:
        if self.row:
            where = "your catalogue" if self.origin == CATALOGUE else "published"
            differs = f", {self.stand_in}" if self.stand_in else ""
            return f"{where}: {self.row.name} ({self.row.source}){differs}"
        return "estimated from the number" if self.origin == ESTIMATE else "unknown part"

    @property
    def caution(self) -> str | None:
        """What the user should know before trusting the orders, or their absence."""
        if self.origin == UNKNOWN:
            return (
                f"Bearing {quoted(self.name)} is in no catalogue and is no standard number, so its "
                f"fault frequencies are unknown. {_MEND}"
            )
        if self.row and self.stand_in:
            return (
                f"The frequencies of bearing {quoted(self.name)} are those of {self.row.name}, "
                f"{self.stand_in}, which may have another number of rolling elements. {_MEND}"
            )
        return None


@dataclass(frozen=True)
class Catalogue:
    """The plant's own `rows`, by their keys, each as the fields of a `Part`."""

    rows: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @cached_property
    def _keys(self) -> dict[str, list[str]]:
        by_number: dict[str, list[str]] = {}
        for key in self.rows:
            by_number.setdefault(key.partition(" ")[0], []).append(key)
        return by_number

    def parts(self) -> list[Part]:
        return [Part(**row) for row in self.rows.values()]

    def look_up(self, name: str) -> Bearing:
        sought = parse_designation(name)
        keys = self._keys.get(sought.number, [])
        if not keys and not sought.size and " " in name.strip():  # under a maker that only it knows
            maker, rest = name.split(maxsplit=1)
            other = replace(parse_designation(rest), maker=maker.upper())
            if f"{other.number} {other.part} {other.maker}" in self.rows:
                sought, keys = other, self._keys[other.number]
        shelves = {
            CATALOGUE: [Part(**self.rows[key]) for key in keys],
            PUBLISHED: [
                row for row in published_parts() if row.designation.number == sought.number
            ],
        }
        found = [_closest(name, sought, origin, rows) for origin, rows in shelves.items() if rows]
        if found:  # the part's own row wins over one that only stands in for it
            return min(found, key=lambda each: bool(each.stand_in))
        return Bearing(name, ESTIMATE if estimated_orders(name) else UNKNOWN)


def _closest(name: str, sought: Designation, origin: str, rows: Iterable[Part]) -> Bearing:
    def likeness(row: Part) -> tuple[bool, ...]:
        own = row.designation
        same_design = own.reinforced == sought.reinforced
        return own.maker == sought.maker, same_design, not own.maker, own.part == sought.part

    row = max(rows, key=likeness)
    same_maker, same_design, unnamed, _ = likeness(row)
    stand_in = None if same_design else "another design"
    # A plant that lists a part without a maker means it for all of them.
    if sought.maker and not same_maker and not (unnamed and origin == CATALOGUE):
        stand_in = "an unnamed maker's" if unnamed else "another maker's"
    return Bearing(name, origin, row, stand_in)


@cache
def published_parts() -> tuple[Part, ...]:
    worked_out = [
        Part(part, maker, {k: round(v, 4) for k, v in bearing_orders(*geometry).items()}, source)
        for part, maker, source, geometry in published.GEOMETRIES
    ]
    stated = [
        Part(part, maker, dict(zip(BEARING_ORDERS, orders, strict=False)), source)
        for part, maker, source, orders in published.ORDERS
    ]
    return (*worked_out, *stated)
