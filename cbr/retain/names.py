"""Reading the name of a fault or a repair, and judging whether two could be one."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

from casebase.glossary import Glossary, folded
from cbr.retain import name_words as known
from cbr.retain.name_words import stem

_WORDS = re.compile(r"(?:(?<!\w)[+-])?\d+(?:[.,]\d+)?|[^\W\d_]+")
_LETTERS = re.compile(r"[^\W\d_]+")
_CLAUSES = re.compile(r"[,;&+/]|\band\b|\bthen\b")
_SHORTHAND = re.compile(r"[/&]|\b[b-df-hj-np-tv-xz]{2,}\b")
_ENDS = {"non drive end": "nde", "drive end": "de"}  # one word each, so that each is one mark
SHORTEST_MISSPELT = 5  # "phase A" is not "phase B", nor "fan" "can"

# How alike, from 0 to 1, the cases of two names must be: when one name only says more than the
# other; when they differ in the state of one part; in words that may be parts; and in every word.
SAYS_MORE, OTHER_STATE, OTHER_WORDS, NOTHING_SHARED = 0.25, 0.5, 0.7, 0.8


@dataclass(frozen=True)
class Name:
    clauses: tuple[tuple[str, ...], ...]  # of stems
    is_repair: bool

    @cached_property
    def said(self) -> tuple[str, ...]:
        return tuple(word for clause in self.clauses for word in clause)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self.said) - known.VAGUE or frozenset(self.said)

    @cached_property
    def key(self) -> tuple[str, ...]:
        """Equal for names that say the same. Water in oil is not oil in water."""
        ordered = self.words & known.PLACES or (self.is_repair and self.clauses[1:])
        said = [word for word in self.said if word in self.words]
        # Nor is "high flow, low pressure" "low flow, high pressure".
        return tuple(said if ordered or len(self.marks - known.ACTIONS) > 1 else sorted(self.words))

    @cached_property
    def marks(self) -> frozenset[str]:
        """Sides, degrees, letters and numbers; and what a repair did."""
        tags = (word for word in self.words if len(word) == 1 or not word.isalpha())
        degrees = (word for word in self.words if word.startswith(("over", "under")))
        deeds = self.words & known.ACTIONS if self.is_repair else ()
        return (self.words & known.MARKS).union(tags, degrees, deeds)

    @cached_property
    def objects(self) -> frozenset[str]:
        """What a repair was done to: to replace a motor bearing is not to replace a motor."""
        found = []
        for clause in self.clauses:
            end = next((at for at, word in enumerate(clause) if word in known.PLACES), None)
            found += [word for word in clause[:end] if word in self.words - self.marks][-1:]
        return frozenset(found)


def likeness_needed(one: Name, other: Name) -> float:
    """Of their cases, for two names to be one. Infinite for opposites and for different parts."""
    ours, theirs = one.words - known.PLACES, other.words - known.PLACES
    if one.key == other.key:
        return 0
    reordered = one.words == other.words and not (one.is_repair and one.marks <= known.ACTIONS)
    if one.marks != other.marks or reordered:
        return inf
    only_ours, only_theirs = ours - theirs, theirs - ours
    if one.is_repair:
        same_thing = one.objects == other.objects
        return SAYS_MORE if same_thing and not (only_ours and only_theirs) else inf
    if any(only_ours & kind and only_theirs & kind for kind in known.KINDS):
        return inf
    if ours.isdisjoint(theirs):
        return NOTHING_SHARED
    if not (only_ours and only_theirs):
        return OTHER_STATE if (only_ours | only_theirs) & known.PARTS else SAYS_MORE
    unknown = (each - known.CONDITIONS - known.MEDIA for each in (only_ours, only_theirs))
    return OTHER_WORDS if all(unknown) else OTHER_STATE


class NameReader:
    """Reads names in each other's light: a rare word may be a slip for a common one.

    `names` come commonest first.
    """

    def __init__(self, names: Sequence[str], glossary: Glossary, repairs: bool = False) -> None:
        self._glossary = known.for_repairs(glossary) if repairs else glossary
        self._repairs = repairs
        typed = dict.fromkeys(word for name in names for word in _LETTERS.findall(_plain(name)))
        self._meant = self._slips(list(typed))

    def read(self, name: str) -> Name:
        text = _LETTERS.sub(lambda word: self._meant.get(word[0], word[0]), _plain(name))
        text = self._glossary.expanded(text)
        for phrase, word in _ENDS.items():
            text = text.replace(phrase, word)
        parts = _CLAUSES.split(text) if self._repairs else [text]
        stems = (map(stem, _WORDS.findall(part)) for part in parts)
        clauses = tuple(tuple(word for word in its if word not in known.FILLERS) for its in stems)
        return Name(clauses if any(clauses) else ((text,),), self._repairs)

    def flaws(self, name: str) -> int:
        """What speaks against keeping a spelling: slips, shorthand, capitals, or naming no part."""
        slips = sum(word in self._meant for word in _LETTERS.findall(_plain(name)))
        short = sum(
            bool(_SHORTHAND.search(typed)) or is_short_for(typed, meaning)
            for typed, meaning, _ in self._glossary.phrases(name)
            if stem(typed) != stem(meaning)
        )
        no_part = self.read(name).words.isdisjoint(known.PARTS)
        return 2 * slips + short + no_part + name.isupper() + bool(re.search(r" -|[_,.]", name))

    def _slips(self, typed: list[str]) -> dict[str, str]:
        """Each misspelt or shortened word's meaning. A word of the trade is never one."""
        listed = {each for phrase in self._glossary.entries for each in _LETTERS.findall(phrase)}
        listed = {word for word in listed if word in self._glossary} | known.LISTED
        stems = set(map(stem, listed))
        sound = {word for word in typed if word in self._glossary or stem(word) in stems}
        by_slip: dict[str, str] = {}
        by_initial: defaultdict[str, list[str]] = defaultdict(list)
        for word in (word for word in typed if word in sound):
            for slip in _with_slips(word):
                by_slip.setdefault(slip, word)
        # A changed letter often makes another word, so only the names' own words may have one.
        by_gap = {slip: word for word in sorted(listed) for slip in _with_slips(word)}
        for word in dict.fromkeys(_LETTERS.findall(self._glossary.expanded(" ".join(typed)))):
            by_initial[word[0]].append(word)
        meant = {}
        for word in (word for word in typed if word not in sound):
            found = _first(by_slip.get(slip) for slip in _with_slips(word))
            if len(word) > SHORTEST_MISSPELT:
                found = found or by_gap.get(word) or _first(s for s in _gaps(word) if s in listed)
            if not found and len(word) > 2 and not re.search("[aeiouy]", word) and word.isascii():
                full = [each for each in by_initial[word[0]] if is_short_for(word, each)]
                found = full[0] if len(full) == 1 else None
            # "inter" may be a slip for "inner" or for "outer".
            if found and (len(found) > SHORTEST_MISSPELT or stem(found) not in known.MARKS):
                meant[word] = found
            else:
                for slip in _with_slips(word):
                    by_slip.setdefault(slip, word)
        return meant


def is_short_for(short: str, word: str) -> bool:
    letters = iter(word)
    return len(short) < len(word) and short[0] == word[0] and all(c in letters for c in short)


def _first(words: Iterable[str | None]) -> str | None:
    return next(filter(None, words), None)


def _plain(name: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", folded(name)))


def _with_slips(word: str) -> list[str]:
    """Two words are one slip apart if leaving a letter out of one or both makes them equal."""
    return [word, *_gaps(word)]


def _gaps(word: str) -> Iterator[str]:
    # In scripts without letter case one character can be a whole word, such as high or low.
    if len(word) >= SHORTEST_MISSPELT and word.islower():
        for gap in range(1, len(word)):  # the first letter tells "motor" from "rotor"
            yield word[:gap] + word[gap + 1 :]
