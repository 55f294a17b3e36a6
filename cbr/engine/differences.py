"""What a change did to a case, field by field; of long texts, the part that differs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rapidfuzz.distance import Postfix, Prefix

from casebase.cells.text import cell_text
from casebase.store.history import LogEntry
from cbr.engine.listing import stored_data, stored_text

SHORT = 120  # characters; such a value is shown whole
CONTEXT = 30


@dataclass(frozen=True)
class Difference:
    name: str
    old: str
    new: str

    @property
    def in_brief(self) -> tuple[str, str]:
        """Both values, from a little before the first difference to a little after the last."""
        old, new = self.old, self.new
        if max(len(old), len(new)) <= SHORT:
            return old, new
        start = Prefix.similarity(old, new)
        end = Postfix.similarity(old[start:], new[start:])
        return _excerpt(old, start, len(old) - end), _excerpt(new, start, len(new) - end)

    @property
    def is_cut(self) -> bool:
        return self.in_brief != (self.old, self.new)


def differences_of(entry: LogEntry) -> list[Difference]:
    return [each for name, pair in entry.fields.items() for each in _of_field(name, *pair)]


def _of_field(name: str, *values: object) -> Iterator[Difference]:
    """Of measurements and kept columns, only those that changed."""
    old, new = (stored_data(value, name) or {} for value in values)
    texts = [stored_text(value, name) for value in values]
    if not (isinstance(old, dict) and isinstance(new, dict) and (old or new)):
        yield Difference(name, *texts)
    elif "digest" in old | new:
        yield Difference(name, texts[0], texts[1] + " (another file)" * (texts[0] == texts[1]))
    else:
        place = re.sub(r"^(measurements|meta|orders( of \w+)?) ?", "", name)
        for key in old | new:
            if old.get(key) != new.get(key):
                cells = (cell_text(each.get(key, "(empty)")) for each in (old, new))
                yield Difference(f"{key} at {place}" if place else key, *cells)


def _excerpt(text: str, start: int, end: int) -> str:
    head, middle, tail = text[:start], text[start:end], text[end:]
    if len(head) > CONTEXT:
        head = "… " + re.sub(r"^\S*\s+(?=\S)", "", head[-CONTEXT:])
    if len(middle) > SHORT:
        middle = f"{middle[: SHORT // 2]} … {middle[-SHORT // 2 :]}"
    if len(tail) > CONTEXT:
        tail = re.sub(r"(?<=\S)\s+\S*$", "", tail[:CONTEXT]) + " …"
    return head + middle + tail
