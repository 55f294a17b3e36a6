"""An import's rows in temporary tables, which take no lock on the base and little memory."""

import os
from collections.abc import Iterator
from itertools import islice

from casebase.errors import InputError
from casebase.features import Layout, Packed
from casebase.model import Case
from casebase.store.attachments import keep_attachments
from casebase.store.cases import select_rows, usual_spelling
from casebase.store.columns import CASE_COLUMNS, FINDING_COLUMNS, content_hash
from casebase.store.connection import Store
from casebase.store.features import layout_id, save_layout
from casebase.store.origins import Source, without_stamp
from casebase.store.renames import NAMING_COLUMNS, Renames
from casebase.store.rows import case_row, respelt

BATCH = 2000
_COLUMNS = ", ".join(CASE_COLUMNS)
_IDENTITY = ("uuid", "given_uuid", "exported", "content", "digest")
_STAGED_COLUMNS = ("position", "line", *_IDENTITY, *CASE_COLUMNS)
STAGING = {
    "staged": f"position INTEGER PRIMARY KEY, {', '.join(_STAGED_COLUMNS[1:])}, renamed",
    "staged_features": "position, kind, layout_id, packed",
    "staged_layouts": "id UNIQUE, kind, layout",
    "staged_attachments": "digest PRIMARY KEY, data",
    "fates": "position INTEGER PRIMARY KEY, occurrence, digest_occurrence, existing, case_id",
}

Prepared = tuple[int, Case, list[Packed]]  # a line of the table, its case, and its features


def stage(store: Store, rows: Iterator[Prepared], spellings: dict[str, str], source: Source) -> int:
    """Fills `spellings` with the first of each diagnosis, by its key."""
    position = 0
    layouts: dict[Layout, int] = {}
    while True:
        cases, features = [], []
        # Cases are let go one by one: holding a batch of them keeps the garbage collector busy.
        for line, case, packs in islice(rows, BATCH):
            position += 1
            case, exported = without_stamp(case)
            row = respelt(case_row(case), spellings.setdefault)
            identity = (case.uuid or _new_uuid(), case.uuid, exported, content_hash(row))
            digest = None if case.uuid else source.digest(line)
            cases.append((position, line, *identity, digest, *row.values()))
            for layout, data in packs:
                if (shape := layouts.get(layout)) is None:
                    shape = layouts[layout] = layout_id(layout)
                    save_layout(store, layout, "staged_layouts")
                features.append((position, layout.kind, shape, data))
            keep_attachments(store, case.evidence.attachments, "staged_attachments")
        if not cases:
            return position
        with store.db.atomic():
            _insert_staged(store, cases)
            store.db.conn.executemany("INSERT INTO staged_features VALUES (?, ?, ?, ?)", features)


def _insert_staged(store: Store, rows: list[tuple[object, ...]]) -> None:
    """Most columns of a table are empty throughout, and binding None is slow."""
    columns = zip(_STAGED_COLUMNS, zip(*rows, strict=True), strict=True)
    filled = {name: cells for name, cells in columns if cells.count(None) < len(cells)}
    store.db.conn.executemany(
        f"INSERT INTO staged ({', '.join(filled)}) VALUES ({', '.join('?' * len(filled))})",
        zip(*filled.values(), strict=True),
    )


def _new_uuid() -> str:
    """A version 4 UUID, at a quarter of the cost of `uuid.uuid4`."""
    digits = os.urandom(16).hex()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"


def refuse_repeated_ids(store: Store, name: str, source: Source) -> None:
    ids = ("key", "id", source.id_column), ("given_uuid", "uuid", "case_uuid")
    for column, field, title in ids:
        repeated = store.execute(
            f"SELECT {column}, min(line), max(line) FROM staged WHERE {column} IS NOT NULL"
            f" GROUP BY {column} HAVING count(*) > 1"
        ).fetchone()
        if repeated:
            value, first, last = repeated
            raise InputError(
                f"{name}, rows {first} and {last}: both have {field} {value}. Give each case its"
                f" own, or keep the column as bookkeeping with --ignore {title}."
            )


def respell(store: Store, spellings: dict[str, str]) -> None:
    """Give the staged diagnoses, repairs, machines and points the base's own names.

    `content` stays that of the row as it was read, by which the next import knows it.
    """
    usual = {key: usual_spelling(store, name) for key, name in spellings.items()}
    renames = Renames.of(store)
    if usual == spellings and not renames:
        return
    named = (*FINDING_COLUMNS, "diagnosis_key", "other_findings", *NAMING_COLUMNS, "renamed")
    setting, last = ", ".join(f"{name} = :{name}" for name in named), 0
    page = f"SELECT position, {_COLUMNS} FROM staged WHERE position > ? ORDER BY 1 LIMIT {BATCH}"
    while rows := select_rows(store, page, [last]):
        changed = []
        for row in rows:
            last = row.pop("position")
            if (new := respelt(renames.row(dict(row)), usual.setdefault)) != row:
                changed.append(new | {"position": last, "renamed": content_hash(new)})
        store.db.conn.executemany(
            f"UPDATE staged SET {setting} WHERE position = :position", changed
        )
