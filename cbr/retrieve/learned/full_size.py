"""Checking the confidence against a base that is much larger than the validation sample.

Closer neighbours agree more often, right or wrong, so the sample's curve promises too much.
"""

import numpy as np

from casebase.features import Learned
from cbr.folds import stratified_sample, validation_groups
from cbr.library import Library
from cbr.retrieve.method import Method
from cbr.reuse.calibration import excess_log_odds
from cbr.reuse.vote import count_votes

QUERIES = 600  # their accuracy is known to about 1.5 points
MOST_COMPARED = 100_000


def overconfidence(method: Method, learned: Learned, library: Library, fitted: np.ndarray) -> float:
    """In log odds. The views know the `fitted` rows' machines, so this may never raise it."""
    if library.active.sum() < 2 * len(fitted):
        return 0.0
    rows = stratified_sample(library.labels, MOST_COMPARED)
    library = library.take(rows)
    others = np.flatnonzero(library.active & ~library["simulated"] & ~np.isin(rows, fitted))
    retriever, groups = method.bind(learned, library), validation_groups(library)
    chances, right = [], []
    for row in np.random.default_rng(0).permutation(others)[:QUERIES].tolist():
        allowed = library.active & (groups != groups[row])
        found = retriever.retrieve(library.query(row), allowed, explain=False)
        if found.calibration and not found.unknown:
            tally = count_votes(found, library)
            winner = library.diagnoses[tally.labels[0]]
            chances.append(found.calibration.confidences(winner, tally.shares)[0])
            right.append(tally.labels[0] == library.labels[row])
    return excess_log_odds(np.array(chances), np.array(right))
