"""Which sorts of cases a base holds, and whether it has machines."""

from casebase.store.connection import Store
from casebase.store.documents import MACHINES


def holds_cases(store: Store, simulated: bool | None = None) -> bool:
    sql = "SELECT 1 FROM cases WHERE state != 'removed' AND simulated = coalesce(?, simulated)"
    return bool(store.value(f"{sql} LIMIT 1", [simulated]))


def confirmed_cases(store: Store) -> set[int]:
    """Those that an investigation became."""
    return {key for (key,) in store.execute("SELECT case_id FROM queries WHERE case_id NOT NULL")}


def holds_register(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM documents WHERE collection = ? LIMIT 1", [MACHINES]))
