"""The methods that users select by name."""

from importlib import import_module

from casebase.errors import InputError
from cbr.retrieve.method import Method

DEFAULT = "knn"

# Imported on use: some need numba or minisom.
_HOMES = {
    "learned": ("cbr.retrieve.learned.method", "LearnedSimilarity"),
    "knn": ("cbr.retrieve.knn", "WeightedNeighbours"),
}
NAMES = tuple(_HOMES)


def method_named(name: str, **options: object) -> Method:
    if name not in _HOMES:
        raise InputError(f"There is no method called {name}. Choose from {', '.join(NAMES)}.")
    module, attribute = _HOMES[name]
    method: Method = getattr(import_module(module), attribute)(**options)
    return method
