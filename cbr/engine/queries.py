"""Queries that are kept until someone confirms what was found."""

from casebase.store import queries
from casebase.store.queries import KeptQuery, Purged
from cbr.engine.base import Base

MOST_DAYS = 36_525  # a century; far more would fall outside the calendar


def kept_query(base: Base, query_id: str) -> KeptQuery:
    return queries.get_query(base.store, query_id)


def open_queries(
    base: Base, limit: int = -1, offset: int = 0, older_than: float = 0
) -> list[KeptQuery]:
    """Unconfirmed ones, newest first. `older_than` is in days."""
    return queries.open_queries(base.store, limit, offset, older_than)


def purge_queries(base: Base, older_than: float, readings: bool = False) -> Purged:
    """Delete open queries for good, with the files that only they used.

    Those of standing alerts stay, and so do the `readings` of trends unless they are asked for.
    """
    return queries.purge_queries(base.store, older_than, readings)
