"""Random forests, extra trees and gradient boosting."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cbr.models.chances import softmax
from cbr.models.kinds.lookup import looked_up


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of all the trees in one list. A leaf is its own child."""

    roots: np.ndarray
    depth: int
    columns: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray  # left and right in turn
    values: np.ndarray  # per node, class shares; in boosting, one class's score
    classes: int
    boosted: bool

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        nodes = (0 * x[:, :1]).astype(np.int32) + self.roots
        for _ in range(min(self.depth, len(self.columns))):
            read = np.take_along_axis(x, looked_up(self.columns, nodes), axis=1)
            right = read > looked_up(self.thresholds, nodes)
            nodes = looked_up(self.children, 2 * nodes + right.astype(np.int32))
        outputs = 1 if self.boosted and self.classes == 2 else self.classes
        rounds = len(self.roots) * self.values.shape[1] // outputs
        leaves = looked_up(self.values, nodes).astype(float)
        sums = leaves.reshape(-1, rounds, outputs).sum(axis=1)
        if not self.boosted:
            return sums / rounds
        return softmax(np.concatenate([0 * sums, sums], axis=1) if outputs == 1 else sums)


def train_forest(
    x: np.ndarray, labels: np.ndarray, seed: int, extra: bool = False, **options: Any
) -> Trees:
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

    kind = ExtraTreesClassifier if extra else RandomForestClassifier
    trees = [each.tree_ for each in kind(random_state=seed, **options).fit(x, labels).estimators_]
    return _packed(trees, 1.0, int(labels.max()) + 1, boosted=False)


def train_boosting(x: np.ndarray, labels: np.ndarray, seed: int, **options: Any) -> Trees:
    from sklearn.ensemble import GradientBoostingClassifier

    usual = {"max_features": "sqrt", "subsample": 0.7}
    model = GradientBoostingClassifier(init="zero", random_state=seed, **usual | options)
    trees = [each.tree_ for each in model.fit(x, labels).estimators_.ravel()]
    return _packed(trees, model.learning_rate, int(labels.max()) + 1, boosted=True)


def _packed(trees: list[Any], gain: float, classes: int, boosted: bool) -> Trees:
    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(tree, field) for tree in trees])

    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.c_[joined("children_left"), joined("children_right")]
    itself, first = np.arange(len(children))[:, None], np.repeat(roots, sizes)[:, None]
    exact = joined("threshold")
    near = exact.astype(np.float32)
    return Trees(
        roots.astype(np.int32),
        max(tree.max_depth for tree in trees),
        np.maximum(joined("feature"), 0).astype(np.int32),
        # Rounded down, a threshold splits 32-bit inputs exactly as it did.
        np.where(near > exact, np.nextafter(near, np.float32(-np.inf)), near),
        np.where(children < 0, itself, children + first).ravel().astype(np.int32),
        (gain * joined("value")[:, 0]).astype(np.float32),
        classes,
        boosted,
    )
