"""What pruning does to accuracy, on cases that took no part in the pruning."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cbr.folds import assign_folds, stratified_sample, validation_groups
from cbr.library import Library
from cbr.progress import Progress
from cbr.retain.pruning import Retirement, after_retiring
from cbr.retrieve.method import Method
from cbr.reuse.vote import count_votes

FOLDS = 4
ENOUGH_TESTED = 200  # further folds cost several fits each
MOST_TESTED = 1000


@dataclass(frozen=True)
class PruningTrial:
    tested: int
    before: float
    after: float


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
