"""The columns of a case table that say what a repair cost, and who made it."""

from casebase.after_repair import AMOUNTS, COST, amount_columns, is_cost_part
from casebase.cells.amounts import plain_decimal
from casebase.cells.text import listed, quoted
from casebase.findings import all_said
from casebase.names import Slot, is_of_repair
from casebase.tables.table import Table

Kept = dict[str, list[str | None]]  # by its name in a case's bookkeeping, a value for each row


def amounts_in(table: Table, at: int, figure: str) -> Kept:
    """A column of costs or hours."""
    title = table.header[at]
    units = [table.units.get(title, "")] * len(table)
    # SAP has the unit of each amount in the next column.
    beside = ("currency",) if figure == COST else ("unit", "uom")
    if "".join(table.header[at + 1 : at + 2]).casefold() in beside:
        units = table.column(at + 1)
    with table.naming(at):
        return amount_columns(
            figure, title, table.column(at), units, table.options.decimal, table.decimal_for
        )


def read_amounts(table: Table, slots: list[Slot]) -> tuple[Kept, list[str]]:
    """The table's cost and hours, and what the user should know about them."""
    kept: Kept = {}
    hints = []
    late = {at: slot.name for at, slot in enumerate(slots) if is_of_repair(slot)}
    for at, name in late.items():
        if name in AMOUNTS:
            kept |= amounts_in(table, at, name)
            if words := list(dict.fromkeys(filter(None, kept[f"{name}_note"]))):
                hints.append(
                    f"{quoted(table.header[at])} holds words among its amounts "
                    f"({listed(words, 3)}). They are kept as {name}_note."
                )
    parts = [at for at, name in late.items() if is_cost_part(name)]
    if parts and not any(kept.get(COST, ())):  # Maximo, for one, may give no total
        kept |= _added_up([amounts_in(table, at, COST) for at in parts])
        hints.append(f"The cost is the sum of {listed([table.header[at] for at in parts])}.")
    return {name: values for name, values in kept.items() if any(values)}, hints


def with_amounts(meta: Kept, amounts: Kept) -> Kept:
    """In place of their columns as written. One of currencies tells more than a sign such as $."""
    kept = {name: cells for name, cells in meta.items() if name not in AMOUNTS}
    stated = next((name for name in kept if name.casefold() == "currency"), None)
    if stated and "currency" in amounts:
        pairs = zip(kept.pop(stated), amounts["currency"], strict=True)
        amounts = amounts | {"currency": [cell or sign for cell, sign in pairs]}
    return kept | amounts


def _added_up(parts: list[Kept]) -> Kept:
    names = COST, "currency", f"{COST}_note"
    costs, currencies, words = (zip(*(p[name] for p in parts), strict=True) for name in names)
    return {
        COST: [
            plain_decimal(sum(map(float, filter(None, row)))) if any(row) else None for row in costs
        ],
        "currency": list(map(all_said, currencies)),
        f"{COST}_note": list(map(all_said, words)),
    }
