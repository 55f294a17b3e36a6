"""Which evidence a method reads, and remembering what it made of each case's files."""

from collections.abc import Callable, Sequence

import numpy as np

from casebase.features import Learned
from casebase.model import Evidence, Series
from casebase.read import read_series
from cbr.features.extract import Query
from cbr.library import Library

_HOW_TO_GIVE = {
    "codes": "fault codes (--codes)",
    "measurements": "measurements (--set NAME=VALUE)",
    "recording": "a recording (--recording)",
    "series": "a series (--series)",
    "text": "text (--text)",
}


def evidence_notes(method: str, kinds: Sequence[str], query: Query) -> tuple[bool, list[str]]:
    """Whether the query has any of these kinds of evidence, and warnings for the user."""
    unused = [kind for kind in query.kinds if kind not in kinds]
    if len(unused) == len(query.kinds):
        needed = " or ".join(_HOW_TO_GIVE[kind] for kind in kinds)
        return False, [f"The {method} method needs {needed}. Add that, or choose another method."]
    return True, [f"The {method} method leaves out the {' and '.join(unused)}."] if unused else []


def series_of(evidence: Evidence) -> Series:
    assert evidence.series
    return read_series(evidence.series)


def stamps(library: Library, rows: np.ndarray) -> np.ndarray:
    """A number for each case that changes whenever the case does."""
    found: np.ndarray = library["id"][rows].astype(np.int64) << 32 | library["changed_in"][rows]
    return found


def places_in(earlier: np.ndarray, now: np.ndarray) -> np.ndarray:
    """Where each stamp stands among the earlier ones, or -1."""
    places = {stamp: at for at, stamp in enumerate(earlier.tolist())}
    return np.array([places.get(stamp, -1) for stamp in now.tolist()], int)


def remembered(library: Library, rows: np.ndarray, vectors: Sequence[np.ndarray]) -> Learned:
    """A vector of any length for each case, so that later queries need not read its file."""
    return {
        "stamps": stamps(library, rows),
        "ends": np.cumsum([0, *map(len, vectors)]),
        "values": np.concatenate([np.zeros(0), *vectors]),
    }


def recalled(
    memory: Learned, library: Library, rows: np.ndarray, compute: Callable[[int], np.ndarray]
) -> list[np.ndarray]:
    """The remembered vectors, and those of new and changed cases computed from their row."""
    ends, places = memory["ends"], places_in(memory["stamps"], stamps(library, rows))
    return [
        compute(row) if at < 0 else memory["values"][ends[at] : ends[at + 1]]
        for row, at in zip(rows.tolist(), places.tolist(), strict=True)
    ]
