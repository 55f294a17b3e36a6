"""What the cases of each name say: names that are used alike may be one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import numpy as np

from casebase.glossary import Glossary
from casebase.model import CODES, TEXT, spelling_key
from cbr.library import Library
from cbr.retain.name_words import FILLERS, PLACES, stem

CASES_READ = 100  # of each name, the latest
LETTERS_READ = 500  # of each text

# Of one case: its symptom, and the other half of its solution.
Use = tuple[str, str]


def uses_in(library: Library, repairs: bool) -> dict[str, list[Use]]:
    """By the `spelling_key` of each diagnosis, or of each repair."""
    found: defaultdict[str, list[Use]] = defaultdict(list)
    kinds = [kind for kind in (TEXT, CODES) if kind in library.columns]
    for row in range(len(library))[::-1]:
        said = (library[kind][row] or "" for kind in kinds)
        symptom = " ".join(each if isinstance(each, str) else " ".join(each) for each in said)
        for finding in library.findings(row):
            actions = [attempt.action for attempt in finding.repairs]
            other = finding.diagnosis if repairs else " ".join(actions)
            for name in actions if repairs else [finding.diagnosis]:
                if len(its := found[spelling_key(name)]) < CASES_READ:
                    its.append((symptom[:LETTERS_READ], other[:LETTERS_READ]))
    return found


def overlaps(uses: Sequence[Sequence[Use]], glossary: Glossary) -> np.ndarray:
    """For each half of a use, the dot products of the names' summed word vectors.

    Those of joined names are the sums of their parts'.
    """

    @cache
    def words(text: str) -> frozenset[str]:
        return frozenset(map(stem, re.findall(r"\w+", glossary.expanded(text)))) - FILLERS - PLACES

    return np.array([_products([[words(use[at]) for use in its] for its in uses]) for at in (0, 1)])


def _products(names: list[list[frozenset[str]]]) -> np.ndarray:
    from scipy.sparse import csr_array

    cases = [case for its in names for case in its if case]
    counts = Counter(word for case in cases for word in case)
    # Squared, since a few words in every order ("please check", "replace") must count for little.
    weights = {word: np.log(1 + len(cases) / count) ** 2 for word, count in counts.items()}
    # A word that one case has is that case's own, and would only make a rare name unlike any.
    columns = {word: at for at, word in enumerate(w for w, count in counts.items() if count > 1)}
    cells = [
        (row, columns[word], value)
        for row, its in enumerate(names)
        for word, value in _summed((case & columns.keys() for case in its), weights).items()
    ]
    rows, places, values = zip(*cells, strict=True) if cells else ((), (), ())
    vectors = csr_array((values, (rows, places)), (len(names), len(columns) + 1), float)
    return np.asarray((vectors @ vectors.T).toarray())


def _summed(cases: Iterable[Iterable[str]], weights: Mapping[str, float]) -> dict[str, float]:
    total: defaultdict[str, float] = defaultdict(float)
    for case in cases:
        length = sum(weights[word] for word in case)
        for word in case:
            total[word] += (weights[word] / length) ** 0.5
    return total
