"""Names that are probably one name, spelt in several ways."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

_WORDS = re.compile(r"(?:(?<!\w)[+-])?\d+(?:[.,]\d+)?|[^\W\d_]+")
SHORTEST_MISSPELT = 5  # "phase A" is not "phase B", nor "fan" "can"


def alike_spellings(names: Iterable[str]) -> list[list[str]]:
    """Groups that differ in punctuation, accents, word order or one slip; in the order given."""
    names = list(names)
    holders: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for at, name in enumerate(names):
        for key in set(_keys(name)):
            holders[key].append(at)
    groups = [{at} for at in range(len(names))]
    for alike in holders.values():
        if len(alike) > 1:
            group = set().union(*(groups[at] for at in alike))
            for at in group:
                groups[at] = group
    return [
        [names[each] for each in sorted(group)]
        for at, group in enumerate(groups)
        if len(group) > 1 and at == min(group)
    ]


def _keys(name: str) -> Iterator[tuple[str, ...]]:
    """Two words are one slip apart if leaving a letter out of one or both makes them equal."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
    words = _WORDS.findall(plain) or [plain]
    yield ("".join(words),)
    yield tuple(sorted(words))
    yield tuple(words)
    for at, word in enumerate(words):
        # In scripts without letter case one character can be a whole word, such as high or low.
        if len(word) >= SHORTEST_MISSPELT and word.islower():
            for gap in range(1, len(word)):  # the first letter tells "motor" from "rotor"
                yield (*words[:at], word[:gap] + word[gap + 1 :], *words[at + 1 :])
