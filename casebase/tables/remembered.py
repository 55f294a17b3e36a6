"""How tables were read before, so that next month's file needs no options."""

import hashlib
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from casebase.after_repair import figure_named
from casebase.model import spelling_key
from casebase.names import field_named
from casebase.tables.columns import map_option
from casebase.tables.table import Table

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
    titles = set(map(spelling_key, told_apart(header)))

    def likeness(layout: Layout) -> tuple[float, float]:
        shared = len(titles & layout.read_as.keys())
        overall = shared / len(titles | layout.read_as.keys())
        return overall if solved else shared / len(titles), overall

    best = max(layouts if titles else (), key=likeness, default=None)
    return best if best and likeness(best)[0] >= ALIKE else None


def recall(earlier: Layout, table: Table, mapping: dict[int, str], ignore: set[int]) -> list[str]:
    """Adds what was said of an earlier table, unless its column or field is named anew.

    Returns a hint that says so.
    """
    named, recalled = {_target(each) for each in mapping.values()} - {None}, []
    for at, title in enumerate(told_apart(table.header)):
        target = earlier.mapping.get(spelling_key(title))
        if at in mapping or at in ignore:
            continue
        if spelling_key(title) in earlier.ignore:
            ignore.add(at)
            recalled.append(f"--ignore {shlex.quote(title)}")
        elif target and _target(target) not in named:
            mapping[at] = target
            recalled.append(map_option(title, target))
    if earlier.decimal and not table.options.decimal:
        recalled.append(f"--decimal {earlier.decimal}")
    hint = (
        f"Read as the last table with these columns was: {' '.join(recalled)}. "
        "An option overrides that, and an import with --fresh forgets it."
    )
    return [hint] if recalled else []


def _target(name: str) -> str | None:
    """The field or figure, of which a table has only one."""
    figure = figure_named(name)
    return figure[0] if figure else field_named(name)


def told_apart(titles: Sequence[str]) -> tuple[str, ...]:
    """A second "Description" becomes "Description (2)"."""
    counts, found = Counter[str](), []
    for title in titles:
        counts[key := spelling_key(title)] += 1
        found.append(title if counts[key] == 1 else f"{title} ({counts[key]})")
    return tuple(found)
