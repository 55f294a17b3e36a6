"""Changing the plant's bearing catalogue. Each change is logged, and can be undone."""

from collections.abc import Iterable
from dataclasses import asdict

from casebase.bearing.catalogue import CATALOGUE
from casebase.cells.text import listed, quoted
from casebase.errors import NotFoundError
from casebase.store.documents import BEARINGS
from cbr.engine.base import Base
from cbr.engine.registering import Registered
from cbr.plant.bearing_table import BearingTable


def import_bearings(base: Base, table: BearingTable) -> Registered:
    """All rows or none. Parts that the table lacks stay as they are."""
    with base.store.writing():
        before = base.register().catalogue.rows
        rows = {key: asdict(part) for key, part in table.parts.items()}
        changed = {key: row for key, row in rows.items() if row != before.get(key)}
        added = len(changed.keys() - before.keys())
        if changed:
            summary = f"catalogued {table.name}: {added} added, {len(changed) - added} updated"
            with base.changing("bearings", summary) as change:
                for key, row in changed.items():
                    change.put(BEARINGS, key, row)
    return Registered(added, len(changed) - added, len(rows) - len(changed))


def remove_bearings(base: Base, names: Iterable[str]) -> list[str]:
    catalogue, parts = base.register().catalogue, {}
    for name in names:
        found = catalogue.look_up(name)
        if found.origin != CATALOGUE or found.stand_in or not found.row:
            raise NotFoundError(
                f"The catalogue has no bearing {quoted(name)}. `cbr bearings list` shows its parts."
            )
        parts[found.row.key] = found.row.name
    removed = list(parts.values())
    with base.changing("bearings", f"removed from the catalogue: {listed(removed)}") as change:
        for key in parts:
            change.put(BEARINGS, key, None)
    return removed
