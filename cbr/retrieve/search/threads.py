"""Share a search among plain threads. They live for one call, so callers may fork or overlap."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np

from cbr.retrieve.search.best import Neighbours, nearest_first

WORK_PER_THREAD = 4_000_000  # Less than this takes about as long as starting a thread.


class Search(Protocol):
    """An immutable, exact search over some cases."""

    @property
    def cases(self) -> Any: ...

    @property
    def work(self) -> int:
        """Roughly how many numbers one query reads."""

    def search(self, queries: Any, k: int, part: int = 0, parts: int = 1) -> Neighbours:
        """Unsorted squared distances and rows, from one of `parts` shares of the cases."""


def search_in_threads(search: Search, queries: Any, k: int, threads: int) -> Neighbours:
    """Split the queries if there are enough to go round, and otherwise the cases."""
    count = len(queries)
    threads = min(threads, search.work * count // WORK_PER_THREAD)
    if threads <= 1:
        return search.search(queries, k)
    with ThreadPoolExecutor(threads) as pool:
        if count < threads:
            parts = pool.map(lambda part: search.search(queries, k, part, threads), range(threads))
            return nearest_first(list(parts), k)
        shares = [
            queries[count * i // threads : count * (i + 1) // threads] for i in range(threads)
        ]
        costs, rows = zip(*pool.map(lambda share: search.search(share, k), shares), strict=True)
        return np.concatenate(costs), np.concatenate(rows)
