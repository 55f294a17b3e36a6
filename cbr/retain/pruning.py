"""Which cases of a library to retire, and why."""

from dataclasses import dataclass

import numpy as np

from casebase.model import REDUNDANT, WRONG
from cbr.library import Library
from cbr.retain.graph import LISTED, NeighbourGraph
from cbr.retain.suspects import JURY, among, judge
from cbr.retrieve.reduction.confidence import is_poor
from cbr.retrieve.reduction.drop import Drop
from cbr.retrieve.reduction.editing import edited, with_every_class

RULES = ("drop4", "all-knn", "confidence")
K = 3
_WHY_REDUNDANT = {
    "drop4": "the other cases do as well without it",
    "all-knn": "on a border: its nearest cases have another diagnosis",
}

Records = dict[int, tuple[int, int]]  # by case number: confirmed votes that were right, and all


@dataclass(frozen=True)
class Retirement:
    id: int
    diagnosis: str
    reason: str  # REDUNDANT or WRONG
    why: str


def retirements(rule: str, graph: NeighbourGraph, records: Records) -> list[Retirement]:
    """Among the active cases. Those retired earlier as redundant must still be solved."""
    library, labels, protected = graph.library, graph.library.labels, graph.protected
    wrong = _poor_records(graph, records) if rule == "confidence" else _mislabelled(graph)
    sound = ~np.isin(np.arange(len(library)), list(wrong))
    kept = library.active & sound
    if rule == "drop4":
        drop = Drop(
            graph.lists,
            labels,
            graph.voters,
            kept,
            protected,
            sound,
            spare=max(LISTED - graph.voters, 0),
        )
        kept = drop.filter_noise().condense().kept
    elif rule == "all-knn":
        kept = edited(graph.lists, labels, range(1, K + 1), kept, protected)
    kept = with_every_class(kept, library.active, graph.peers, ~sound)
    return [
        Retirement(
            int(library["id"][row]),
            library["diagnosis"][row],
            *((WRONG, wrong[row]) if row in wrong else (REDUNDANT, _WHY_REDUNDANT[rule])),
        )
        for row in np.flatnonzero(library.active & ~kept).tolist()
    ]


def after_retiring(library: Library, retired: list[Retirement]) -> Library:
    rows = np.searchsorted(library["id"], [each.id for each in retired])
    states, reasons = library["state"].copy(), library["state_reason"].copy()
    states[rows], reasons[rows] = "retired", [each.reason for each in retired]
    return library.with_column("state", states).with_column("state_reason", reasons)


def _mislabelled(graph: NeighbourGraph) -> dict[int, str]:
    verdicts, names = judge(graph), graph.library.diagnoses
    return {
        row: f"probably mislabelled: similar cases say {names[verdicts.suggested[row]]}"
        for row in np.flatnonzero(verdicts.suspect).tolist()
    }


def _poor_records(graph: NeighbourGraph, records: Records) -> dict[int, str]:
    """A case's record is its confirmed votes, and its votes when the others are asked about."""
    library, labels = graph.library, graph.library.labels
    voters = graph.nearest(JURY, library.active)
    swaying = voters.votes > voters.votes.sum(axis=1, keepdims=True) / (2 * JURY)
    asked, voter = np.nonzero(swaying)[0], voters.rows[swaying]
    right, used = np.transpose([records.get(case_id, (0, 0)) for case_id in library["id"].tolist()])
    np.add.at(used, voter, 1)
    np.add.at(right, voter, among(library, labels[voter], labels[asked]))
    poor = is_poor(right, used, np.bincount(labels)[labels], len(labels)) & ~graph.protected
    return {
        row: f"misleading: right in {right[row]} of its {used[row]} votes"
        for row in np.flatnonzero(poor).tolist()
    }
