"""How tables were read before, so that next month's file needs no options."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from casebase.model import spelling_key

ALIKE = 0.8  # the share of their columns that two tables of one layout have in common


@dataclass(frozen=True)
class Layout:
    """Columns go by their `spelling_key`. `mapping` and `ignore` are what the user said."""

    read_as: Mapping[str, str]  # for each column a field, "measurement" or "meta"
    work_orders: bool = False
    mapping: Mapping[str, str] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    date_order: str | None = None
    decimal: str | None = None

    @property
    def key(self) -> str:
        return hashlib.sha256("\0".join(sorted(self.read_as)).encode()).hexdigest()[:16]

    @property
    def is_plain(self) -> bool:
        """Whether there is nothing to remember."""
        return self == Layout(self.read_as)


def layout_like(header: Sequence[str], layouts: Iterable[Layout], solved: bool) -> Layout | None:
    """The closest. A table of queries may lack any of its columns."""
    titles = set(map(spelling_key, header))

    def likeness(layout: Layout) -> tuple[float, float]:
        shared = len(titles & layout.read_as.keys())
        overall = shared / len(titles | layout.read_as.keys())
        return overall if solved else shared / len(titles), overall

    best = max(layouts if titles else (), key=likeness, default=None)
    return best if best and likeness(best)[0] >= ALIKE else None
