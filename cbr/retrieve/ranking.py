"""Choosing the best few of many scored cases."""

import numpy as np

# In so many times the voters, or fewer cases, the rest are too far off to count.
SMALL_BASE = 10


def best_rows(scores: np.ndarray, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The k highest positive scores, and how many cases each of them stands for.

    Cases tied for the last places are represented by diagnosis, each with its share of those
    places, so that the order of rows decides nothing. That can take a few more than k.
    """
    rows = np.flatnonzero(scores > 0)
    if len(rows) <= k:
        return rows, np.ones(len(rows))
    last = -np.partition(-scores[rows], k - 1)[k - 1]
    clear = rows[scores[rows] > last * (1 + 1e-9)]
    tied = rows[np.abs(scores[rows] - last) <= last * 1e-9]
    places = k - len(clear)
    chosen, weights = [clear], [np.ones(len(clear))]
    counts = np.bincount(labels[tied])
    for label in np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), k + 1)]:
        share = places * counts[label] / len(tied)
        its = tied[labels[tied] == label][: max(1, int(share + 1e-9))]
        chosen.append(its)
        weights.append(np.full(len(its), share / len(its)))
    return np.concatenate(chosen), np.concatenate(weights)


def pooled_rows(scores: np.ndarray, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """As `best_rows`, but they stand for all the scored cases of their diagnoses.

    Where diagnoses overlap the weight is spread thinly, and the heaviest few are a noisy sample.
    """
    rows, stands_for = best_rows(scores, labels, k)
    if len(scores) <= SMALL_BASE * k:
        return rows, stands_for
    its, scored = labels[rows], np.flatnonzero(scores > 0)
    whole, shown = (
        np.bincount(labels[scored], scores[scored]),
        np.bincount(its, scores[rows] * stands_for),
    )
    return rows, stands_for * whole[its] / shown[its]
