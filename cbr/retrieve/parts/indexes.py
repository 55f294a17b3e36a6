"""The ART-Kohonen network and the self-organising map, as indexes of a pipeline."""

from dataclasses import dataclass

import numpy as np

from casebase.features import Learned
from cbr.retrieve.search.art import ArtNetwork
from cbr.retrieve.search.som import SelfOrganisingMap


@dataclass(frozen=True)
class ArtIndex:
    """A new case moves the node that it joins, or founds one. The other nodes stay as they are.

    Parameters
    ----------
    vigilance
        A case less similar than this to every node founds a new one.
    """

    vigilance: float = 0.85

    def learn(self, points: np.ndarray) -> Learned:
        return self.add(ArtNetwork(self.vigilance).to_arrays(), points)

    def add(self, learned: Learned, points: np.ndarray) -> Learned:
        network = ArtNetwork.from_arrays(learned)
        network.learn_all(points)
        return network.to_arrays()

    def visit(self, learned: Learned, point: np.ndarray) -> tuple[np.ndarray, bool]:
        similarities = ArtNetwork.from_arrays(learned).similarities(point)
        return np.argsort(-similarities, kind="stable"), bool(similarities.max() < self.vigilance)


@dataclass(frozen=True)
class SomIndex:
    """A square map, by default of about 5√n cells. New cases are placed without moving it.

    Parameters
    ----------
    side
        Cells along the map's side.
    """

    side: int | None = None

    def learn(self, points: np.ndarray) -> Learned:
        shape = (self.side, self.side) if self.side else None
        return SelfOrganisingMap.train(points, shape).to_arrays()

    def add(self, learned: Learned, points: np.ndarray) -> Learned:
        grid = SelfOrganisingMap.from_arrays(learned)
        grid.add(points)
        return grid.to_arrays()

    def visit(self, learned: Learned, point: np.ndarray) -> tuple[np.ndarray, bool]:
        gaps = np.linalg.norm(SelfOrganisingMap.from_arrays(learned).centres - point, axis=1)
        return np.argsort(gaps, kind="stable"), False
