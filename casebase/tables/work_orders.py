"""Recognising a maintenance system's export, and which of its columns is which field."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache

from casebase.after_repair import figure_named, is_after_repair
from casebase.assemble import parse_field
from casebase.cells.dates import looks_like_date
from casebase.cells.text import MISSING, CellError, listed, words_of
from casebase.errors import ChoiceError
from casebase.model import SIGNALS, spelling_key
from casebase.names import field_named, is_order
from casebase.tables import order_names as usual
from casebase.tables.columns import map_option
from casebase.tables.order_names import RANKS, keys, letters
from casebase.tables.table import Table

JOINED = ("text", "notes")  # fields that several columns may feed
_TELLING = {"id", "machine", "machine_type", "text", "diagnosis", "repair", "date"}


class WorkOrders:
    """`given` has the target of each column that the user mapped or left out, by position.

    `earlier` has the field that each title, by its `spelling_key`, was read as last time.
    """

    def __init__(self, table: Table, given: Mapping[int, str], earlier: Mapping[str, str]) -> None:
        self._table, self._given, self._earlier = table, given, earlier
        self._cells = cache(lambda at: [cell for cell in table.column(at) if cell not in MISSING])
        # A spreadsheet tells a repeated title apart as "Description.1".
        self._keys = [letters(re.sub(r"\.\d$", "", title)) for title in table.header]
        self._fixed = {at: f for at, title in enumerate(table.header) if (f := _own_field(title))}
        self._foreign = {
            next(iter(RANKS[key]))
            for at, key in enumerate(self._keys)
            if key in RANKS and at not in self._fixed and key not in keys(usual.ANY_NUMBER)
        } & _TELLING
        self._figures = {found[0] for found in map(figure_named, table.header) if found}
        own = set(self._fixed.values())
        # A table under the fixed names is complete as it is.
        self._is_own = "diagnosis" in own or ("repair" in own and "diagnosis" not in self._foreign)

    def recognised(self, solved: bool) -> bool:
        """By a combination of columns: any one of these names could be a sensor's or a label's."""
        roles = {*self._foreign, *self._fixed.values(), *self._given.values()} & _TELLING
        if roles.isdisjoint(("text", "repair")):
            return {"id", "machine", "diagnosis"} <= self._foreign
        if self._is_own:
            return len(self._foreign) >= 3
        enough = (
            len(roles | self._figures) >= (3 if solved else 2) or {"text", "diagnosis"} <= roles
        )
        return bool(self._foreign) and enough

    def targets(self, known: Collection[str]) -> dict[int, str]:
        """A field or "meta" for each column that its name alone would not tell."""
        taken = {**self._fixed, **self._given}
        found: dict[int, str] = {}
        if (failure_class := self._failure_class()) is not None and failure_class not in taken:
            found[failure_class] = "meta" if "machine_type" in self._foreign else "machine_type"
        for field in usual.NAMES:
            if field in JOINED or field not in (taken | found).values():
                found |= self._choose(field, taken | found)
        measured = set(map(spelling_key, known))
        for at, title in enumerate(self._table.header):
            if at not in taken | found and spelling_key(title) not in measured:
                found |= {at: "meta"} if self._is_paperwork(at, title) else {}
        if set(taken.values()).isdisjoint(SIGNALS):  # then it says who asked, and groups nothing
            found |= {at: "meta" for at, f in self._fixed.items() if f in ("source", "unit")}
        return {at: target for at, target in found.items() if at not in self._given}

    def _choose(self, field: str, taken: Mapping[int, str]) -> dict[int, str]:
        ranks = {
            at: RANKS[key][field]
            for at, key in enumerate(self._keys)
            if at not in taken and field in RANKS.get(key, ()) and self._fits(at, field)
        }
        if field in JOINED:
            best = 0 if field in taken.values() else min(ranks.values(), default=0)
            # SAP calls the equipment's name "Description" too. The symptom varies most.
            by_variety = sorted(ranks, key=lambda at: (len(set(self._cells(at))), -at))
            return dict.fromkeys(
                {self._keys[at]: at for at in by_variety if ranks[at] == best}.values(), field
            )
        if not ranks:
            return {}

        def order(at: int) -> tuple[object, ...]:
            is_new = self._earlier.get(spelling_key(self._table.header[at])) != field
            lacking = len(self._table) - len(set(self._cells(at))) if field == "id" else 0
            return not self._cells(at), is_new, lacking, ranks[at]

        first, *others = sorted(ranks, key=order)
        if field == "diagnosis":
            self._refuse_rivals(first, [at for at in others if order(at) == order(first)])
        places = keys(usual.FUNCTIONAL_LOCATION)  # for the orders that name no equipment
        return dict.fromkeys([first, *(at for at in others if self._keys[at] in places)], field)

    def _fits(self, at: int, field: str) -> bool:
        cells = self._cells(at)
        if field == "id" and self._keys[at] in keys(usual.ANY_NUMBER):
            return self._is_unique(at)
        if field == "date" and cells:
            return any(looks_like_date(c) or re.fullmatch(r"[\d.]{5,}", c) for c in cells[:20])
        if field == "outcome":
            try:
                return any({parse_field(field, cell) for cell in set(cells)} - {None})
            except CellError:
                return False
        return True

    def _is_unique(self, at: int) -> bool:
        return len(set(self._cells(at))) == len(self._cells(at))

    def _refuse_rivals(self, first: int, rivals: list[int]) -> None:
        if differing := [at for at in rivals if self._cells(at) != self._cells(first)]:
            titles = [self._table.header[at] for at in (first, *differing)]
            raise ChoiceError(
                f"{self._table.name}: {listed(titles)} could each be the diagnosis. Name the one "
                f"with, say, {map_option(titles[0], 'diagnosis')}.",
                "diagnosis",
                titles,
            )

    def _failure_class(self) -> int | None:
        """Maximo's FAILURECODE is meant for the kind of asset, but some plants put the fault in."""
        code, problem, asset = (
            next((at for at, key in enumerate(self._keys) if key in keys(names)), None)
            for names in (usual.FAILURE_CODE, usual.PROBLEM_CODE, usual.NAMES["machine"][0])
        )
        if code is None or problem is None or asset is None:
            return None
        columns = map(self._table.column, (asset, code, problem))
        rows = {row for row in zip(*columns, strict=True) if MISSING.isdisjoint(row)}
        assets, codes, problems = ({row[at] for row in rows} for at in range(3))
        one_each = len({row[:2] for row in rows}) <= 1.1 * len(assets)
        return code if one_each and len(codes) < len(problems) else None

    def _is_paperwork(self, at: int, title: str) -> bool:
        """In a system's export all is, but readings. A hand-made table may measure anything."""
        words = {*words_of(title), *re.findall(r"\w+", title.casefold())}
        if ":" in title or title.casefold().startswith("meta_") or is_after_repair(title, True):
            return False  # its name says what it is
        if self._keys[at] in RANKS or is_order(field_named(title) or ""):
            return True
        if not words.isdisjoint(keys(usual.READINGS)) or "°" in title:
            return False
        is_export = "id" in self._foreign or self._figures or len(self._foreign) >= 4
        return bool((is_export and not self._is_own) or words & keys(usual.PAPERWORK))


def _own_field(title: str) -> str | None:
    """Such a name as order_description is no multiple of shaft speed."""
    field = field_named(title)
    return None if field and field.startswith("order_") and letters(title) in RANKS else field


def is_catch_all(cause: str) -> bool:
    """As OTHER, "99 - Unknown" and "Misc (specify)" are."""
    words = [word for word in words_of(cause) if not word.isdigit()]
    worded = words and len(cause) < 60 and usual.CATCH_ALL.fullmatch(" ".join(words))
    return bool(worded) or not any(map(str.isalnum, cause))  # SAP writes # for "not assigned"


def numbered_lines(numbers: list[str | None]) -> tuple[list[str | None], list[str | None]]:
    """Each row's id, and the order's number where it has several rows: 17, 17 (2), 17 (3)."""
    seen = Counter[str | None]()
    ids = []
    for number in numbers:
        seen[number] += 1
        ids.append(f"{number} ({seen[number]})" if number and seen[number] > 1 else number)
    return ids, [number if seen[number] > 1 else None for number in numbers]
