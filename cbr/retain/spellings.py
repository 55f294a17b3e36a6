"""Names that are probably one name, spelt in several ways."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from casebase.glossary import Glossary
from casebase.model import spelling_key
from cbr.retain.names import SAYS_MORE, Name, NameReader, likeness_needed
from cbr.retain.usage import Use, overlaps

COMPARED = 500  # the commonest names are compared by their cases, and the rest by their words alone


def alike_spellings(
    names: Iterable[str],
    glossary: Glossary | None = None,
    uses: Mapping[str, Sequence[Use]] | None = None,
    repairs: bool = False,
    settled: Container[str] = (),
) -> list[list[str]]:
    """Groups of `names`, which come commonest first. Each group starts with the one to keep.

    Names that say the same, but for shorthand, slips and word order, are one. Others are if no word
    speaks against it and their `uses` are alike. A `settled` name is kept before any other.
    """
    names, glossary = list(names), glossary or Glossary.shipped()
    reader = NameReader(names, glossary, repairs)
    same: dict[object, tuple[Name, list[str]]] = {}
    keys: dict[str, object] = {}
    for name in names:
        read = reader.read(name)
        # "mis-alignment" and "gear box" may be one word or two.
        key = keys.setdefault("".join(read.said), read.key)
        same.setdefault(key, (read, []))[1].append(name)
    reads, groups = [read for read, _ in same.values()], [its for _, its in same.values()]
    if uses and groups:
        used = [
            [u for n in its for u in uses.get(spelling_key(n), ())] for its in groups[:COMPARED]
        ]
        for kept, other in _joins(reads[:COMPARED], overlaps(used, glossary)):
            groups[kept], groups[other] = groups[kept] + groups[other], []
    place = {name: at for at, name in enumerate(names)}

    def in_order(group: list[str]) -> list[str]:
        best = min(group, key=lambda name: (name not in settled, reader.flaws(name), place[name]))
        return sorted(group, key=lambda name: (name != best, place[name]))

    return [in_order(group) for group in groups if group[1:]]


def _joins(names: Sequence[Name], products: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pairs of groups to join, the surest first. Every two names of a group must bear each other.

    So a vague name joins one of two different faults, and never links them.
    """
    needed = np.full((len(names),) * 2, np.inf)
    for one, other in combinations(range(len(names)), 2):
        needed[one, other] = needed[other, one] = likeness_needed(names[one], names[other])
    while True:
        lengths = np.sqrt(np.einsum("hii->hi", products))
        both = lengths[:, :, None] * lengths[:, None, :]
        cosines = np.divide(products, both, out=np.full_like(products, np.nan), where=both > 0)
        # One repair serves many faults, so without symptoms the names must nearly agree.
        alike = np.where((both[0] > 0) | (needed <= SAYS_MORE), np.fmin(*cosines), 0)
        margins = np.nan_to_num(alike) - needed
        kept, other = sorted(map(int, np.unravel_index(margins.argmax(), margins.shape)))
        if margins[kept, other] < 0:
            return
        yield kept, other
        products[:, kept] += products[:, other]
        products[:, :, kept] += products[:, :, other]
        needed[kept] = needed[:, kept] = np.maximum(needed[kept], needed[other])
        needed[other] = needed[:, other] = np.inf
