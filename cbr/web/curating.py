"""A maintainer's decisions, by the names that forms and the API give them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

from cbr.engine import curation
from cbr.engine.base import Base

Decision = Literal["accept", "reject", "pin", "unpin"]
Merged = Literal["diagnosis", "repair"]

DECISIONS: dict[Decision, Callable[[Base, Sequence[int]], list[int]]] = {
    "accept": curation.accept,
    "reject": curation.reject,
    "pin": curation.pin,
    "unpin": partial(curation.pin, pinned=False),
}
MERGES: dict[Merged, Callable[[Base, Sequence[str], str], int]] = {
    "diagnosis": curation.merge_diagnoses,
    "repair": curation.merge_repairs,
}
