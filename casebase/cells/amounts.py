"""Money and lengths of time, as maintenance systems write them."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from casebase.cells.durations import HOURS_IN, clock_hours
from casebase.cells.numbers import NO_NUMBER, OTHER_MARK, ambiguous_number, scan_numbers, to_number

Elsewhere = Callable[[str], str | None]  # as for `scan_numbers`

_SIGN = "[$€£¥₹₩₽₺₪₱฿]"
CURRENCY = (
    r"(?:[A-Z]{1,2} ?)?" + _SIGN + r"|USD|EUR|GBP|CAD|AUD|NZD|CHF|JPY|CNY|RMB|INR|MXN|BRL|ZAR|SEK"
    r"|NOK|DKK|PLN|CZK|HUF|RON|TRY|AED|SAR|SGD|MYR|IDR|THB|PHP|KRW|CLP|COP|kr\.?|zł|Kč|Rs\.?|R|Fr\."
)
_MONEY = re.compile(
    rf"(?P<open>\()?(?P<sign>[-−] ?)?(?:(?P<before>{CURRENCY})\s*)?(?P<inner>[-−(])?"
    rf"(?P<number>[.,]?\d(?:[\d.,\s'’]*\d)?)(?:[.,]--?)?(?P<minus>-)?\)?\s*(?P<after>{CURRENCY})?\)?"
)
_PART = re.compile(r"(\d+(?:[.,]\d+)*) ?([a-z]+)\.?,? ?")
_LONGEST = 60  # characters of an amount


class Amount(NamedTuple):
    """`value` is None for an empty cell, or for one that holds a `word` instead."""

    value: float | None = None
    currency: str | None = None
    word: str | None = None


def plain_decimal(value: float) -> str:
    return f"{round(value, 4) + 0.0:.4f}".rstrip("0").rstrip(".")


def is_amount(cell: str) -> bool:
    return len(cell) < _LONGEST and (
        to_number(cell) is not None
        or bool(_MONEY.fullmatch(cell) and not re.fullmatch(r"\d+\.\d+\.\d\d(\d\d)?", cell))
        or _written_hours(cell.casefold(), None) is not None
    )


def money(cells: Sequence[str], decimal: str | None, elsewhere: Elsewhere) -> list[Amount]:
    """Brackets or a minus make a credit. Prices have no third decimal, so $1,200 is 1200."""
    parts = [_MONEY.fullmatch(cell) if len(cell) < _LONGEST else None for cell in cells]
    signs = [each and (each["before"] or each["after"]) for each in parts]

    def reading(mark: str) -> str:
        return (not any(signs) and elsewhere(mark)) or OTHER_MARK[mark]

    bare = [each["number"] if each else cell for each, cell in zip(parts, cells, strict=True)]
    amounts = []
    for cell, each, sign, value in zip(
        cells, parts, signs, _numbers(bare, decimal, reading), strict=True
    ):
        if value is None:
            amounts.append(_no_amount(cell))
        else:
            credit = each and any(each.group("open", "sign", "inner", "minus"))
            amounts.append(Amount(-value if credit else value, sign or None))
    return amounts


def are_prices(cells: Sequence[str]) -> bool:
    """By their currency sign. Letters would not do: R 134 is a refrigerant."""
    some = list(islice(filter(None, cells), 20))
    priced = (c for c in some if len(c) < _LONGEST and _MONEY.fullmatch(c) and re.search(_SIGN, c))
    return 2 * len(list(priced)) > len(some)


def hours(
    cells: Sequence[str], units: Sequence[str], decimal: str | None, elsewhere: Elsewhere
) -> list[Amount]:
    """`units` has that of each cell, for those that are bare numbers; by default hours."""
    amounts = []
    for cell, unit, value in zip(cells, units, _numbers(cells, decimal, elsewhere), strict=True):
        if value is not None:
            value *= HOURS_IN.get(unit.casefold(), 1)
        elif len(cell) < _LONGEST:
            value = _written_hours(cell.casefold(), decimal)
        amounts.append(_no_amount(cell) if value is None else Amount(value))
    return amounts


def _numbers(cells: Sequence[str], decimal: str | None, elsewhere: Elsewhere) -> list[float | None]:
    values, _, ambiguous = scan_numbers(cells, decimal, elsewhere)
    if ambiguous:
        raise ambiguous_number(cells[ambiguous[0]], ambiguous[0])
    return [value if value == value else None for value in values.tolist()]


def _no_amount(cell: str) -> Amount:
    """Accountants write nothing as "$ -"."""
    is_empty = cell in NO_NUMBER or re.fullmatch(rf"(?:{CURRENCY})\s*-+|-+\s*(?:{CURRENCY})", cell)
    return Amount() if is_empty else Amount(word=cell)


def _written_hours(cell: str, decimal: str | None) -> float | None:
    """Of 1:30, 2.5 h, 90 min or 1h 30m."""
    if (clock := clock_hours(re.sub(r"^(\d+)h(\d\d)$", r"\1:\2", cell))) is not None:
        return clock
    if not cell or _PART.sub("", cell):
        return None
    total = 0.0
    for number, unit in _PART.findall(cell):
        # In 1,440 min the mark sets off thousands: nobody counts thousandths of a minute.
        whole_number = re.sub(r"[.,](?=\d{3}$)", "", number) if unit[0] in "ms" else number
        if (value := to_number(whole_number, decimal)) is None or unit not in HOURS_IN:
            return None
        total += value * HOURS_IN[unit]
    return total
