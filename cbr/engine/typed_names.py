"""A name that is typed by hand means what it meant in the base's tables."""

from collections.abc import Mapping

from casebase.after_repair import figure_named, is_after_repair
from casebase.fields import case_from
from casebase.model import Evidence, spelling_key
from casebase.names import Names, field_named
from casebase.store.bookkeeping import kept_as, layouts, uncompared
from cbr.engine.open_base import OpenBase


def read_evidence(base: OpenBase, fields: Mapping[str, object]) -> Evidence:
    types = base.measurement_types()
    return case_from(as_in_tables(base, fields), base.attach, types, solved=False).evidence


def as_in_tables(base: OpenBase, fields: Mapping[str, object]) -> dict[str, object]:
    """So `Comments=…` or `Priority=2` cannot become a new measurement."""
    names = Names(base.measurement_types(), fields)
    found: dict[str, object] = {}
    for name, value in fields.items():
        slot = names.slot(name)
        if slot.role == "measurement" and not (slot.type or slot.stated or field_named(name)):
            name = _meaning(base, name, {field_named(each) for each in (*fields, *found)})
        found[name] = value
    return found


def _meaning(base: OpenBase, name: str, given: set[str | None]) -> str:
    store, key = base.store, spelling_key(name)
    earlier = layouts(store)
    if any(each.work_orders for each in earlier) and is_after_repair(name, among_orders=True):
        figure = figure_named(name, among_orders=True)
        return figure[0] if figure else f"meta:{kept_as(store, name) or name}"
    read_as = {each.read_as[key] for each in earlier if key in each.read_as}
    if field := min(read_as - {"meta", "measurement", *given}, default=None):
        return field
    is_kept = read_as - {"measurement"} or key in map(spelling_key, uncompared(store))
    own = kept_as(store, name)
    return f"meta:{own or name}" if own or is_kept else name
