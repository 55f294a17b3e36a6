"""Reading a misspelt or abbreviated word as the one that the stored cases use."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from cbr.features.tokens import grams_of, words_of

LEAST_LIKENESS = 80  # percent: one wrong letter in five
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
        from rapidfuzz import distance, fuzz, process

        known = self._by_initial.get(word[0], [])
        close = process.extract(
            word, known, scorer=fuzz.ratio, score_cutoff=LEAST_LIKENESS, limit=None
        )
        if close:
            return max((likeness, each) for each, likeness, _ in close)[1]
        # An abbreviation drops the vowels, and perhaps more: brg, gskt, vlv.
        if re.fullmatch("[a-z][b-df-hj-np-tv-z]+", word):
            shared = distance.LCSseq.similarity
            return next((each for each in known if shared(word, each) == len(word)), word)
        return word
