"""Retention policies: whether a newly confirmed case takes part in retrieval."""

from dataclasses import dataclass

import numpy as np

from casebase.model import diagnosis_key
from cbr.diagnoser import Diagnoser
from cbr.features.extract import Query
from cbr.retain.graph import FEW
from cbr.retain.pruning import K
from cbr.retrieve.reduction.neighbours import winner
from cbr.reuse.vote import count_votes

DEFAULT_POLICY = "all"
POLICIES = {
    "all": "Every confirmed case takes part.",
    "mistakes": "Only the cases that the base got wrong take part.",
    "drop4": "A case takes part if that gets more cases right.",
    "all-knn": "A case takes part if its nearest cases agree with it.",
    "review": "A case waits until a maintainer accepts it with `cbr review`.",
}
NEARBY = 20  # cases whose answer a newcomer may change


@dataclass(frozen=True)
class Newcomer:
    query: Query
    diagnosis: str
    was_solved: bool  # by the answer that was given
    was_unknown: bool
    id: int = 0  # when a confirmation is corrected, the case as it is stored so far


def admits(policy: str, diagnoser: Diagnoser, new: Newcomer) -> bool:
    """Under "mistakes", "drop4" or "all-knn", by a similarity that has not seen the new label."""
    library = diagnoser.library
    keys = [diagnosis_key(name) for name in library.diagnoses]
    key, others = diagnosis_key(new.diagnosis), library["id"] != new.id
    label = keys.index(key) if key in keys else len(keys)
    own = others & (library.labels == label) & ~library["simulated"]
    # The first cases of a diagnosis are always outvoted, so no test could ever admit them.
    if new.was_unknown or (own & library.trusted).sum() < FEW or not (own & library.active).any():
        return True
    if policy == "all-knn":
        ballots = _ballots(diagnoser, new.query, library.active & others)
        return survives_all_knn([each for _, each in ballots], label)
    if policy == "drop4":
        return (not new.was_solved) + _gain(diagnoser, new.query, label, others) > 0
    return not new.was_solved


def survives_all_knn(nearest: list[int], label: int) -> bool:
    """Whether the labels of the 1, 2, … K nearest cases all vote for this one."""
    return all(_majority(nearest[:k]) == label for k in range(1, K + 1))


def _gain(diagnoser: Diagnoser, query: Query, label: int, others: np.ndarray) -> int:
    """How many more of the stored cases nearby are classified rightly with the newcomer."""
    library, gain = diagnoser.library, 0
    nearby = diagnoser.retriever.retrieve(query, library.trusted & others, NEARBY, explain=False)
    for row, similarity in zip(nearby.rows, nearby.similarities, strict=True):
        allowed = library.active & others & (np.arange(len(library)) != row)
        before = _ballots(diagnoser, library.query(row), allowed)
        after = sorted([*before, (similarity, label)], key=lambda ballot: -ballot[0])
        for ballots, sign in ((after, 1), (before, -1)):
            gain += sign * (_majority([each for _, each in ballots]) == library.labels[row])
    return int(gain)


def _ballots(diagnoser: Diagnoser, query: Query, allowed: np.ndarray) -> list[tuple[float, int]]:
    """The similarity and label of the nearest cases."""
    library = diagnoser.library
    found = diagnoser.retriever.retrieve(query, allowed, K, explain=False)
    found = count_votes(found, library).retrieval
    return list(zip(found.similarities, library.labels[found.rows], strict=True))


def _majority(nearest: list[int]) -> int:
    return winner((label, 1) for label in nearest[:K])
