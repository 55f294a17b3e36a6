"""Whether a base holds any cases, or any machines."""

from casebase.store.connection import Store
from casebase.store.documents import MACHINES


def holds_cases(store: Store, simulated: bool | None = None) -> bool:
    sql = "SELECT 1 FROM cases WHERE state != 'removed' AND simulated = coalesce(?, simulated)"
    return bool(store.value(f"{sql} LIMIT 1", [simulated]))


def holds_register(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM documents WHERE collection = ? LIMIT 1", [MACHINES]))
