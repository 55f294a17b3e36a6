"""Evidence and libraries that can be sent to a worker that sees neither the base nor the disk."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from casebase.model import Attachment, Evidence
from cbr.library import Library, no_spending


def with_files(evidence: Evidence, contents: dict[str, bytes]) -> Evidence:
    """The evidence with its files in memory. `contents` keeps one copy of each, by digest."""

    def held(file: Attachment) -> Attachment:
        if file.digest not in contents:
            contents[file.digest] = file.read()
        return replace(file, read=partial(bytes, contents[file.digest]))

    observations = (
        each.with_attachment(held(file)) if (file := each.attachment) else each
        for each in evidence.observations
    )
    return replace(evidence, observations=tuple(observations))


def portable(library: Library) -> Library:
    """The same library, but its evidence goes along if it is sent. Until then nothing is read."""
    return replace(library, load_evidence=_Luggage(library), load_spending=no_spending)


class _Luggage:
    def __init__(self, library: Library) -> None:
        self._library = library

    def __call__(self, case_id: int) -> Evidence:
        return self._library.load_evidence(case_id)

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return getattr, (self._everything, "__getitem__")

    @cached_property
    def _everything(self) -> dict[int, Evidence]:
        contents: dict[str, bytes] = {}
        return {each: with_files(self(each), contents) for each in self._library["id"].tolist()}
