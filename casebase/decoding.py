"""From bytes to text."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager

from casebase.errors import InputError

# What spreadsheets and loggers write. Other code pages would only be mistaken for these.
_LIKELY = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
_MEND = "Save it as UTF-8 or, for a table, name its encoding with --encoding."


def encoding_of(name: str, data: bytes) -> str:
    from charset_normalizer import from_bytes

    # All of the file must decode, but it need not look like prose, as a table of symbols does not.
    # So the first of the likely encodings that fits is taken, or that of a byte-order mark.
    match = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=_LIKELY,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(f"{name} is not text in a known encoding. {_MEND}")
    return match.encoding


@contextmanager
def text_of(name: str, data: bytes, encoding: str | None = None) -> Iterator[io.TextIOWrapper]:
    """The text as a stream of lines, after any byte-order mark."""
    encoding = encoding or encoding_of(name, data)
    try:
        stream = io.TextIOWrapper(io.BytesIO(data), encoding)
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from None
    try:
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        yield stream
    except UnicodeError:
        raise InputError(f"{name} is not {encoding} text. {_MEND}") from None


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Around another library's parser: several raise a bare Exception for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{name} cannot be read as {kind}: it is damaged, or in another format. "
            "Save or copy it again."
        ) from error
