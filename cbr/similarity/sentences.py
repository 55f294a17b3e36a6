"""The likeness of texts to a sentence model, which knows more words than the glossary."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from casebase.features import Learned
from casebase.glossary import Glossary
from cbr.library import Library
from cbr.similarity.cache import placed_cases
from cbr.similarity.word_search import solution_of

BATCH = 2000
MOST_CHARACTERS = 500  # of a text, and of a solution: the model was trained on short sentences
UNRELATED = 0.25  # the model's cosine between sentences on different things


class Sentences:
    """A stored case is its text and its solution. `library.embed` gives vectors of 8 bits."""

    def __init__(
        self, library: Library, kind: str, rows: np.ndarray, saved: Learned | None
    ) -> None:
        assert library.embed
        self._library, self._kind, self._embed = library, kind, library.embed
        self._glossary = library.glossary or Glossary.shipped()
        self.placed = placed_cases(library, rows, saved, self._place, BATCH)
        vectors = self.placed["views"][0]
        self._lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32))
        self.likeness = lru_cache(4)(self._likeness)

    def _likeness(self, text: str) -> np.ndarray:
        """To each case: 0 for an unrelated one, 1 for the same sentence."""
        asked = self._embed([self._spelt_out(text)])[0].astype(np.float32)
        products = np.einsum("ij,j->i", self.placed["views"][0], asked)
        cosines = products / np.maximum(self._lengths * np.linalg.norm(asked), 1e-12)
        likeness: np.ndarray = ((cosines - UNRELATED) / (1 - UNRELATED)).clip(0, 1)
        return likeness.astype(float)

    def _place(self, rows: np.ndarray) -> list[np.ndarray]:
        library = self._library
        parts = ((library[self._kind][row], solution_of(library, row)) for row in rows.tolist())
        return [self._embed([self._spelt_out(*each) for each in parts])]

    def _spelt_out(self, *texts: str | Sequence[str]) -> str:
        return ". ".join(self._glossary.expanded(str(t)[:MOST_CHARACTERS]) for t in texts if t)
