"""The fuzzy classifier, and how it is trained."""

from dataclasses import dataclass, replace

import numpy as np

from casebase.errors import InputError
from cbr.folds import stratified_sample
from cbr.models.chances import fit_temperature, softmax
from cbr.models.fuzzy.genetic import best_subset
from cbr.models.fuzzy.marquardt import RIDGE, improvements
from cbr.models.fuzzy.rules import Rules, design
from cbr.models.sampling import validation_split

NARROWEST = 0.5
PRICE_OF_ALL_RULES = 0.02
MOST_ROWS, MOST_RULES, MOST_CLASSES = 1000, 36, 60
FAR = 1.5  # times as far as the farthest training row


@dataclass(frozen=True, eq=False)
class FuzzyClassifier:
    columns: np.ndarray  # the inputs that the rules read
    means: np.ndarray
    spreads: np.ndarray
    centres: np.ndarray
    widths: np.ndarray
    consequents: np.ndarray
    temperature: float
    reach: float

    @property
    def rules(self) -> Rules:
        return Rules(self.centres, self.widths, self.consequents)

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        return softmax(self.rules.outputs(self._standardised(x)) / self.temperature)

    def far_from_every_rule(self, x: np.ndarray) -> np.ndarray:
        return _distances(self.rules, self._standardised(x)) > self.reach

    def _standardised(self, x: np.ndarray) -> np.ndarray:
        return (np.take(x, self.columns, axis=1) - self.means) / self.spreads


def train_fuzzy(
    x: np.ndarray, labels: np.ndarray, seed: int, inputs: int = 12, clusters: int = 3
) -> FuzzyClassifier:
    """The rules read at most `inputs` columns; each class proposes up to `clusters` rules."""
    if labels.max() >= MOST_CLASSES:
        raise InputError(f"fuzzy rules take at most {MOST_CLASSES} diagnoses")
    columns = _telling_columns(x, labels, inputs, seed)
    x = x[:, columns].astype(float)
    means, spreads = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    x, targets = (x - means) / spreads, np.eye(labels.max() + 1)[labels]
    fit, check = (
        rows[stratified_sample(labels[rows], MOST_ROWS, seed)]
        for rows in validation_split(labels, 0.25, seed)
    )
    proposed = _proposed_rules(x[fit], labels[fit], targets.shape[1], clusters, seed)
    memberships = proposed.log_memberships(x[fit])

    def fitted(kept: np.ndarray) -> Rules:
        rules, linear = proposed.take(kept), design(softmax(memberships[:, kept]), x[fit])
        gram = linear.T @ linear + RIDGE * np.eye(linear.shape[1])
        solved = np.linalg.solve(gram, linear.T @ targets[fit])
        return replace(rules, consequents=solved.reshape(rules.consequents.shape))

    def error(rules: Rules) -> float:
        return float(np.square(rules.outputs(x[check]) - targets[check]).mean())

    chosen = best_subset(
        lambda kept: error(fitted(kept)) + PRICE_OF_ALL_RULES * kept.mean(), len(proposed), seed
    )
    rules = min(improvements(fitted(chosen), x[fit], targets[fit]), key=error)
    return FuzzyClassifier(
        columns,
        means,
        spreads,
        **vars(rules),
        temperature=fit_temperature(rules.outputs(x[check]), labels[check], lowest=0.02),
        reach=FAR * float(_distances(rules, x).max()),
    )


def _distances(rules: Rules, x: np.ndarray) -> np.ndarray:
    return np.sqrt(-2 * rules.log_memberships(x).max(axis=1))


def _telling_columns(x: np.ndarray, labels: np.ndarray, most: int, seed: int) -> np.ndarray:
    if x.shape[1] <= most:
        return np.arange(x.shape[1])
    from sklearn.ensemble import ExtraTreesClassifier

    importances = ExtraTreesClassifier(50, random_state=seed).fit(x, labels).feature_importances_
    return np.sort(np.argsort(-importances, kind="stable")[:most])


def _proposed_rules(
    x: np.ndarray, labels: np.ndarray, classes: int, clusters: int, seed: int
) -> Rules:
    from sklearn.cluster import KMeans

    groups = []
    for label in np.unique(labels):
        rows = x[labels == label]
        count = min(clusters, len(np.unique(rows, axis=0)), max(1, MOST_RULES // classes))
        member_of = KMeans(count, n_init=3, random_state=seed).fit_predict(rows)
        groups += [rows[member_of == cluster] for cluster in np.unique(member_of)]
    return Rules(
        np.array([rows.mean(axis=0) for rows in groups]),
        np.maximum([rows.std(axis=0) for rows in groups], NARROWEST),
        np.zeros((len(groups), x.shape[1] + 1, classes)),
    )
