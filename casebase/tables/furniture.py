"""The rows of a report that are no records: units, totals, page numbers and the like."""

import re

from casebase.cells.amounts import CURRENCY, HOURS_IN, is_amount
from casebase.cells.dates import looks_like_date
from casebase.cells.text import MISSING

_UNIT = re.compile(
    rf"[(\[][^\d()\[\]][^()\[\]]{{0,19}}[)\]]|(?:in )?(?:{CURRENCY}|{'|'.join(HOURS_IN)})\.?"
    r"|[dmy]{1,4}([/.-])[dm]{1,3}\1[dmy]{1,4}(?: h+:m+(?::s+)?)?|h+:mm(?::ss)?|%|° ?[cf]|deg ?[cf]"
    r"|rpm|k?hz|[km]?pa|m?bar|psi|db|k?w|[mk]?[av]|[mµ]m|g|kg|nm|(?:mm|m|in|l)/(?:s|min|h)[2²]?",
    re.IGNORECASE,
)
_NO_UNIT = MISSING | {"text", "#", "date", "code", "name", "no.", "units", "unit", "[-]", "(-)"}
_COUNT = r"[\d,.]+ (?:records?|rows?|(?:work )?orders?|items?|results?|entries)(?:\(s\))?"
_TOTAL = re.compile(
    r"[* ]*(?:(?:grand|sub|report|page|overall)[ -]?)?(?:totals?|sum|summe|gesamt)"
    rf"(?: (?:costs?|hours|records|(?:work )?orders|for .{{1,40}}|\(.*\)|{_COUNT}))?"
    r"(?: ?:.{0,40}|[* ]*)|\*+",
    re.IGNORECASE,
)
MAY_BE_FURNITURE = re.compile(r"[*=_ ]|--|grand|sub|report|page|overall|total|sum|ges", re.I)
_PAGE = re.compile(r"\bpage:? \d+ ?(?:of|/) ?\d+\b|^\W*page:? \d+\W*$", re.IGNORECASE)
_FOOTER = re.compile(
    r"\W*(?:(?:report )?(?:printed|generated|exported|run)(?: (?:on|by|at|from|date)\b|:| \d).*"
    rf"|end of (?:report|list|data|file)\W*|{_COUNT}(?: \w+)?\W*|confidential\b.*"
    r"|(?:number of [a-z ]+|(?:record |row )?count|records|rows): ?[\d,.]*)|[-=_*]{4,}",
    re.IGNORECASE,
)


def are_units(cells: list[str], below: list[list[str]]) -> bool:
    """Whether the row under the header only says what the amounts `below` it are in."""
    units = [at for at, cell in enumerate(cells) if cell.strip().casefold() not in _NO_UNIT]
    units = [at for at in units if cells[at].strip() not in MISSING]
    if not all(_UNIT.fullmatch(cells[at].strip()) for at in units):
        return False
    # "A" or "m" may be a value, but then the rows below hold such letters too.
    columns = [[row[at].strip() for row in below if at < len(row)] for at in units]
    return any(any(map(is_amount, column)) for column in columns) and not any(
        _UNIT.fullmatch(cell) for column in columns for cell in column
    )


def is_total(said: list[str]) -> bool:
    """Of a row's filled cells. An order has more to say than a label and amounts."""
    first, *rest = said
    return bool(_TOTAL.fullmatch(first)) and all(
        is_amount(cell) or cell in MISSING or re.fullmatch(_COUNT, cell) for cell in rest
    )


def is_footer(said: list[str]) -> bool:
    """A page number, or a line on the report itself, with no more than a date or title beside."""
    if len(said) > 3 and not all(map(_FOOTER.fullmatch, said)):
        return False
    if len(said) == 1 and _PAGE.search(said[0]):
        return True
    others = [cell for cell in said if not (_FOOTER.fullmatch(cell) or _PAGE.fullmatch(cell))]
    if others and (len(others) == len(said) or not any(map(_PAGE.fullmatch, said))):
        return said[0] not in others and all(looks_like_date(c) or is_amount(c) for c in others)
    titles = [cell for cell in others if not looks_like_date(cell)]
    return len(titles) < 2 and all(" " in title for title in titles)
