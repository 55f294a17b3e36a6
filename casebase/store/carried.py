"""What an export holds beside its cases, and taking that into a base."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson

from casebase.errors import InputError
from casebase.model import Attachment
from casebase.store.cases import select_rows
from casebase.store.changes import Change
from casebase.store.connection import Store
from casebase.store.origins import KNOWN_BY, marks

FORMAT = 1


@dataclass(frozen=True)
class Carried:
    """Of earlier imports it has only hashes, so that nothing that was edited away goes along."""

    documents: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    origins: list[tuple[Any, ...]] = field(default_factory=list)  # a case's UUID, then KNOWN_BY
    gone: list[bytes] = field(default_factory=list)  # marks of removed and purged rows

    @classmethod
    def of(cls, store: Store) -> "Carried":
        documents: dict[str, dict[str, Any]] = {}
        for collection, name, value in store.execute("SELECT * FROM documents ORDER BY 1, 2"):
            documents.setdefault(collection, {})[name] = orjson.loads(value)
        origins = (
            f"SELECT uuid, {', '.join(f'origins.{name}' for name in KNOWN_BY.split(', '))}"
            " FROM origins JOIN cases ON cases.id = case_id"
            " WHERE exported IS NULL AND state {} 'removed' ORDER BY origins.id"
        ).format
        removed = (row | {"uuid": None} for row in select_rows(store, origins("=")))
        gone = {mark for row in removed for mark in marks(row)}
        gone |= {mark for (mark,) in store.execute("SELECT mark FROM purged")}
        return cls(documents, store.execute(origins("!=")).fetchall(), sorted(gone))

    def to_bytes(self) -> bytes:
        return orjson.dumps({"format": FORMAT, **vars(self)}, default=bytes.hex)

    @classmethod
    def read(cls, file: Attachment) -> "Carried":
        try:
            plain = orjson.loads(file.read())
            if plain["format"] != FORMAT:
                raise InputError(f"{file.name} is from a newer release. Upgrade cbr-diagnosis.")
            origins = [
                (
                    str(uuid),
                    key and str(key),
                    _bytes(content),
                    int(n or 1),
                    _bytes(digest),
                    int(m or 1),
                )
                for uuid, key, content, n, digest, m in plain["origins"]
            ]
            documents = {name: dict(its) for name, its in plain["documents"].items()}
            return cls(documents, origins, list(map(bytes.fromhex, plain["gone"])))
        except InputError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError):
            raise damaged(file.name) from None

    def note_origins(self, change: Change) -> None:
        """Of the cases that this change added, so that the plant's next table finds them."""
        conn = change.store.db.conn
        conn.executemany(
            f"INSERT INTO origins (case_id, change_id, {KNOWN_BY}, said)"
            " SELECT id, created_in, ?2, ?3, ?4, ?5, ?6, iif(content = ?3, NULL, '{}') FROM cases"
            f" WHERE uuid = ?1 AND state != 'removed' AND created_in = {change.id}",
            self.origins,
        )
        sql = f"INSERT OR IGNORE INTO purged VALUES (?, {change.id})"
        conn.executemany(sql, [(mark,) for mark in self.gone])


def earlier_values(store: Store, collection: str, name: str) -> list[Any]:
    """What a document has been, before changes that stand."""
    rows = store.execute(
        "SELECT before FROM replaced_documents JOIN changes ON id = change_id WHERE before NOT NULL"
        " AND undone_by IS NULL AND action != 'undo' AND collection = ? AND name = ?",
        [collection, name],
    )
    return [orjson.loads(before) for (before,) in rows]


def damaged(name: str) -> InputError:
    return InputError(
        f"{name} is not as `cbr export` writes it. Export again, or move it away to import the"
        " cases alone."
    )


def _bytes(digits: str | None) -> bytes | None:
    return bytes.fromhex(digits) if digits else None
