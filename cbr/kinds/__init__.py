"""The kinds of evidence. Each owns its checks, features, comparability, similarity and novelty."""

from collections.abc import Sequence

from casebase.model import Evidence
from cbr.features.extract import Query
from cbr.features.feature import Feature
from cbr.kinds.codes import Codes
from cbr.kinds.kind import Kind, NumberKind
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


def extract(evidence: Evidence, channel_positions: Sequence[int] = ()) -> Query:
    query = Query(evidence)
    for kind in KINDS.values():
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
    return found
