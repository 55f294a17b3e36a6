"""What to measure next when the answer is open."""

import numpy as np

from cbr.answer import NextCheck
from cbr.features.extract import MEASUREMENTS, Query
from cbr.library import Library
from cbr.reuse.vote import Tally

OPEN_DIAGNOSES = 5
CASES_PER_DIAGNOSIS = 200
BINS = 4
LEAST_GAIN = 0.01  # in nats


def next_check(
    query: Query, library: Library, allowed: np.ndarray, tally: Tally
) -> NextCheck | None:
    """The missing measurement that tells most about the open diagnoses.

    Failing that, a kind of evidence that their cases have and the query lacks.
    """
    table = library.tables[MEASUREMENTS]
    given = query.features[MEASUREMENTS].values if MEASUREMENTS in query.features else {}
    lacking = [name for name in table.names if name not in given]
    if query.evidence.recording:
        lacking = [name for name in lacking if name != "rpm"]
    other_kinds = [kind for kind in library.kinds if kind not in (MEASUREMENTS, *query.kinds)]
    if len(tally.labels) < 2 or not (lacking or other_kinds):
        return None
    rows, weights = _plausible_cases(library, allowed, tally)
    labels = library.labels[rows]
    values = table.matrix(rows, lacking).T
    gains = [
        information_gain(column, labels, weights, name in table.categories)
        for name, column in zip(lacking, values, strict=True)
    ]
    if gains and max(gains) >= LEAST_GAIN:
        best = int(np.argmax(gains))
        known = ~np.isnan(values[best])
        typical: dict[str, float | str] = {}
        for label in tally.labels[:OPEN_DIAGNOSES]:
            if (its := known & (labels == label)).any():
                typical[library.diagnoses[label]] = _typical(
                    library, lacking[best], rows[its], values[best][its]
                )
        return NextCheck(lacking[best], typical)
    for kind in other_kinds:
        if len(set(labels[np.isin(rows, library.kinds[kind])])) > 1:
            return NextCheck(kind, {})
    return None


def information_gain(
    values: np.ndarray, labels: np.ndarray, weights: np.ndarray, categorical: bool
) -> float:
    """Mutual information of a value and the diagnosis, scaled by how often the value is known."""
    known = ~np.isnan(values)
    if not known.any():
        return 0.0
    values, labels, weights = values[known], labels[known], weights[known]
    if not categorical and len(np.unique(values)) > BINS:
        levels = np.arange(1, BINS) / BINS
        edges = np.quantile(values, levels, weights=weights, method="inverted_cdf")
        values = np.searchsorted(edges, values)
    bins, classes = (np.unique(each, return_inverse=True)[1] for each in (values, labels))
    joint = np.zeros((bins.max() + 1, classes.max() + 1))
    np.add.at(joint, (bins, classes), weights / weights.sum())
    apart = joint.sum(axis=1, keepdims=True) * joint.sum(axis=0)
    seen = joint > 0
    return float(weights.sum() * (joint[seen] * np.log(joint[seen] / apart[seen])).sum())


def _plausible_cases(
    library: Library, allowed: np.ndarray, tally: Tally
) -> tuple[np.ndarray, np.ndarray]:
    """Half the weight on the voters, which fit what is known; half on all of their diagnoses."""
    rows, weights = [tally.retrieval.rows], [tally.retrieval.votes]
    for label, share in zip(tally.labels[:OPEN_DIAGNOSES], tally.shares, strict=False):
        its = np.flatnonzero(allowed & (library.labels == label))
        its = its[:: -(-len(its) // CASES_PER_DIAGNOSIS)]
        rows.append(its)
        weights.append(np.full(len(its), share / len(its)))
    return np.concatenate(rows), np.concatenate(weights) / 2 + 1e-12


def _typical(library: Library, name: str, rows: np.ndarray, values: np.ndarray) -> float | str:
    if name not in library.tables[MEASUREMENTS].categories:
        return float(f"{np.median(values):.6g}")
    _, first, counts = np.unique(values, return_index=True, return_counts=True)
    return library.evidence(rows[first[counts.argmax()]]).measurements[name]
