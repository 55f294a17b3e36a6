"""A technician's text as words with their meanings."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from casebase.glossary import Glossary

# The symptom comes first. What follows so many characters is a pasted log, and would slow queries.
MOST_CHARACTERS, LONGEST_WORD = 5000, 40
# These say nothing of a fault.
FILLERS = frozenset(
    re.findall(
        r"\w+",
        """a an the this that these those it its there i we you he she they my our your his her
        their is are was were be been being am has have had do does did of from to in into at on
        for with by as and or but so if when while which what very really just also please pls
        seems keeps getting machine equipment unit problem issue""",
    )
)
# These tell faults apart, but do not show that a text is about one.
PARTICLES = frozenset({"all", "around", "back", "down", "no", "not", "off", "out", "over", "up"})
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+")  # Thai, Lao, Japanese, Chinese
_TAG = re.compile(r"(?<=[a-z])-(?=\d)")


class Word(NamedTuple):
    """A word, phrase or code as it was typed, and one of the terms that it is compared by."""

    typed: str
    term: str


def meanings(text: str, glossary: Glossary) -> list[Word]:
    """Shorthand is spelt out, and `E-101` and `e 101` are `e101`. Fillers count only alone."""
    text = _UNSPACED.sub(_spaced, text[:MOST_CHARACTERS])
    words = list(dict.fromkeys(_words(text, glossary)))
    return [word for word in words if word.term not in FILLERS] or words


def _words(text: str, glossary: Glossary) -> Iterator[Word]:
    phrases = list(glossary.phrases(text))
    joined = False
    for phrase, following in zip(phrases, [*phrases[1:], None], strict=False):
        typed, is_part, joined = phrase.typed[:LONGEST_WORD], joined, False
        if following and following.start == phrase.start + len(typed) + 1:
            number = following.typed
            if number.isdigit() and len(number) > 1 and _is_prefix(typed):
                yield Word(f"{typed} {number}", typed + number)
                joined = len(typed) == 1  # a longer prefix may be a word: oil 46
        if not (joined or is_part):
            for term in phrase.meaning.split():
                yield Word(typed, _TAG.sub("", term[:LONGEST_WORD]))


def _is_prefix(word: str) -> bool:
    return len(word) <= 3 and word.isalpha() and (len(word) == 1 or word not in FILLERS)


def _spaced(run: re.Match[str]) -> str:
    """Where a script marks no words, each sign and each pair of signs stands for one."""
    return f" {' '.join([*run[0], *map(''.join, pairwise(run[0]))])} "
