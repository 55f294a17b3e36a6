"""Adding a case once, however often its form or request is sent.

The first half of the case's UUID comes from the sender's token, and the second half from what was
sent as well. So the case itself is the record, which outlasts a restart and a later edit.
"""

import hashlib
import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass

from casebase.errors import ConflictError
from casebase.model import Attachment
from casebase.store.cases import with_uuid_prefix
from cbr.engine.open_base import OpenBase
from cbr.engine.storing import StoredCase, add_fields


@dataclass(frozen=True)
class Sent:
    """`again` if the case was there already. `unlike` is another that this token has added."""

    stored: StoredCase
    again: bool = False
    unlike: int | None = None


def add_once(
    base: OpenBase, fields: Mapping[str, object], token: str | None, refuse_unlike: bool = False
) -> Sent:
    if not token:
        return Sent(add_fields(base, fields))
    sender = _digest([base.author, token])
    own = str(uuid.UUID(bytes=sender[:8] + _digest([sender.hex(), fields])[:8], version=4))
    prefix = own.rsplit("-", 2)[0]
    earlier = with_uuid_prefix(base.store, prefix)
    if own not in earlier:
        unlike = max(earlier.values(), default=None)
        if unlike and refuse_unlike:
            raise ConflictError(
                f"This key has added case {unlike}, with other content. Edit that case, or send a"
                " new key to add another."
            )
        try:
            return Sent(add_fields(base, fields, own), unlike=unlike)
        except ConflictError:  # the first sending may have been at work still
            if own not in (earlier := with_uuid_prefix(base.store, prefix)):
                raise
    return Sent(StoredCase(base.case(earlier[own])), again=True)


def _digest(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_plain).encode()).digest()


def _plain(value: object) -> str:
    return value.digest if isinstance(value, Attachment) else str(value)
