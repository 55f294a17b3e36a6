"""Counting the votes of the retrieved cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cbr.answer import Reason
from cbr.features.extract import Aspect, Sign
from cbr.library import Library
from cbr.reuse.calibration import Calibration

INCOMPLETE = "The query lacks much of what the stored cases have."


@dataclass(frozen=True)
class Retrieval:
    """The cases that vote, as rows of the library. The engine sorts them and scales the votes."""

    rows: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    similarities: np.ndarray = field(default_factory=lambda: np.zeros(0))
    votes: np.ndarray = field(default_factory=lambda: np.zeros(0))
    why: Sequence[list[Reason]] = ()  # per row; may be left empty unless asked to explain
    unknown: bool = False  # unlike anything in the library
    doubtful: bool = False  # validation does not cover this query, so it is no `match`
    doubt: str = "Part of the evidence is unlike any case."  # why not
    new_machine: bool = False  # by its signal; then only validation across machines covers it
    calibration: Calibration | None = None  # if this query needs another than the method's own
    verdict: str | None = None
    warnings: Sequence[str] = ()
    aspects: Sequence[Aspect] = ()
    signs: Mapping[str, Sign] = field(default_factory=dict)  # by diagnosis
    unjudged: frozenset[str] = frozenset()  # see `KindScores`

    def voted_for(self, faults: tuple[str, ...]) -> tuple[str, ...]:
        """Those of a case's faults that its vote speaks for."""
        return tuple(each for each in faults if each not in self.unjudged) or faults


@dataclass(frozen=True)
class Tally:
    retrieval: Retrieval  # most similar first, with votes that sum to 1
    labels: np.ndarray  # the diagnoses voted for, best first
    shares: np.ndarray
    ballots: np.ndarray  # the label that each case voted for


def count_votes(retrieval: Retrieval, library: Library) -> Tally:
    """Ties go to the diagnosis with the nearest case, then by name, never by row order."""
    labels = library.labels[retrieval.rows]
    if retrieval.unjudged and len(library.compound):
        named = {frozenset(faults): label for label, faults in enumerate(library.faults)}
        spoken = (frozenset(retrieval.voted_for(library.faults[label])) for label in labels)
        labels = np.array([named.get(*pair) for pair in zip(spoken, labels, strict=True)], int)
    order = np.lexsort((labels, -retrieval.votes, -retrieval.similarities.round(9)))
    rows, labels = retrieval.rows[order], labels[order]
    votes = retrieval.votes[order] * library["influence"][rows]
    votes = votes / votes.sum() if votes.any() else np.ones(len(rows)) / max(len(rows), 1)
    voted, nearest, ballots = np.unique(labels, return_index=True, return_inverse=True)
    shares = np.bincount(ballots, votes, len(voted))
    best_first = np.lexsort((nearest, -shares.round(9)))
    ordered = replace(
        retrieval,
        rows=rows,
        similarities=retrieval.similarities[order],
        votes=votes,
        why=[retrieval.why[at] if retrieval.why else [] for at in order],
    )
    return Tally(ordered, voted[best_first], shares[best_first], labels)
