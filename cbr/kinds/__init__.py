"""The kinds of evidence. Each owns its checks, features, comparability, similarity and novelty."""

from collections import Counter
from collections.abc import Mapping, Sequence

from casebase.counting import counted
from casebase.errors import InputError
from casebase.kinds import register_field
from casebase.model import Evidence
from casebase.sensor import SENSED
from cbr.features.extract import Query
from cbr.features.feature import Feature
from cbr.kinds.codes import Codes
from cbr.kinds.kind import Kind, NumberKind, TermKind
from cbr.kinds.measurements import Measurements
from cbr.kinds.recording import Recordings
from cbr.kinds.series import TimeSeries
from cbr.kinds.text import Text
from cbr.library import Library

KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (Measurements(), Recordings(), TimeSeries(), Codes(), Text())
}


def names_of(family: type[Kind]) -> list[str]:
    return [name for name, kind in KINDS.items() if isinstance(kind, family)]


def register(kind: Kind, is_file: bool = False) -> None:
    """Make a kind of evidence a field of cases, queries and tables, which the methods compare.

    Parameters
    ----------
    kind
        A `NumberKind` or a `TermKind`, whose `name` is the field's.
    is_file
        Whether the field holds a path, and the content is that file's `Attachment`.
    """
    if not isinstance(kind, NumberKind | TermKind):
        raise InputError(f"{kind!r} is no instance of a NumberKind or a TermKind.")
    register_field(kind.name, is_file)
    KINDS[kind.name] = kind


def extract(
    evidence: Evidence, channel_positions: Sequence[int] = (), kinds: Mapping[str, Kind] = KINDS
) -> Query:
    counts = Counter(each.kind for each in evidence.observations if each.kind not in SENSED)
    left_out = tuple(
        f"Only the first of the {count} observations of {name} is compared."
        if name in kinds
        else f"The kind of evidence {name} is not known here, and is not compared."
        for name, count in counts.items()
        if count > 1 or name not in kinds
    )
    query = Query(evidence, warnings=left_out)
    for kind in kinds.values():
        query = kind.read(query, channel_positions)
    return query


def describe(name: str, key: str) -> Feature:
    kind = KINDS[name]
    assert isinstance(kind, NumberKind)
    return kind.describe(key)


def incomparable(query: Query, library: Library) -> list[str]:
    """Warnings about the evidence that the stored cases cannot be compared with."""
    found = []
    for name in query.kinds:
        lacking = [f"No stored case has this kind of evidence: {name}."]
        found += KINDS[name].warnings(query, library) if name in library.kinds else lacking
    if query.evidence.attachments and (unread := library.unread):
        numbers = ", ".join(map(str, unread[:10])) + " and more" * (len(unread) > 10)
        found.append(
            f"The files of {counted(len(unread), 'stored case')} ({numbers}) cannot be read as they"
            " stand, so only a first capture or the other evidence is compared. Show each case to"
            " see why, and correct it."
        )
    return found
