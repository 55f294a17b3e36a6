"""The rows of a report that are no records: units, totals, page numbers and the like."""

import re
from functools import lru_cache

from casebase.after_repair import is_after_repair
from casebase.cells.amounts import CURRENCY, is_amount
from casebase.cells.dates import looks_like_date
from casebase.cells.durations import HOURS_IN
from casebase.cells.spreadsheet_errors import ERRORS
from casebase.cells.text import MISSING
from casebase.tables.order_names import ORDER_NUMBERS, keys, letters
from casebase.tables.sniffing import filled

_UNIT = re.compile(
    rf"[(\[][^\d()\[\]][^()\[\]]{{0,19}}[)\]]|(?:in )?(?:{CURRENCY}|{'|'.join(HOURS_IN)})\.?"
    r"|[dmy]{1,4}([/.-])[dm]{1,3}\1[dmy]{1,4}(?: h+:m+(?::s+)?)?|h+:mm(?::ss)?|%|° ?[cf]|deg ?[cf]"
    r"|rpm|cpm|1/min|hp|ips|in|inch"
    r"|k?hz|[km]?pa|m?bar|psi|db|k?w|[mk]?[av]|[mµ]m|g|kg|nm|(?:mm|m|in|l)/(?:s|min|h)[2²]?",
    re.IGNORECASE,
)
_NO_UNIT = MISSING | {"text", "#", "date", "code", "name", "no.", "units", "unit", "[-]", "(-)"}
_COUNT = r"[\d,.]+ (?:records?|rows?|(?:work )?orders?|items?|results?|entries)(?:\(s\))?"
_SUM_WORDS = re.compile(rf"{_COUNT}|{CURRENCY}|{'|'.join(HOURS_IN)}", re.IGNORECASE)
_TOTAL = re.compile(
    r"[* ]*(?:(?:grand|sub|report|page|overall)[ -]?)?(?:totals?|sum|summe|gesamt)"
    rf"(?: (?:costs?|hours|records|(?:work )?orders|for .{{1,40}}|\(.*\)|{_COUNT}))?"
    r"(?: ?:.{0,40}|[* ]*)|\*+",
    re.IGNORECASE,
)
_PAGE = re.compile(r"\W*page:? \d+(?: ?(?:of|/) ?\d+)?\W*", re.IGNORECASE)
_FOOTER = re.compile(
    r"\W*(?:(?:report )?(?:(?:printed|generated|exported|run)(?: (?:on|at|date|by))?"
    r"(?::| \d| \w+,? \d| \S+ (?:on|at) \d)|(?:printed|generated|exported) (?:by|from)\b).*"
    rf"|end of (?:report|list|data|file)\W*|{_COUNT}(?: \w+)?\W*|confidential\b.*"
    r"|(?:number of [a-z ]+|(?:record |row )?count|records|rows): ?[\d,.]*)|[-=_*]{4,}"
    r"|.{0,80}(?:[-–|,\d] |  )page \d+ ?(?:of|/) ?\d+|page \d+ ?(?:of|/) ?\d+\W.{0,80}",
    re.IGNORECASE,
)
# How such a row may begin if most of its cells are filled.
MAY_BE_FURNITURE = re.compile(r"[*=_ #]|--|err:|grand|sub|report|page|overall|total|sum|ges", re.I)
HEADER_AGAIN = "the header again"


def are_units(cells: list[str], below: list[list[str]]) -> bool:
    """Whether the row under the header only says what the amounts `below` it are in."""
    units = [at for at, cell in enumerate(cells) if cell.strip().casefold() not in _NO_UNIT]
    if not units:
        return len(cells) > 2 and not "".join(cells).strip("-–[]() ")
    if not all(_UNIT.fullmatch(cells[at].strip()) for at in units):
        return False
    # "A" or "m" may be a value, but then the rows below hold such letters too.
    columns = [[row[at].strip() for row in below if at < len(row)] for at in units]
    return any(any(map(is_amount, column)) for column in columns) and not any(
        _UNIT.fullmatch(cell) for column in columns for cell in column
    )


def furniture(cells: list[str], header: list[str], titles: list[list[str]]) -> str | None:
    """What a row holds, if it is no record. `titles` are the filled cells above the header."""
    said = filled(cells)
    if said[0] in map(str.strip, header[:2]) and said == filled(header):
        return HEADER_AGAIN
    if ERRORS.issuperset(said):  # formulas that were filled down beyond the table
        return "only spreadsheet errors"
    if said in titles:
        return "the title again"
    if _is_total(said) or _holds_only_sums(cells, header):
        return "totals"
    is_sparse = len(said) <= min(4, max(1, len(header) // 2))
    return "a footer" if is_sparse and (_is_footer(said) or _is_remark(cells, header)) else None


def _is_total(said: list[str]) -> bool:
    """An order has more to say than a label and amounts."""
    first, *rest = said
    return bool(_TOTAL.fullmatch(first)) and all(map(_is_sum, rest))


def _holds_only_sums(cells: list[str], header: list[str]) -> bool:
    """SAP gives its totals no label, and leaves the order's number empty."""
    if cells[0].strip() or not _is_order_number(header[0]):
        return False
    amounts = [title for title, cell in zip(header, cells, strict=False) if is_amount(cell.strip())]
    return (
        all(map(_is_sum, filled(cells)))
        and any(map(is_after_repair, amounts))
        and all(is_after_repair(title, True) for title in amounts)
    )


def _is_sum(cell: str) -> bool:
    return is_amount(cell) or cell in MISSING or cell in ERRORS or bool(_SUM_WORDS.fullmatch(cell))


def _is_footer(said: list[str]) -> bool:
    """A line on the report itself, or a page number with no more than a date and a title."""
    others = [cell for cell in said if not (_FOOTER.fullmatch(cell) or _PAGE.fullmatch(cell))]
    undated = [cell for cell in others if not looks_like_date(cell)]
    if any(map(_PAGE.fullmatch, said)):
        return len(undated) < 2 and all(" " in title for title in undated)
    return said[0] not in others and all(map(is_amount, undated))


def _is_remark(cells: list[str], header: list[str]) -> bool:
    """A sentence alone, where an order has its number."""
    is_alone = cells[0].strip().count(" ") > 1 and len(filled(cells)) == 1
    return is_alone and _is_order_number(header[0])


@lru_cache(maxsize=16)
def _is_order_number(title: str) -> bool:
    return any(letters(title) in keys(group) for group in ORDER_NUMBERS)
