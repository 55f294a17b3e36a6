"""The engine as a scikit-learn estimator, for a matrix or a frame."""

from collections.abc import Collection, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from casebase.in_memory import is_frame, is_missing
from cbr.answer import Answer, TableAnswers
from cbr.classifier_rows import Rows, kinds_of
from cbr.diagnoser import Diagnoser, learn
from cbr.kinds import extract
from cbr.retrieve.method import Method
from cbr.retrieve.pipeline import as_method
from cbr.retrieve.registry import DEFAULT, method_named


class CaseBasedClassifier(ClassifierMixin, BaseEstimator):
    """Classifies by the vote of the most similar training rows.

    A column holds numbers, categories, text or lists of codes, and any value may be missing.
    Strings are text if they run to several words, and otherwise categories.

    Parameters
    ----------
    method
        A name or a Method object; by default, the one that `cbr diagnose` uses.
    k
        How many rows vote; by default, the method's own number.
    categorical, text
        Columns to read as such whatever they hold, by name or by position.

    Examples
    --------
    >>> heat, faults = [[20], [25], [90], [95]], ["fine", "fine", "hot", "hot"]
    >>> CaseBasedClassifier().fit(heat, faults).predict([[91]]).tolist()
    ['hot']
    """

    def __init__(
        self,
        method: str | Method = DEFAULT,
        k: int | None = None,
        categorical: Collection[str | int] = (),
        text: Collection[str | int] = (),
    ) -> None:
        self.method = method
        self.k = k
        self.categorical = categorical
        self.text = text

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Keep the rows as cases, and learn how to compare them.

        Parameters
        ----------
        X
            A row for each case.
        y
            Each row's class.
        groups
            Each row's machine, so that what is learned holds on other machines.
        """
        if self.k is not None and (not isinstance(self.k, int | np.integer) or self.k < 1):
            raise ValueError(f"k is the number of rows that vote: 1 or more, not {self.k!r}.")
        targets, table = validate_data(self, y=y), self._table(X, reset=True)
        check_consistent_length(table, targets)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if "" in self.classes_.tolist():
            raise ValueError("y has an empty label. Name that class, or leave its rows out.")
        self.class_prior_ = np.bincount(labels) / len(labels)
        columns: dict[str, Any] = {}
        if groups is not None:
            check_consistent_length(table, groups)
            machines = column_or_1d(np.asarray(groups, object)).tolist()
            columns["machine"] = [None if is_missing(m) else str(m) for m in machines]
        self.kinds_ = kinds_of(table, self._names, self.categorical, self.text)
        rows = Rows.read(table, self._names, self.kinds_)
        library = rows.library([str(each) for each in self.classes_[labels]], **columns)
        given = self.method
        method = method_named(given) if isinstance(given, str) else as_method(given)
        self.learned_ = learn(method, library)
        self.diagnoser_ = Diagnoser.bind(method, self.learned_, library)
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
        """Calibrated confidences. A row without any value gets the classes' shares.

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
        answers = TableAnswers(self._answers(X, explain=True))
        answers.row_labels = getattr(X, "index", None) if is_frame(X) else None
        return answers

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A bound method holds caches that cannot be pickled, so it is bound anew on loading."""
        state = dict(super().__getstate__())
        if diagnoser := state.pop("diagnoser_", None):
            state["unbound"] = diagnoser.method, diagnoser.library
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        unbound = state.pop("unbound", None)
        super().__setstate__(state)
        if unbound:
            self.diagnoser_ = Diagnoser.bind(unbound[0], self.learned_, unbound[1])

    @property
    def _names(self) -> list[str]:
        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    def _table(self, X: Any, reset: bool) -> Any:
        """A frame stays one, so that each column keeps its type."""
        table = X
        if not is_frame(X) or X.empty:
            dtype = object if isinstance(X, list | tuple) else None
            table = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self)
        validate_data(
            self, X if hasattr(X, "columns") else table, reset=reset, skip_check_array=True
        )
        return table

    def _answers(self, X: ArrayLike, explain: bool) -> Iterator[Answer]:
        check_is_fitted(self)
        rows = Rows.read(self._table(X, reset=False), self._names, self.kinds_)
        for row in range(len(rows)):
            query = extract(rows.evidence(row))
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
