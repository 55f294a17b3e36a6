"""Reading a misspelt or abbreviated word as the one that the stored cases use."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import get_close_matches

from cbr.features.tokens import grams_of, words_of

LEAST_LIKENESS = 0.8
SHORTEST, LONGEST = 3, 24


class Spelling:
    """The base's own words are the only dictionary."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._counts = Counter(word for text in texts for word in words_of(text))
        self._by_initial: defaultdict[str, list[str]] = defaultdict(list)
        for word in sorted(self._counts, key=lambda word: (-self._counts[word], word)):
            self._by_initial[word[0]].append(word)

    def terms(self, text: str) -> dict[str, str]:
        """Each term with the word that it came from. A word counts as typed and as meant."""
        return {
            gram: word
            for word in words_of(text)
            for gram in (*grams_of(word), *grams_of(self.meant(word)))
        }

    def meant(self, word: str) -> str:
        # With a digit it is a part number or a code, where a near miss is another thing.
        if word in self._counts or not word.isalpha() or not SHORTEST <= len(word) <= LONGEST:
            return word
        known = self._by_initial.get(word[0], [])
        if close := get_close_matches(word, known, 1, LEAST_LIKENESS):
            return close[0]
        # An abbreviation drops the vowels, and perhaps more: brg, gskt, vlv.
        if re.fullmatch("[a-z][b-df-hj-np-tv-z]+", word):
            return next((each for each in known if _holds_in_order(each, word)), word)
        return word


def _holds_in_order(word: str, letters: str) -> bool:
    rest = iter(word)
    return all(letter in rest for letter in letters)
