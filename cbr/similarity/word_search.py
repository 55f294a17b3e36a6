"""The plain likeness of texts: by what their words mean, and however they are spelt."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import Any

import numpy as np

from casebase.features import Learned
from casebase.glossary import Glossary
from cbr.features.spelling import Spelling
from cbr.features.tokens import grams_of
from cbr.features.words import PARTICLES, Word, meanings
from cbr.library import Library
from cbr.similarity.term_index import TermIndex
from cbr.similarity.term_search import Asked, TermSearch

# How much of the way to a perfect likeness the words of a case's diagnosis and repairs can add.
SOLUTION_SHARE = 0.3
MEANING = 2.0  # what a word's meaning weighs in a projection, beside 1 for each run of its letters
IN_GLOSSARY = 0.2  # the least share of a base's words, if it is in the glossary's language
SLIP = 0.9  # the likeness of a misspelt word and the one that it is taken for


class WordSearch(TermSearch):
    """A stored case is also described by its solution. A query has none, so nothing leaks."""

    known_from = 0.2

    @cached_property
    def glossary(self) -> Glossary:
        return self.library.glossary or Glossary.shipped()

    def saved(self) -> Learned:
        return super().saved() | {"solutions": self._solutions.saved()}

    def words(self, content: Any) -> list[Word]:
        return meanings(content if isinstance(content, str) else " ".join(content), self.glossary)

    def name_words(self, diagnosis: str) -> list[Word]:
        return self.words(diagnosis)

    def features(self, word: Word) -> Mapping[str, float]:
        """Of unit length, so that a long word counts no more than a short one."""
        typed = word.typed if word.term.isalpha() else word.term
        found = {run: 1.0 for each in typed.split() for run in grams_of(each)}
        if word.term in self.glossary or not word.term.isalpha():
            found[f"={word.term}"] = MEANING
        length = sum(value**2 for value in found.values()) ** 0.5
        return {name: value / length for name, value in found.items()}

    def asked(self, content: Any, machine_type: str | None = None) -> Asked:
        words, spelling = self.words(content), self._spelling
        alike: dict[str, dict[str, float]] = {}
        for typed, term in words:
            meant = [] if spelling.meant(term) == term else self.words(spelling.meant(term))
            its, slips = alike.setdefault(term, {}), {word.term: SLIP for word in meant}
            # A stored slip is of the word as it is typed: `driping` is nothing like `leak`.
            for others in spelling.alike(typed), spelling.alike(term), slips:
                its |= {other: max(value, its.get(other, 0)) for other, value in others.items()}
            its[term] = 1
        return Asked(content, words, alike, machine_type)

    def cosines(self, asked: Asked) -> np.ndarray:
        own, solved = super().cosines(asked), self._solutions.cosines(asked.alike)
        cosines: np.ndarray = own + (1 - own) * SOLUTION_SHARE * solved
        return cosines

    def related(self, cosines: np.ndarray) -> np.ndarray:
        """The projection also goes by letters, and by words that had the same diagnosis."""
        return np.ones(len(cosines), bool)

    def familiar(self, asked: Asked, cosine: float) -> float:
        """Plain words about a fault share few with any one case, but most are of the trade."""
        known = [
            term in self.glossary
            or term in self._solutions.held
            or max(value * (other in self.index.held) for other, value in others.items())
            for term, others in asked.alike.items()
            if term not in PARTICLES or asked.alike.keys() <= PARTICLES
        ]
        return float(np.sqrt(cosine * np.mean(known or [0])))

    def shares_by_chance(self, asked: Asked, cosine: float) -> bool:
        """A dairy's orders say "milk" too. One word among strangers must be of the trade."""

        def is_held(term: str) -> bool:
            alike = (other for other, value in asked.alike[term].items() if value >= SLIP)
            return any(each in self.index.held or each in self._solutions.held for each in alike)

        words = asked.alike.keys() - PARTICLES
        shared = list(filter(is_held, words))
        alone = len(shared) == 1 < len(words) and shared[0].isalpha() and cosine < 0.5
        return alone and shared[0] not in self.glossary and self._glossary_applies

    @cached_property
    def _glossary_applies(self) -> bool:
        """It does not to a base in another language."""
        terms = list(islice(self.index.held, 1000))
        return sum(term in self.glossary for term in terms) > IN_GLOSSARY * len(terms)

    def twins(self, asked: Asked, cosines: np.ndarray) -> np.ndarray:
        """Synonyms are not the very same evidence."""
        twins, words = super().twins(asked, cosines), set(asked.words)
        same = cache(lambda content: set(self.words(content)) == words)
        twins[twins] = [same(each) for each in self.library[self.kind][self.rows[twins]]]
        return twins

    def stored_words(self, row: int) -> list[Word]:
        own = super().stored_words(row)
        return own + self.words(solution_of(self.library, row)) if own else []

    @cached_property
    def _spelling(self) -> Spelling:
        return Spelling(self.index.held | self._solutions.held, self.glossary)

    @cached_property
    def _solutions(self) -> TermIndex:
        return self._indexed("solutions", self._solution_terms)

    def _solution_terms(self, rows: np.ndarray) -> Sequence[Collection[str]]:
        terms = cache(lambda text: dict.fromkeys(word.term for word in self.words(text)))
        return [terms(solution_of(self.library, row)) for row in rows.tolist()]


def solution_of(library: Library, row: int) -> str:
    """A case's diagnoses and repairs."""
    findings = library.findings(row)
    repairs = (repair.action for each in findings for repair in each.repairs)
    return ", ".join(filter(None, [*(each.diagnosis for each in findings), *repairs]))
