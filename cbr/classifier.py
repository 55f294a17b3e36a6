"""The engine as a scikit-learn estimator, for a matrix of measurements."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from casebase.model import MEASUREMENTS, Evidence, Measurement
from cbr.answer import Answer
from cbr.diagnoser import Diagnoser
from cbr.kinds import extract
from cbr.library import Library
from cbr.retrieve.method import Method
from cbr.retrieve.registry import DEFAULT, method_named

_NUMBERS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class CaseBasedClassifier(ClassifierMixin, BaseEstimator):
    """Classifies by the vote of the most similar training rows. NaN is a missing value.

    Parameters
    ----------
    method
        A name or a Method object; by default, the one that `cbr diagnose` uses.
    k
        How many rows vote; by default, the method's own number.

    Examples
    --------
    >>> heat, faults = [[20], [25], [90], [95]], ["fine", "fine", "hot", "hot"]
    >>> CaseBasedClassifier().fit(heat, faults).predict([[91]]).tolist()
    ['hot']
    """

    def __init__(self, method: str | Method = DEFAULT, k: int | None = None) -> None:
        self.method = method
        self.k = k

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Keep the rows as cases, and learn how to compare them.

        Parameters
        ----------
        X
            A row of numbers for each case.
        y
            Each row's class.
        groups
            Each row's machine, so that what is learned holds on other machines.
        """
        if self.k is not None and (not isinstance(self.k, int | np.integer) or self.k < 1):
            raise ValueError(f"k is the number of rows that vote: 1 or more, not {self.k!r}.")
        values, targets = validate_data(self, X, y, copy=True, **_NUMBERS)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        self.class_prior_ = np.bincount(labels) / len(labels)
        columns: dict[str, Any] = {"id": np.arange(len(values))}
        if groups is not None:
            check_consistent_length(values, groups)
            machines = column_or_1d(np.asarray(groups, object)).tolist()
            columns["machine"] = [str(m) if m is not None and m == m else None for m in machines]
        numbered_names = [f"x{column}" for column in range(self.n_features_in_)]
        library = Library.from_matrix(
            values,
            [str(each) for each in self.classes_[labels]],
            list(getattr(self, "feature_names_in_", numbered_names)),
            **columns,
        )
        method = method_named(self.method) if isinstance(self.method, str) else self.method
        self.diagnoser_ = Diagnoser.fit(method, library)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest class of each row, even where its status is `unknown`.

        Parameters
        ----------
        X
            A row for each query.
        """
        best = self.predict_proba(X).argmax(axis=1)
        predicted: np.ndarray = self.classes_[best]
        return predicted

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Calibrated confidences. A row that is all NaN gets the classes' shares.

        Parameters
        ----------
        X
            A row for each query.
        """
        return np.array([self._chances(answer) for answer in self._answers(X, explain=False)])

    def explain(self, X: ArrayLike) -> list[Answer]:
        """Each row's whole answer: status, cases and why. A case's `id` is its training row.

        Parameters
        ----------
        X
            A row for each query.
        """
        return list(self._answers(X, explain=True))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _answers(self, X: ArrayLike, explain: bool) -> Iterator[Answer]:
        check_is_fitted(self)
        names = self.diagnoser_.library.tables[MEASUREMENTS].names
        for row in validate_data(self, X, reset=False, **_NUMBERS):
            known: dict[str, Measurement] = {
                name: value
                for name, value in zip(names, row.tolist(), strict=True)
                if value == value
            }
            query = extract(Evidence(measurements=known))
            yield self.diagnoser_.answer(query, k=self.k, explain=explain)

    def _chances(self, answer: Answer) -> np.ndarray:
        if not answer.diagnoses:
            return self.class_prior_
        columns = {str(each): column for column, each in enumerate(self.classes_)}
        voted = [columns[each.diagnosis] for each in answer.diagnoses]
        chances = np.zeros(len(columns))
        chances[voted] = [each.confidence for each in answer.diagnoses]
        # The remaining doubt is shared by the other classes, but the vote's winner stays first.
        others = np.arange(len(chances)) != voted[0]
        chances[others] += max(1 - chances.sum(), 0) / max(others.sum(), 1)
        chances[voted[0]] = chances.max() + 1e-9
        shares: np.ndarray = chances / chances.sum()
        return shares
