"""What a base keeps but never compares, and how it has read its tables."""

from collections.abc import Collection
from dataclasses import asdict

from casebase.after_repair import after_repair
from casebase.model import spelling_key
from casebase.store.cases import measurement_types
from casebase.store.changes import Change
from casebase.store.connection import Store
from casebase.store.documents import COMPARED, documents
from casebase.tables.remembered import Layout

LAYOUTS = "table layouts"


def layouts(store: Store) -> list[Layout]:
    return [Layout(**each) for each in documents(store, LAYOUTS).values()]


def remember(change: Change, layout: Layout) -> None:
    change.put(LAYOUTS, layout.key, asdict(layout))


def uncompared(store: Store, arriving: Collection[str] = ()) -> set[str]:
    """The measurements, such as a cost, that are no evidence unless a user has said so."""
    names = {*measurement_types(store), *arriving}
    return after_repair(names - documents(store, COMPARED).keys())


def compare(change: Change, names: Collection[str]) -> None:
    """Note that these are evidence on purpose."""
    for name in names:
        change.put(COMPARED, name, True)


def kept_as(store: Store, name: str) -> str | None:
    """The base's spelling of a name among its cases' bookkeeping. It may have to look at all."""
    keys = store.execute(
        "SELECT DISTINCT kept.key FROM cases, json_each(meta) AS kept"
        " WHERE meta NOT NULL AND state != 'removed'"
    )
    return next((key for (key,) in keys if spelling_key(key) == spelling_key(name)), None)
