"""The shaft speed at which a recording was read."""

from dataclasses import dataclass
from typing import Literal

Source = Literal["given", "register", "file", "tachometer", "measured"]


@dataclass(frozen=True)
class Speed:
    """`rpm` is the mean. `low` and `high` are its range, if it varied.

    `stated` is the speed that was given, registered or in the file, if the true one is another.
    """

    rpm: float
    source: Source
    low: float | None = None
    high: float | None = None
    stated: float | None = None
