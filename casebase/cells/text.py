"""Cells as text, and the ways in which people write that a value is missing."""

import re
import unicodedata
from datetime import date, datetime, time

from casebase.errors import InputError

MISSING = frozenset(
    {"", "-", "--", "---", "–", "—", "?", "n/a", "N/A", "N/a", "n.a.", "N.A.", "#N/A", "NA"}
    | {"nan", "NaN", "NAN", "null", "NULL", "Null", "\\N", "<NA>"}
)


class CellError(InputError):
    """A bad cell at a position in its column. The caller knows the file, and adds it."""

    def __init__(self, message: str, index: int = 0) -> None:
        super().__init__(message)
        self.index = index


def quoted(cell: str) -> str:
    """A cell for use in a message: short, on one line, and without control characters."""
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")


def listed(names: list[str] | tuple[str, ...], most: int = 12) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more


def tidy(text: str) -> str:
    """The same text for every system's way of writing accents and line ends."""
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n").strip()


def words_of(name: str) -> list[str]:
    """The words of a name, without a unit in brackets: "oilTemp [°C]" has oil and temp."""
    name = re.sub(r"\s*[(\[][^(\[]*[)\]]$", "", name) or name
    return re.findall(r"[^\W\d_]+|\d+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def cell_text(value: object, decimal: str | None = None) -> str:
    """A typed value, such as a spreadsheet's, as a person would have written it."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        text = repr(float(value)).removesuffix(".0").replace(".", decimal or ".")
        return text if value == value else ""
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value)
