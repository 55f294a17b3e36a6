"""What an order cost, in money and in hours. It is known only after the repair."""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self


class Spending(NamedTuple):
    """Named as in a case's `meta`."""

    cost: float | None = None
    currency: str | None = None
    labour_hours: float | None = None
    downtime_hours: float | None = None

    @classmethod
    def of(cls, meta: Mapping[str, str | None]) -> Self:
        """A cell such as "warranty" holds no figure."""
        cost, labour, downtime = (
            _figure(meta.get(name)) for name in ("cost", "labour_hours", "downtime_hours")
        )
        return cls(cost, meta.get("currency") or None, labour, downtime)


def _figure(cell: str | None) -> float | None:
    try:
        return value if math.isfinite(value := float(cell or "")) else None
    except ValueError:
        return None
