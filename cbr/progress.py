"""How long work reports its progress."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    def __call__(self, items: Iterable[Item], label: str, total: int | None) -> Iterable[Item]:
        """Pass the items through, showing how many have gone by."""


def silent(items: Iterable[Item], label: str, total: int | None) -> Iterable[Item]:
    return items
