"""The shaft speed at which a recording was read."""

from dataclasses import dataclass
from typing import Literal

Source = Literal["given", "register", "file", "tachometer", "measured"]


@dataclass(frozen=True)
class Speed:
    """`rpm` is the mean. `low` and `high` are its range, if it varied.

    `stated` is the speed that was given, registered or in the file, if the true one is another.
    `refined_from` is the given or registered one, if the signal only made it more exact.
    """

    rpm: float
    source: Source
    low: float | None = None
    high: float | None = None
    stated: float | None = None
    refined_from: float | None = None
