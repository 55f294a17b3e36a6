"""Original files, kept once each under the hash of their content."""

import hashlib
import json
from collections.abc import Iterable

from casebase.errors import InputError
from casebase.model import Attachment
from casebase.store.columns import DIGEST, files
from casebase.store.connection import Store


def stored_attachment(store: Store, name: str, digest: str) -> Attachment:
    def read() -> bytes:
        data: bytes | None = store.value("SELECT data FROM attachments WHERE digest = ?", [digest])
        if data is None or hashlib.sha256(data).hexdigest() != digest:
            raise InputError(f"{store.path}: the file {name} is lost or damaged. Run `cbr check`.")
        return data

    return Attachment(name, digest, read)


def keep_attachments(
    store: Store, attachments: Iterable[Attachment], table: str = "attachments"
) -> None:
    for attachment in attachments:
        if store.value(f"SELECT 1 FROM {table} WHERE digest = ?", [attachment.digest]):
            continue
        data = attachment.read()
        if hashlib.sha256(data).hexdigest() != attachment.digest:
            raise InputError(f"{attachment.name} changed while it was read. Try again.")
        store.execute(f"INSERT INTO {table} VALUES (?, ?)", [attachment.digest, data])


def drop_unused(store: Store, attachments: Iterable[Attachment]) -> list[int]:
    """Delete those of these files that nothing uses, and give their sizes.

    Removed cases and earlier revisions keep their files, so that they can be restored.
    """
    earlier = files("before ->> 'observations'")
    sizes = store.execute(
        f"""
        DELETE FROM attachments WHERE digest IN (SELECT value FROM json_each(?))
        AND digest NOT IN (SELECT {DIGEST} FROM readings, {files()})
        AND digest NOT IN (SELECT {DIGEST} FROM cases, {files()})
        AND digest NOT IN (SELECT {DIGEST} FROM replaced_cases, {earlier})
        RETURNING length(data)
        """,
        [json.dumps([file.digest for file in attachments])],
    )
    return [size for (size,) in sizes]
