"""JSON Lines: an object a line."""

import json
from collections.abc import Iterable, Iterator
from typing import TextIO

from casebase.cells.text import cell_text
from casebase.errors import InputError
from casebase.limits import check_columns
from casebase.model import spelling_key
from casebase.tables.table import Table, TableOptions


def read_json_lines(name: str, text: TextIO, options: TableOptions) -> Table:
    start = text.tell()
    header: dict[str, str] = {}
    keys: dict[str, str] = {}
    typed = False
    for _, record in _records(name, text):
        typed = typed or float in map(type, record.values())
        for title in record:
            if title not in keys:
                keys[title] = header.setdefault(spelling_key(title), title)
        check_columns(name, len(header))
    text.seek(start)
    titles = list(header.values())

    def cells(line: int, record: dict[str, object]) -> list[str]:
        values = {keys[title]: value for title, value in record.items()}
        if len(values) < len(record):
            raise InputError(f"{name}, row {line} has one name in two spellings. Remove one.")
        return [_text(values.get(title), options.decimal) for title in titles]

    rows = ((line, cells(line, record)) for line, record in _records(name, text))
    # Typed fractions have a point, as between commas, whatever a text beside them holds.
    return Table(name, titles, rows, options, "," if typed else None)


def _records(name: str, lines: Iterable[str]) -> Iterator[tuple[int, dict[str, object]]]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(
                line
            )  # unlike stricter parsers, it takes the NaN that Python writes
            if "\\u" in line:
                _text(record).encode()  # half a surrogate pair cannot be stored
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(
                f"{name}, row {number} is not a JSON object. JSON Lines has one whole object on "
                'each line, as in {"diagnosis": "unbalance", "rpm": 1480}.'
            )
        if isinstance(record.get("measurements"), dict):
            record |= record.pop("measurements")
        yield number, record


def _text(value: object, decimal: str | None = None) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False) if value else ""
    return cell_text(value, decimal)
