"""Maintenance shorthand and synonyms: what a technician's words and phrases mean."""

import re
import unicodedata
import zlib
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from casebase.glossary.forms import forms_of

# A hyphen before a digit belongs to a tag, so the PP of PP-101 is no pump.
_LETTER = r"[^\s!-/:-@\[-`{-~、。“”‘–—…]"
_WORD = re.compile(rf"{_LETTER}+(?:-(?=\d){_LETTER}+)*")
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")


class Phrase(NamedTuple):
    """A word or an entry of the glossary, and where it stands in the folded text."""

    typed: str
    meaning: str
    start: int


def folded(text: str) -> str:
    return _APOSTROPHE.sub("", unicodedata.normalize("NFKC", text).casefold())


def phrase_key(phrase: str) -> str:
    """The one spelling of `O-Ring` and `o ring`."""
    return " ".join(re.sub(r"-(?!\d)", " ", folded(phrase)).split())


class Glossary:
    """Gives all the ways to write one thing the same words.

    Parameters
    ----------
    entries
        The meaning of each word or phrase. Plurals need no entry.

    Examples
    --------
    >>> Glossary.shipped().expanded("Mtr tripped O/L")
    'motor trip overload'
    """

    def __init__(self, entries: Mapping[str, str]) -> None:
        self.entries = {phrase_key(phrase): meaning for phrase, meaning in entries.items()}

    @staticmethod
    @cache
    def shipped() -> "Glossary":
        entries: dict[str, str] = {}
        for line in Path(__file__).with_name("shipped.txt").read_text("utf-8").splitlines():
            if line and not line.startswith("#"):
                meaning = line.partition(":")[0].replace("*", "")
                entries |= dict.fromkeys(re.split("[:,] ", line), meaning)
        return Glossary(entries)

    def extended(self, entries: Mapping[str, str]) -> "Glossary":
        """With a plant's entries, which win. A phrase that means itself is left as it is typed."""
        if not entries:
            return self
        own = {phrase_key(phrase): phrase_key(meaning) for phrase, meaning in entries.items()}
        # A meaning may itself be shorthand, of the trade or of the plant.
        first = Glossary(self.entries | own)
        own = {phrase: first.expanded(meaning) for phrase, meaning in own.items()}
        renamed = {phrase: own.get(meaning, meaning) for phrase, meaning in self.entries.items()}
        return Glossary(renamed | own)

    def __contains__(self, phrase: str) -> bool:
        return phrase in self._meanings

    def phrases(self, text: str) -> Iterator[Phrase]:
        """Every word of a text, alone or in the longest entry that it starts."""
        text = folded(text)
        words = list(_WORD.finditer(text))
        at = 0
        while at < len(words):
            start, key = words[at].start(), words[at][0]
            meaning, last = self._meanings.get(key, key), at
            while key in self._openings and at + 1 < len(words):
                at += 1
                key = phrase_key(text[start : words[at].end()])
                if key in self._meanings:
                    meaning, last = self._meanings[key], at
            yield Phrase(text[start : words[last].end()], meaning, start)
            at = last + 1

    def expanded(self, text: str) -> str:
        """In lower case, with shorthand spelt out and one word for all its synonyms."""
        text, pieces, end = folded(text), [], 0
        for typed, meaning, start in self.phrases(text):
            pieces += [text[end:start], meaning]
            end = start + len(typed)
        return "".join([*pieces, text[end:]])

    def variants(self, word: str) -> list[str]:
        """The word or phrase itself, then all that mean the same."""
        key = phrase_key(word)
        same = self._by_meaning.get(self._meanings.get(key, key), [])
        return list(dict.fromkeys([key, self._meanings.get(key, key), *same]))

    def kinds_of(self, word: str) -> list[str]:
        """The phrases whose meaning ends in it: a PHE, or plate heat exchanger, is an exchanger."""
        ending = f" {self.expanded(phrase_key(word))}"
        return [
            phrase
            for meaning, phrases in self._by_meaning.items()
            if meaning.endswith(ending) and not meaning.startswith(("no ", "non ", "not "))
            for phrase in phrases
        ]

    @cached_property
    def words(self) -> list[str]:
        """The entries that are one word, in all their forms."""
        return [phrase for phrase in self._meanings if phrase.isalpha()]

    @cached_property
    def digest(self) -> str:
        """Changes whenever a text may be read differently."""
        return f"{zlib.crc32(repr(self.entries).encode()):08x}"

    @cached_property
    def _meanings(self) -> dict[str, str]:
        """Of every form. One that is listed wins over one that is derived."""
        entries = self.entries.items()
        derived = {form: meaning for phrase, meaning in entries for form in forms_of(phrase)}
        return derived | {phrase.replace("*", ""): meaning for phrase, meaning in entries}

    @cached_property
    def _openings(self) -> set[str]:
        """What a longer phrase starts with, so that most words need one look-up."""
        longer = (phrase for phrase in self._meanings if not phrase.isalnum())
        return {each[: word.end()] for each in longer for word in [*_WORD.finditer(each)][:-1]}

    @cached_property
    def _by_meaning(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for phrase, meaning in self._meanings.items():
            found.setdefault(meaning, []).append(phrase)
        return found
