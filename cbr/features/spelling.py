"""Misspelt, inflected and abbreviated words, read by the words that the stored cases use."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from casebase.glossary import Glossary

LEAST_LIKENESS = 0.799  # one wrong letter in five
SHORTEST, LONGEST = 3, 24
UNRELATED = 0.65  # the Jaro-Winkler similarity of words that only begin with the same letter
ABBREVIATED = 0.6  # the likeness of a word and what may be its abbreviation
# An abbreviation drops the vowels, and perhaps more: gskt, cnvyr.
_ABBREVIATION = re.compile("[a-z][b-df-hj-np-tv-z]{2,}")


class Spelling:
    """`words` are those of the base, commonest first. A slip seldom hits the first letter."""

    def __init__(self, words: Iterable[str], glossary: Glossary) -> None:
        self._glossary = glossary
        self._held = _by_initial(words)
        self.meant = lru_cache(10_000)(self._meant)
        self.alike = lru_cache(10_000)(self._alike)

    def _meant(self, word: str) -> str:
        """The word of the base, or else of the glossary, that an unknown word is a slip for."""
        held = self._held.get(word[0], [])
        if not _is_plain(word) or word in self._glossary or word in held:
            return word
        from rapidfuzz import distance, process

        # The glossary is far from all of English, so a short word is more likely right as it is.
        listed = [each for each in self._glossary.words if each[0] == word[0] and len(word) > 5]
        scorer = distance.OSA.normalized_similarity
        for known in held, listed:
            if close := process.extractOne(word, known, scorer=scorer, score_cutoff=LEAST_LIKENESS):
                return close[0]
        if _ABBREVIATION.fullmatch(word):
            return next((each for each in held if _abbreviates(word, each)), word)
        halves = ((word[:at], word[at:]) for at in range(SHORTEST + 1, len(word) - SHORTEST))
        run_together = (" ".join(two) for two in halves if all(h in self._glossary for h in two))
        return next(run_together, word)

    def _alike(self, word: str) -> dict[str, float]:
        """The base's words that may be this one, from 0 to 1.

        Two words of the glossary never are: it knows that a gear is no gearbox.
        """
        if not _is_plain(word):
            return {}
        from rapidfuzz import distance, process

        held, is_known = self._held.get(word[0], []), word in self._glossary
        close = process.extract(
            word, held, scorer=distance.JaroWinkler.similarity, score_cutoff=UNRELATED, limit=None
        )
        found = {}
        for other, score, _ in close:
            if not (is_known and other in self._glossary):
                short = _abbreviates(other, word) or _abbreviates(word, other)
                found[other] = max(
                    ((score - UNRELATED) / (1 - UNRELATED)) ** 3, ABBREVIATED * short
                )
        return found


def _is_plain(word: str) -> bool:
    """With a digit it is a part number or a code, where a near miss is another thing."""
    return SHORTEST <= len(word) <= LONGEST and not any(map(str.isdigit, word))


def _by_initial(words: Iterable[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for word in words:
        if word.isalpha() or _is_plain(word):
            found[word[0]].append(word)
    return found


def _abbreviates(short: str, word: str) -> bool:
    letters = iter(word)
    return bool(_ABBREVIATION.fullmatch(short)) and all(each in letters for each in short)
