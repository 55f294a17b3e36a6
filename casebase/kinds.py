"""Making a new kind of evidence a field of cases, queries and tables."""

import re

from casebase.errors import InputError
from casebase.model import CODES, MEASUREMENTS, SERIES, SIGNALS, TEXT, Attachment, RecordingFile
from casebase.names import REGISTERED, field_named

BUILT_IN: dict[str, type] = {
    **dict.fromkeys(SIGNALS, RecordingFile),
    SERIES: Attachment,
    CODES: tuple,
    TEXT: str,
    MEASUREMENTS: dict,
}


def register_field(name: str, is_file: bool = False) -> None:
    """From now on, a value given under this name becomes an observation of that kind.

    Parameters
    ----------
    name
        Of the field and the kind: lower-case letters, digits and underscores.
    is_file
        The value is a path, and the content an `Attachment`. Otherwise both are text.
    """
    taken = name in BUILT_IN or (field_named(name) and name not in REGISTERED)
    if taken or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise InputError(f"{name!r} is a field already, or is no lower-case name.")
    REGISTERED[name] = Attachment if is_file else str
