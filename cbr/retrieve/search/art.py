"""The ART-Kohonen network of Yang, Han and Kim (2004), which clusters cases one at a time."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from casebase.errors import InputError
from cbr.retrieve.search.checks import as_table
from cbr.retrieve.search.members import widen


class ArtNetwork:
    """A case joins its most similar node if that reaches the vigilance, or else founds a node.

    Inputs should be scaled to [0, 1]. Cases are numbered in the order in which they are learned.

    Parameters
    ----------
    vigilance
        From 0 to 1. The higher, the more nodes.

    Examples
    --------
    >>> art = ArtNetwork(vigilance=0.85)
    >>> art.learn_all([[0.9, 0.1], [0.1, 0.9], [0.88, 0.12]]).tolist()
    [0, 1, 0]
    >>> art.is_novel([0.5, 0.5])
    True
    """

    def __init__(self, vigilance: float = 0.85) -> None:
        if not 0 <= vigilance <= 1:
            raise InputError(f"vigilance must be between 0 and 1, not {vigilance}.")
        self.vigilance = vigilance
        self.centres = np.empty((0, 0))
        self.members = np.empty(0, np.int64)  # The node of each case.

    def learn(self, x: ArrayLike) -> int:
        """Learn one case and return its node.

        Parameters
        ----------
        x
            The features of one case.
        """
        return int(self.learn_all([x])[0])

    def learn_all(self, X: object) -> np.ndarray:
        """Learn the rows in order and return their nodes.

        Parameters
        ----------
        X
            A row for each case.
        """
        from cbr.retrieve.search.art_learning import learn_rows

        table, nodes = as_table(X, "X", self.centres.shape[1] or None), len(self.centres)
        centres = np.zeros((nodes + len(table), table.shape[1]))
        centres[:nodes, : self.centres.shape[1]] = self.centres
        counts = np.bincount(self.members, minlength=len(centres))
        joined = learn_rows(centres, counts, table, float(self.vigilance))
        self.centres, self.members = centres[counts > 0], np.concatenate([self.members, joined])
        return joined

    def similarities(self, x: ArrayLike) -> np.ndarray:
        """1 - |B - x| / |B| for each node centre B. It may be negative.

        Parameters
        ----------
        x
            The features of one case.
        """
        if not len(self.centres):
            raise InputError("The network has no nodes yet. Learn a case first.")
        gaps = np.linalg.norm(self.centres - as_table([x], "x", self.centres.shape[1]), axis=1)
        norms = np.linalg.norm(self.centres, axis=1)
        return 1 - np.divide(gaps, norms, out=np.sign(gaps), where=norms > 0)

    def winner(self, x: ArrayLike) -> tuple[int, float]:
        """The most similar node, the older on a tie, and its similarity. Nothing is learned.

        Parameters
        ----------
        x
            The features of one case.
        """
        similarities = self.similarities(x)
        return int(similarities.argmax()), float(similarities.max())

    def is_novel(self, x: ArrayLike) -> bool:
        """Whether no node reaches the vigilance.

        Parameters
        ----------
        x
            The features of one case.
        """
        return self.winner(x)[1] < self.vigilance

    def candidates(self, x: ArrayLike, k: int) -> np.ndarray:
        """The winner's cases, widened to the next most similar nodes until there are k.

        Parameters
        ----------
        x
            The features of one case.
        k
            The fewest cases to return.
        """
        return widen(self.members, np.argsort(-self.similarities(x), kind="stable"), k)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Plain arrays, from which `from_arrays` makes it again."""
        vigilance = np.array([self.vigilance])
        return {"vigilance": vigilance, "centres": self.centres, "members": self.members}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "ArtNetwork":
        """A saved network.

        Parameters
        ----------
        arrays
            What `to_arrays` gave.
        """
        network = cls(arrays["vigilance"].item())
        network.centres, network.members = arrays["centres"], arrays["members"]
        return network
