"""A projection of codes, or of words and their letters, on to the diagnoses."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from casebase.features import Learned
from cbr.features.words import Word
from cbr.similarity.fit_numbers import plain_data
from cbr.similarity.projection import MOST_AXES, Projection, ridge_axes
from cbr.similarity.term_forest import fit_forest
from cbr.similarity.term_index import idf
from cbr.similarity.term_search import TermSearch

MOST_FEATURES = 5000  # the cost of fitting grows with them; the cosine uses all terms
# An axis for each diagnosis is best, while the places of all cases are no more numbers than this.
MOST_NUMBERS, MOST_DIAGNOSES = 4_000_000, 300


class TermVectors:
    """Words as vectors of unit length, with rare features weighing more."""

    def __init__(self, search: TermSearch, state: Learned) -> None:
        self._search, self._idfs = search, state["idfs"]
        self._columns = {name: at for at, name in enumerate(state["features"])}
        self.entries = lru_cache(100_000)(self._entries)

    def __call__(self, cases: Sequence[Sequence[Word]]) -> np.ndarray:
        values = np.zeros((len(cases), len(self._columns)), np.float32)
        for row, words in zip(values, cases, strict=True):
            for columns, weights in map(self.entries, words):
                row[columns] += weights
        values /= np.maximum(np.sqrt(np.einsum("ij,ij->i", values, values)), 1e-12)[:, None]
        return values

    def known_share(self, word: Word) -> float:
        """How much of a word the projection can see."""
        return len(self.entries(word)[0]) / len(self._search.features(word))

    def _entries(self, word: Word) -> tuple[np.ndarray, np.ndarray]:
        """A word's columns, and its values in them."""
        features = self._search.features(word)
        known = [name for name in features if name in self._columns]
        columns = np.array([self._columns[name] for name in known], int)
        return columns, (self._idfs[columns] * [features[name] for name in known]).astype("f4")


def fit_term_views(search: TermSearch, trees: int) -> Learned:
    """On the search's cases. To a projection of words, each diagnosis's name is one more."""
    library = search.library
    cases = [search.words(content) for content in library[search.kind][search.rows]]
    features = {word: search.features(word) for word in {word for its in cases for word in its}}
    counts = Counter(name for its in cases for name in {n for word in its for n in features[word]})
    found, labels = np.unique(library.labels[search.rows], return_inverse=True)
    names = {at: search.name_words(library.diagnoses[label]) for at, label in enumerate(found)}
    names = {at: words for at, words in names.items() if words}
    kept = sorted(counts, key=lambda name: (-counts[name], name))[:MOST_FEATURES]
    state = {"features": kept, "idfs": idf(np.array([counts[name] for name in kept]), len(cases))}
    values = TermVectors(search, state)([*cases, *names.values()])
    most = int(np.clip(MOST_NUMBERS // len(library), MOST_AXES, MOST_DIAGNOSES))
    axes = ridge_axes(values, np.array([*labels, *names]), most)
    state["projection"] = plain_data(Projection.along(axes, values[: len(cases)]))
    return state | fit_forest(values[: len(cases)], labels, trees)
