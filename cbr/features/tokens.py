"""Fault codes and technicians' words as sets of terms."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

GRAM_LENGTHS = (2, 3, 4)


def words_of(text: str) -> list[str]:
    """Folded words, in any script. Marks and inner punctuation stay, so `E-101` is one word."""
    pieces = unicodedata.normalize("NFKC", text).casefold().split()
    return [word for piece in pieces if (word := piece.strip(".,;:!?()[]{}'\"、。"))]


@lru_cache(maxsize=100_000)
def grams_of(word: str) -> tuple[str, ...]:
    """Runs of letters, which survive misspelling, abbreviation and scripts without spaces."""
    padded = f" {word} "
    runs = (padded[at : at + n] for n in GRAM_LENGTHS for at in range(len(padded) - n + 1))
    return tuple(dict.fromkeys(runs))


def terms_of(evidence: str | Sequence[str] | None) -> dict[str, str]:
    """The terms of a text or a list of codes, each with the word or code that it came from."""
    if isinstance(evidence, str):
        return {gram: word for word in words_of(evidence) for gram in grams_of(word)}
    return {code.casefold(): code for code in evidence or ()}
