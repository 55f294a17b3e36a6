"""Cases as a table and files that import again unchanged."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Literal, get_args
from uuid import uuid4

import orjson

from casebase.cells.numbers import NO_NUMBER
from casebase.drafts import draft_in, is_draft
from casebase.errors import InputError
from casebase.flattened import needs_prefix, plain_titles, prefixed_fields
from casebase.inspection import joined, rows_of
from casebase.model import Attachment, Case
from casebase.names import FIELDS, STATUS, finding_part
from casebase.sensor import SENSED, fit_one_row
from casebase.stamps import NUMBER, STAMPS, VERSION
from casebase.tables.exported_workbook import CONTINUED, write_workbook
from casebase.tables.files import TEXT_MARK, Verbatim, write_csv

Format = Literal["csv", "xlsx"]
TABLE = "cases.csv"
BESIDE = "base.json"  # the register, the settings and the like
ATTACHMENTS = "attachments"
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def table_name(format: Format) -> str:
    if format not in get_args(Format):
        raise InputError(f"There is no export as {format}. Choose csv or xlsx.")
    return f"cases.{format}"


def export_cases(
    cases: Iterable[Case], folder: Path, format: Format = "csv", beside: bytes | None = None
) -> int:
    """Writes the table, the attachments and BESIDE to a new or empty folder; returns the count."""
    table = table_name(format)
    try:
        existed = folder.exists()
        if existed and (not folder.is_dir() or not all(map(is_draft, folder.iterdir()))):
            raise InputError(f"{folder} exists and is not an empty folder. Name a new one.")
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with draft_in(folder) as draft:
                if any(each.name != draft.name for each in folder.iterdir()):
                    raise InputError(f"Another export is writing to {folder}. Name a new folder.")
                count = _write(cases, draft / table)
                if beside:
                    (draft / BESIDE).write_bytes(beside)
                # The table comes last: where it stands, the export is whole.
                for name in (ATTACHMENTS, BESIDE, table):
                    if (draft / name).exists():
                        (draft / name).rename(folder / name)
        finally:
            if not existed and not any(folder.iterdir()):
                folder.rmdir()
    except OSError as error:
        raise InputError(f"Cannot export to {folder}: {error.strerror}.") from None
    return count


def _write(cases: Iterable[Case], table: Path) -> int:
    files, longest = _Files(table.parent), Counter[str]()
    prefixed = dict.fromkeys(("diagnosis", "case_uuid"), False)
    count = 0
    # The header is known only after the last case, and the cases need not fit in memory.
    with TemporaryFile(dir=table.parent) as spool:
        for fields, is_first in (row for case in cases for row in _rows_of(case)):
            for field, file in list(fields.items()):
                if isinstance(file, Attachment):
                    fields[field] = path = files.path_of(file)
                    if path != f"{ATTACHMENTS}/{file.name}":
                        fields[f"{field}_name"] = file.name
            for name, value in fields.items():
                prefixed[name] = prefixed.get(name) or needs_prefix(name, value)
                if isinstance(value, str) and len(value) >= longest[name]:
                    longest[name] = len(value) + len(TEXT_MARK)
            spool.write(orjson.dumps(fields, default=float) + b"\n")
            count += is_first
        names = sorted(prefixed, key=_position)
        header = list(map(_titles(prefixed).__getitem__, names))
        spool.seek(0)
        if table.name == TABLE:
            write_csv(table, header, _rows(spool, names))
        else:
            rows = (list(map(_in_workbook, row)) for row in _rows(spool, names))
            titles = [str(_in_workbook(title)) for title in header]
            write_workbook(table, titles, [longest[name] for name in names], rows)
    return count


def _titles(prefixed: dict[str, bool]) -> dict[str, str]:
    """A user's column keeps its prefix if it is called like one of ours."""
    plain, ours = plain_titles(prefixed), (*STAMPS, CONTINUED)
    titles = {name: name if title in ours else title for name, title in plain.items()}
    return titles | {f"meta:{name}": title for title, name in STAMPS.items()}


def _in_workbook(value: object) -> object:
    """A text cell is no formula, so few need the mark. XlsxWriter takes <r> for its own markup."""
    if not isinstance(value, str):
        return value
    marked = isinstance(value, Verbatim) or value.lstrip(" ").startswith(
        (*"\t\r\n", TEXT_MARK, "<r>")
    )
    return TEXT_MARK + value if marked else value


def _rows_of(case: Case) -> Iterator[tuple[dict[str, object], bool]]:
    """The fields of each row, and whether it is the case's first, which holds the solution."""
    evidence, rows = case.evidence, [case]
    if not fit_one_row(each for each in evidence.observations if each.kind in SENSED):
        first, *others = parts = rows_of(evidence)
        if joined(parts) == evidence:
            rows = [replace(case, evidence=first), *(Case(each, "") for each in others)]
    shared = {}
    if len(rows) > 1:
        uuid = case.uuid or str(uuid4())
        shared = {"inspection": case.meta.get("inspection", uuid), "case_uuid": uuid}
    for row in rows:
        # The program that imports it may not have registered this one's kinds.
        yield prefixed_fields(row, own_kinds={}) | shared, row is rows[0]


def _rows(spool: IO[bytes], names: list[str]) -> Iterator[list[object]]:
    for line in spool:
        values = map(orjson.loads(line).get, names)
        yield [Verbatim(v) if isinstance(v, str) and v in NO_NUMBER else v for v in values]


def _position(name: str) -> tuple[int, ...]:
    if name in (f"meta:{NUMBER}", f"meta:{VERSION}"):
        return (-1 if name.endswith(NUMBER) else 4,)
    if part := finding_part(name):
        field, number = part
        within = FIELDS.index(field) if field in FIELDS else len(FIELDS)
        return 0, FIELDS.index("diagnosis"), number, within
    if name in FIELDS:
        return 3 if name in STATUS else 0, FIELDS.index(name)
    return 2 if name.startswith("meta:") else 1, 0


class _Files:
    """Writes each attachment once, under a name that is its own on every file system."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: dict[tuple[str, str], str] = {}
        self._taken: set[str] = set()

    def path_of(self, file: Attachment) -> str:
        key = file.digest, file.name
        if key not in self._paths:
            name = re.sub(r"[^\w. -]", "_", file.name)[-60:].strip(". ") or "file"
            while name.casefold() in self._taken or _DEVICE.match(name):
                name = f"{len(self._taken)}-{name}"
            self._taken.add(name.casefold())
            self._paths[key] = f"{ATTACHMENTS}/{name}"
            (self._folder / ATTACHMENTS).mkdir(exist_ok=True)
            (self._folder / self._paths[key]).write_bytes(file.read())
        return self._paths[key]
