"""The plain likeness of a query's codes or words to those of each case, and the reasons for it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from casebase.features import Learned
from cbr.answer import Reason
from cbr.features.code_spelling import CodeSpelling
from cbr.features.words import Word
from cbr.folds import machine_numbers
from cbr.library import Library
from cbr.similarity.cache import stamps
from cbr.similarity.term_index import Alike, TermIndex

# As a best cosine: under the first only stray terms are shared, and over the second real ones.
STRAY, REAL = 0.15, 0.3
MOST_HELD_OUT = 150
LEAST_SHOWN = 0.4  # words that are less alike are no reason to show


@dataclass(frozen=True)
class Asked:
    """A query's content as the base reads it."""

    content: Any
    words: list[Word]
    alike: Alike
    machine_type: str | None = None


class TermSearch:
    """Of codes, among some rows. `saved` is an earlier search's, and spares reading cases again."""

    known_from = REAL  # a query that is so `familiar` is never unknown

    def __init__(
        self, library: Library, kind: str, noun: str, rows: np.ndarray, saved: Learned | None = None
    ) -> None:
        self.library, self.kind, self.rows, self._earlier = library, kind, rows, saved
        self._noun, self._stamps = noun, stamps(library, rows)
        self.index = self._indexed("terms", self._terms)

    def saved(self) -> Learned:
        return {"stamps": self._stamps, "terms": self.index.saved()}

    def words(self, content: Any) -> list[Word]:
        """Of a stored case."""
        return list({code.casefold(): Word(code, code.casefold()) for code in content}.values())

    def stored_words(self, row: int) -> list[Word]:
        """All that a case can be found by."""
        return self.words(self.library[self.kind][row] or "")

    def name_words(self, diagnosis: str) -> list[Word]:
        """Those that a query may name a diagnosis by."""
        return []

    def features(self, word: Word) -> Mapping[str, float]:
        """What a projection sees of it."""
        return {word.term: 1}

    def asked(self, content: Any, machine_type: str | None = None) -> Asked:
        words = list({word.term: word for word in self._codes.read(content)}.values())
        alike = {word.term: {word.term: 1} for word in words}
        return Asked(content, words, alike, machine_type)

    def cosines(self, asked: Asked) -> np.ndarray:
        return self.index.cosines(asked.alike)

    def held_out(self) -> dict[int, np.ndarray]:
        """For some cases, by position: the cosines with those of other machines, else NaN."""
        machines, found = machine_numbers(self.library)[self.rows], {}
        for at in range(0, len(self.rows), -(-len(self.rows) // MOST_HELD_OUT)):
            found[at] = self.cosines(self.asked(self.library[self.kind][self.rows[at]]))
            same = (machines == machines[at]) & (machines >= 0)
            found[at][at if same.all() or not same.any() else same] = np.nan
        return found

    def related(self, cosines: np.ndarray) -> np.ndarray:
        """A case that shares no code with the query is no evidence, wherever it is projected."""
        return cosines > 0

    def familiar(self, asked: Asked, cosine: float) -> float:
        """From 0 to 1, given its best cosine."""
        return cosine

    def shares_by_chance(self, asked: Asked, cosine: float) -> bool:
        """Whether a query is about something else, though it has a term in common with cases."""
        return False

    def twins(self, asked: Asked, cosines: np.ndarray) -> np.ndarray:
        return cosines > 1 - 1e-9

    def pairs(self, asked: Asked, row: int) -> Iterator[tuple[Word, Word, float]]:
        """Each word of the query that a case has too, with the case's word and their likeness."""
        stored = self.stored_words(row)
        for word in asked.words:
            alike = asked.alike[word.term]
            best = max(stored, key=lambda its: alike.get(its.term, 0), default=word)
            if stored and (likeness := alike.get(best.term, 0)):
                yield word, best, likeness

    def parts(self, asked: Asked, row: int) -> dict[Word, float]:
        """What each word of the query adds to its cosine with a case, but for a common factor."""
        weight = self.index.weight
        return {
            ours: weight(ours.term) * weight(theirs.term) * likeness
            for ours, theirs, likeness in self.pairs(asked, row)
        }

    def reasons(self, asked: Asked, row: int, shares: Mapping[Word, float]) -> list[Reason]:
        """The shares, gathered under whole words as the query and the case have them."""
        gathered: dict[str, tuple[dict[str, None], list[float]]] = {}
        for ours, theirs, likeness in self.pairs(asked, row):
            if likeness >= LEAST_SHOWN and ours in shares:
                words, parts = gathered.setdefault(ours.typed, ({}, []))
                words[theirs.typed] = None
                parts.append(shares[ours])
        return [
            Reason(f"{self._noun} {ours}", ours, " ".join(theirs), None, sum(parts))
            for ours, (theirs, parts) in gathered.items()
        ]

    @cached_property
    def _codes(self) -> CodeSpelling:
        return CodeSpelling(self.index.held)

    def _terms(self, rows: np.ndarray) -> Sequence[Collection[str]]:
        terms = cache(lambda content: dict.fromkeys(word.term for word in self.words(content)))
        return [terms(content) for content in self.library[self.kind][rows]]

    def _indexed(
        self, name: str, read: Callable[[np.ndarray], Sequence[Collection[str]]]
    ) -> TermIndex:
        if not self._earlier:
            return TermIndex.of(read(self.rows))
        return TermIndex.load(self._earlier[name]).updated(
            self._earlier["stamps"], self._stamps, lambda new: read(self.rows[new])
        )
