"""What pruning does to accuracy, on cases that took no part in the pruning."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cbr.folds import assign_folds, stratified_sample, validation_groups
from cbr.library import Library
from cbr.progress import Progress
from cbr.retain.asking import asker
from cbr.retain.graph import PART_SIZE, NeighbourGraph
from cbr.retain.pruning import Retirement, after_retiring
from cbr.retrieve.method import Method
from cbr.retrieve.reduction.neighbours import winner
from cbr.reuse.vote import count_votes

FOLDS, FOLDS_OF_MANY = 4, 10
ENOUGH_TESTED = 200  # further folds cost several fits each
MOST_TESTED = 1000


@dataclass(frozen=True)
class PruningTrial:
    tested: int
    before: float
    after: float


def pruned_with_trial(
    prune: Callable[[NeighbourGraph], list[Retirement]],
    method: Method,
    library: Library,
    progress: Progress,
) -> tuple[list[Retirement], PruningTrial | None]:
    """In a large library, one graph serves both: its fits see none of the held-out cases."""

    def afresh(cases: Library) -> list[Retirement]:
        return prune(NeighbourGraph.of(method, cases, progress)) if len(cases) > 1 else []

    if len(library) <= PART_SIZE:
        return afresh(library), held_out_trial(afresh, method, library, progress)
    folds = assign_folds(library.labels, validation_groups(library), FOLDS_OF_MANY)
    # The smallest, since one machine may have most of the cases.
    held = folds == min(np.unique(folds), key=lambda fold: np.count_nonzero(folds == fold))
    tests = np.flatnonzero(held & np.isin(library.labels, library.labels[~held]))
    if len(library.diagnoses) < 2 or len(tests) < ENOUGH_TESTED or not library.active[~held].any():
        return afresh(library), held_out_trial(afresh, method, library, progress)
    graph = NeighbourGraph.of(method, library, progress, unseen=held)
    tests = tests[stratified_sample(library.labels[tests], MOST_TESTED)]

    def accuracy(voting: np.ndarray) -> float:
        rows = np.union1d(np.flatnonzero(voting), tests)
        cases, asked = library.take(rows), np.searchsorted(rows, tests)
        found = asker(method, graph.learned, cases, many=True).retrievals(asked, voting[rows], None)
        votes = progress(found, "Testing on held-out cases", len(tests))
        winners = [winner(zip(cases.labels[each.rows], each.votes, strict=True)) for each in votes]
        return float(np.mean(winners == cases.labels[asked]))

    before, after = library.active, after_retiring(library, prune(graph.take(~held))).active
    return prune(graph), PruningTrial(len(tests), accuracy(before & ~held), accuracy(after & ~held))


def held_out_trial(
    prune: Callable[[Library], list[Retirement]],
    method: Method,
    library: Library,
    progress: Progress,
) -> PruningTrial | None:
    """Prune without a fold, then ask about that fold. None if no case can be held out."""
    if len(library.diagnoses) < 2:
        return None
    folds = assign_folds(library.labels, validation_groups(library), FOLDS)
    before: list[bool] = []
    after: list[bool] = []
    for fold in np.unique(folds):
        training = library.take(folds != fold)
        held = np.flatnonzero((folds == fold) & np.isin(library["diagnosis"], training.diagnoses))
        if not len(held) or not training.active.any() or len(before) >= ENOUGH_TESTED:
            continue
        tests = library.take(held[stratified_sample(library.labels[held], MOST_TESTED)])
        before += are_right(method, training, tests, progress)
        after += are_right(method, after_retiring(training, prune(training)), tests, progress)
    return (
        PruningTrial(len(before), float(np.mean(before)), float(np.mean(after))) if before else None
    )


def are_right(method: Method, library: Library, tests: Library, progress: Progress) -> list[bool]:
    """For each test case, whether the method, fitted to the library, gives its diagnosis."""
    retriever = method.bind(method.learn(library.take(library.trusted)), library)
    right = []
    for row in progress(range(len(tests)), "Testing on held-out cases", len(tests)):
        found = retriever.retrieve(tests.query(row), library.active, explain=False)
        best = [library.diagnoses[label] for label in count_votes(found, library).labels[:1]]
        right.append(best == [tests["diagnosis"][row]])
    return right
