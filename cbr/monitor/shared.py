"""What several monitors of one process would each learn from the same cases is learned once."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")
_IN_USE: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()


def shared(key: Hashable, make: Callable[[], T]) -> T:
    """What was made under this key, for as long as anyone holds it. It must never change."""
    found: T | None = _IN_USE.get(key)
    if found is None:
        found = _IN_USE[key] = make()
    return found
