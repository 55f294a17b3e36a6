"""Similarity by extra trees: cases are alike when they end in the same leaves.

scikit-learn grows the trees. They are then plain arrays, walked with numpy, so that answering
needs no scikit-learn.
"""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

MOST_SPLIT_CANDIDATES = 300
# A mask that differs this little from the usual one does not change which branches are empty.
NEARLY_THE_SAME = 0.05


@dataclass(frozen=True, eq=False)
class Forest:
    """All trees' nodes in one run, depth first: a node's left child follows it directly."""

    feature: np.ndarray  # -1 at a leaf
    threshold: np.ndarray
    right: np.ndarray
    log_size: np.ndarray  # of the cases that the node was grown from
    starts: np.ndarray  # each tree's root, and last the number of nodes

    @classmethod
    def grow(cls, values: np.ndarray, labels: np.ndarray, trees: int, seed: int) -> Self:
        import sklearn
        from sklearn.tree import ExtraTreeClassifier

        values = np.asfortranarray(values, np.float32)
        width = values.shape[1]
        candidates = int(min(max(min(width / 2, 12), width / 5, 1), MOST_SPLIT_CANDIDATES))
        random = np.random.RandomState(seed)
        with sklearn.config_context(skip_parameter_validation=True), warnings.catch_warnings():
            # It suspects a regression when most diagnoses have one case.
            warnings.filterwarnings("ignore", "The number of unique classes")
            growers = (
                ExtraTreeClassifier(max_features=candidates, random_state=random)
                for _ in range(trees)
            )
            return cls.of(each.fit(values, labels, check_input=False).tree_ for each in growers)

    @classmethod
    def of(cls, trees: Iterable[Any]) -> Self:
        """From scikit-learn's, which must have been grown depth first."""
        feature, threshold, right, log_size, starts = [], [], [], [], [0]
        for tree in trees:
            feature.append(np.maximum(tree.feature, -1).astype(int))
            threshold.append(tree.threshold.copy())
            right.append(tree.children_right + starts[-1])
            log_size.append(np.log(tree.n_node_samples, dtype=np.float32))
            starts.append(starts[-1] + tree.node_count)
        nodes = [np.concatenate(each) for each in (feature, threshold, right, log_size)]
        return cls(nodes[0], nodes[1], nodes[2], nodes[3], np.array(starts))

    def place(self, values: np.ndarray) -> np.ndarray:
        """Each case's leaf in each tree, counted from the tree's root. No value may be missing."""
        roots = self.starts[:-1]
        leaves = np.repeat(roots, len(values))
        walking = np.flatnonzero(self.feature[leaves] >= 0)
        nodes, first = leaves[walking], walking % max(len(values), 1) * values.shape[1]
        flat, split = np.ascontiguousarray(values).ravel(), self.feature[nodes]
        while len(walking):
            goes_left = flat.take(first + split) <= self.threshold.take(nodes)
            leaves[walking] = nodes = np.where(goes_left, nodes + 1, self.right.take(nodes))
            on = np.flatnonzero((split := self.feature.take(nodes)) >= 0)
            walking, nodes, first, split = walking[on], nodes[on], first[on], split[on]
        return (leaves.reshape(len(roots), -1).T - roots).astype(np.uint16)

    def over(self, placed: np.ndarray, usual_prior: np.ndarray) -> "ForestView":
        by_tree = np.ascontiguousarray(placed.T)
        members = np.empty(by_tree.shape, np.int32)
        for cases, leaves in zip(members, by_tree, strict=True):
            cases[:] = np.argsort(leaves, kind="stable")
        first_member = self.before_each_node(by_tree).astype(int)
        return ForestView(self, placed, members.ravel(), first_member, usual_prior)

    def before_each_node(self, by_tree: np.ndarray, prior: np.ndarray | None = None) -> np.ndarray:
        """The cases in all earlier nodes. A subtree is a run, so a difference counts it."""
        sizes = zip(by_tree, np.diff(self.starts), strict=True)
        return np.concatenate(
            [[0], *(np.bincount(each, prior, size) for each, size in sizes)]
        ).cumsum()


class ForestView:
    """A forest with cases in its leaves. In each tree, the query's leaf shares out one vote.

    `members` lists the cases leaf by leaf, and `first_member` is where each node's begin.
    """

    def __init__(
        self,
        forest: Forest,
        placed: np.ndarray,
        members: np.ndarray,
        first_member: np.ndarray,
        usual_prior: np.ndarray,
    ) -> None:
        self._forest, self._placed = forest, placed
        self._members, self._first_member = members, first_member
        uniform = bool((usual_prior == 1).all())
        masses = first_member if uniform else forest.before_each_node(placed.T, usual_prior)
        self._usual = self._latest = (usual_prior, masses)

    def extended(self, placed: np.ndarray, usual_prior: np.ndarray) -> "ForestView":
        """With the cases that follow its own in `placed`, without sorting those again."""
        forest, new = self._forest, placed[len(self._placed) :]
        leaves = (new + forest.starts[:-1]).ravel()
        order = np.argsort(leaves, kind="stable")
        cases = len(self._placed) + order // placed.shape[1]
        members = np.insert(self._members, self._first_member[leaves[order] + 1], cases)
        arrived = np.bincount(leaves + 1, minlength=len(self._first_member))
        first_member = self._first_member + arrived.cumsum()
        return ForestView(forest, placed, members, first_member, usual_prior)

    def weights(self, queries: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """A row per query. `prior` weighs the cases, and is 0 for those left out."""
        asker, leaves, reach = self._descend(queries, self._masses(prior))
        first = self._first_member[leaves]
        sizes = self._first_member[leaves + 1] - first
        visit = np.repeat(np.arange(len(leaves)), sizes)
        cases = self._members[np.arange(len(visit)) + (first - np.cumsum(sizes) + sizes)[visit]]
        shares = prior[cases]
        shares *= (reach / np.maximum(np.bincount(visit, shares, len(leaves)), 1e-12))[visit]
        cells = asker[visit] * len(prior) + cases
        return np.bincount(cells, shares, len(queries) * len(prior)).reshape(len(queries), -1)

    def explain(
        self, query: np.ndarray, cases: np.ndarray, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each case's similarity, and each feature's part in it.

        A split earns the log of how much it narrowed the cases down, for as long as the query
        and the case go the same way. Similarity is the share of the whole narrowing so earned.
        """
        forest, roots, width = self._forest, self._forest.starts[:-1], len(query)
        leaves = (self._placed[cases] + roots).ravel()
        pairs, nodes = np.arange(len(leaves)), np.tile(roots, len(cases))
        on, steps = nodes != leaves, [(pairs[:0], nodes[:0], nodes[:0], np.zeros(0, bool))]
        while len(pairs := pairs[on]):
            nodes, leaf = nodes[on], leaves[pairs]
            right, value = forest.right[nodes], query[forest.feature[nodes]]
            goes_left, limit = leaf < right, forest.threshold[nodes]
            parts = np.where(goes_left, value > limit, value <= limit)
            below = np.where(parts, leaf, np.where(goes_left, nodes + 1, right))
            steps.append((pairs, nodes, below, parts))
            nodes, on = below, below != leaf
        pairs, nodes, below, parts = map(np.concatenate, zip(*steps, strict=True))
        owner, feature = pairs // len(roots), forest.feature[nodes]
        gains = (forest.log_size[nodes] - forest.log_size[below]) * ~np.isnan(query[feature])
        earned = np.bincount(owner * width + feature, gains * ~parts, len(cases) * width)
        by_feature = earned.reshape(len(cases), width)
        whole = np.bincount(owner, gains, len(cases))
        return (by_feature.sum(axis=1) + 1e-12) / (whole + 1e-12), by_feature

    def _descend(self, queries: np.ndarray, before: np.ndarray) -> tuple[np.ndarray, ...]:
        """Which query reaches which leaf, and with what part of a vote.

        A missing value goes both ways, as the cases do. A branch with no case is never taken.
        """
        forest = self._forest
        trees = len(forest.starts) - 1
        asker = np.repeat(np.arange(len(queries)), trees)
        if not np.isnan(queries).any():
            leaves = (forest.place(queries) + forest.starts[:-1]).ravel()
            if (before[leaves + 1] > before[leaves]).all():
                return asker, leaves, np.ones(len(asker))
        nodes = np.tile(forest.starts[:-1], len(queries))
        ends, reach = np.tile(forest.starts[1:], len(queries)), np.ones(len(asker))
        arrived = []
        while len(nodes):
            on = forest.feature[nodes] >= 0
            arrived.append((asker[~on], nodes[~on], reach[~on]))
            asker, nodes, ends, reach = asker[on], nodes[on], ends[on], reach[on]
            right, value = forest.right[nodes], queries[asker, forest.feature[nodes]]
            on_left, on_right = before[right] - before[nodes], before[ends] - before[right]
            decides = (value == value) & (on_left > 0) & (on_right > 0)
            by_cases = on_left / np.maximum(on_left + on_right, 1e-12)
            to_left = np.where(decides, value <= forest.threshold[nodes], by_cases)
            reach = np.concatenate([reach * to_left, reach * (1 - to_left)])
            taken = reach > 0
            asker, reach = np.concatenate([asker, asker])[taken], reach[taken]
            nodes, ends = (
                np.concatenate([nodes + 1, right])[taken],
                np.concatenate([right, ends])[taken],
            )
        return tuple(map(np.concatenate, zip(*arrived, strict=True)))

    def _masses(self, prior: np.ndarray) -> np.ndarray:
        usual, latest = self._usual, self._latest
        if np.count_nonzero(prior != usual[0]) <= NEARLY_THE_SAME * np.count_nonzero(prior):
            return usual[1]
        if not np.array_equal(prior, latest[0]):
            latest = self._latest = (prior, self._forest.before_each_node(self._placed.T, prior))
        return latest[1]
