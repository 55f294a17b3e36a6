"""What a filter says: a field, a comparison and a value, as in `date>2025-01-01`."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from casebase.cells.text import quoted
from casebase.errors import InputError

# A key is a field, with any comparison but `=` at its end: {"machine": "P-1", "cost>=": 500}.
Where = Mapping[str, object]

_KEY = re.compile(r"(.*?)\s*(!=|<=|>=|<|>|=|)", re.DOTALL)
# With `=` first, since a measurement may be called "particles >4um".
_WRITTEN = [re.compile(p, re.DOTALL) for p in (r"([^=]*?)([!<>]?=)(.*)", r"(.*)([<>])(.*)")]


class Filter(NamedTuple):
    name: str
    comparison: str
    value: str

    def __str__(self) -> str:
        return "".join(self)


def parse_where(given: Iterable[str]) -> dict[str, object]:
    """From texts such as `machine=P-1` and `cost>=500`. Empty ones are left out."""
    where: dict[str, list[str]] = {}
    for text in filter(str.strip, given):
        parts = next(filter(None, (each.fullmatch(text) for each in _WRITTEN)), None)
        name, comparison, value = map(str.strip, parts.groups()) if parts else ("", "", "")
        if not name or name.endswith(("<", ">")):
            raise InputError(
                f"Write the filter {quoted(text)} as NAME=VALUE, such as machine=P-101,"
                " or with one of != < <= > >= in place of the =."
            )
        values = where.setdefault(name if comparison == "=" else name + comparison, [])
        if comparison == "=" and values not in ([], [value]):
            raise InputError(f"The filter gives {name} twice. Give it once.")
        values += [] if value in values else [value]
    return {key: values if values[1:] else values[0] for key, values in where.items()}


def filters_of(where: Where) -> list[Filter]:
    """A list stands for a filter with each of its values."""
    found = []
    for key, given in where.items():
        parts = _KEY.fullmatch(key.strip())
        name, comparison = parts.groups() if parts else (key, "")
        for value in given if isinstance(given, list | tuple | set) else [given]:
            found.append(Filter(name, comparison or "=", "" if value is None else str(value)))
    return found
