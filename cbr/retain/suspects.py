"""Telling a wrong label from a diagnosis that is simply hard to tell from another."""

from dataclasses import dataclass

import numpy as np

from cbr.library import Library
from cbr.retain.contradictions import JURY, Contradiction, contradictions
from cbr.retain.graph import FEW, NeighbourGraph

LEAST_ODDS = 4  # the votes for another diagnosis against those for the case's own
CONFUSED_FROM = 0.35  # a coin's toss between two diagnoses gives 0.5


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Per case, what its neighbours make of it."""

    suggested: np.ndarray  # a label
    support: np.ndarray  # the share of the votes for that label
    suspect: np.ndarray  # a mask of the cases that are probably mislabelled
    # Per pair of labels, how often a case of one is taken for the other, averaged both ways.
    confusion: np.ndarray
    contradictions: list[Contradiction]


def judge(graph: NeighbourGraph) -> Verdicts:
    labels = graph.library.labels
    rows = np.arange(len(labels))
    everyone = graph.nearest(JURY).shares(labels)
    confusion = _confusion(labels, everyone)
    # A simulated case has the very fault that it was made with.
    found, doubted = contradictions(graph), ~graph.protected & ~graph.library["simulated"]
    for each in found:
        doubted[each.agreeing] = False

    def outvoted(shares: np.ndarray) -> np.ndarray:
        clearly = shares.max(axis=1) > LEAST_ODDS * shares[rows, labels]
        distinct = confusion[labels, shares.argmax(axis=1)] < CONFUSED_FROM
        # A second fault, found on stripping down, need not show in the evidence.
        distinct &= ~among(graph.library, shares.argmax(axis=1), labels)
        return np.asarray(clearly & distinct & doubted)

    # Wrong labels vouch for each other, so a second round is held without the first's suspects.
    shares = graph.nearest(JURY, ~outvoted(everyone)).shares(labels)
    suggested = shares.argmax(axis=1)
    return Verdicts(suggested, everyone[rows, suggested], outvoted(shares), confusion, found)


def among(library: Library, said: np.ndarray, found: np.ndarray) -> np.ndarray:
    """For each pair of labels, whether all the faults of the first are among the second's."""
    if not len(library.compound):
        return np.asarray(said == found)
    faults = list(map(set, library.faults))
    return np.array([faults[a] <= faults[b] for a, b in zip(said, found, strict=True)], bool)


def _confusion(labels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    counts, judged = np.zeros((shares.shape[1],) * 2), shares.any(axis=1)
    np.add.at(counts, (labels[judged], shares[judged].argmax(axis=1)), 1)
    either = counts + counts.diagonal()[:, None]
    taken_for = counts / np.maximum(either, 1)
    enough = counts.sum(axis=1) >= FEW
    # One or two strays of a diagnosis that is scattered over many others show nothing.
    shown = np.outer(enough, enough) & (counts + counts.T >= 3) & ~np.eye(len(counts), dtype=bool)
    return np.where(shown, (taken_for + taken_for.T) / 2, 0)
