"""The cases on a self-organising map of the base's own similarity, whatever their evidence."""

from dataclasses import dataclass

import numpy as np

from cbr.retain.graph import NeighbourGraph
from cbr.retain.suspects import JURY
from cbr.retrieve.search.som import SelfOrganisingMap

DIMENSIONS = 24
SMOOTHING_STEPS = 8


@dataclass(frozen=True)
class CaseMap:
    shape: tuple[int, int]
    ids: list[int]
    diagnoses: list[str]
    cells: list[int]  # numbered row by row


def case_map(graph: NeighbourGraph) -> CaseMap:
    """Of the active cases; in a large base, of one part of them."""
    library, lists = graph.library, graph.nearest(JURY)
    # A similarity has no coordinates. Random ones, averaged again and again with the neighbours',
    # end up close together where cases are similar.
    points = np.random.default_rng(0).normal(size=(len(library), DIMENSIONS))
    weights = lists.votes / np.maximum(lists.votes.sum(axis=1, keepdims=True), 1e-300)
    for _ in range(SMOOTHING_STEPS):
        pull = sum(w[:, None] * points[at] for w, at in zip(weights.T, lists.rows.T, strict=True))
        points = points + 3 * pull
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    shown = library.active & (graph.parts == graph.parts[library.active.argmax()])
    som = SelfOrganisingMap.train(points[shown])
    ids, diagnoses = library["id"][shown].tolist(), library["diagnosis"][shown].tolist()
    return CaseMap(som.shape, ids, diagnoses, som.members.tolist())
