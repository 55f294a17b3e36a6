"""What a maintainer should look at in a library. Cases are given by their numbers."""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from typing import get_args

import numpy as np

from casebase.glossary import Glossary
from casebase.model import RECORDING, SERIES, NameField, repairs_from_json, spelling_key
from cbr.folds import machine_numbers, numbered
from cbr.library import Library
from cbr.retain.contradictions import repeated
from cbr.retain.graph import FEW, NeighbourGraph
from cbr.retain.spellings import alike_spellings
from cbr.retain.suspects import CONFUSED_FROM, Verdicts
from cbr.retain.usage import uses_in


@dataclass(frozen=True)
class Cases:
    diagnosis: str
    ids: list[int]


@dataclass(frozen=True)
class Conflict:
    ids: list[int]
    diagnoses: list[str]  # one for each case
    identical: bool
    odd: list[int]  # those that disagree with the rest of the base, if that shows
    only_spelling: bool = False  # the diagnoses are probably spellings of one


@dataclass(frozen=True)
class Suspect:
    id: int
    diagnosis: str
    suggested: str
    support: float  # the share of similar cases' votes for the suggestion
    of_several: bool = False  # one of the two names is several faults


@dataclass(frozen=True)
class Confusion:
    diagnoses: tuple[str, str]
    rate: float
    of_several: bool = False  # one of them is several faults, so they cannot be merged


@dataclass(frozen=True)
class Spellings:
    field: NameField
    counts: dict[str, int]  # the cases of each
    into: str  # the name to keep


def duplicates(graph: NeighbourGraph) -> list[Cases]:
    """Identical evidence with the same diagnosis, on one machine and one day.

    Words and readings recur when a fault does. A signal never does, so it is a copy anywhere.
    """
    library = graph.library
    signal = library.has(RECORDING) | library.has(SERIES)
    days = (date and date[:10] for date in library["date"])
    occasions = np.where(signal, -1, numbered(zip(machine_numbers(library), days, strict=True)))
    keys = numbered(zip(graph.twins, library.labels, occasions, strict=True))
    groups = repeated(keys, library.active)
    return [Cases(library["diagnosis"][rows[0]], library["id"][rows].tolist()) for rows in groups]


def conflicts(graph: NeighbourGraph, verdicts: Verdicts) -> list[Conflict]:
    library = graph.library
    return [
        Conflict(
            library["id"][each.rows].tolist(),
            library["diagnosis"][each.rows].tolist(),
            not np.ptp(graph.twins[each.rows]),
            library["id"][each.odd].tolist(),
        )
        for each in verdicts.contradictions
    ]


def mislabelled(library: Library, verdicts: Verdicts) -> list[Suspect]:
    """The surest first. Cases retired as redundant are included: they still inform the base."""
    rows = np.flatnonzero(verdicts.suspect)
    return [
        Suspect(
            int(library["id"][row]),
            library["diagnosis"][row],
            library.diagnoses[verdicts.suggested[row]],
            round(float(verdicts.support[row]), 3),
            _of_several(library, library.labels[row], verdicts.suggested[row]),
        )
        for row in rows[np.argsort(-verdicts.support[rows], kind="stable")]
    ]


def too_few(library: Library) -> list[Cases]:
    """By single fault: a rare combination of common faults is no gap."""
    counts = _fault_counts(library)
    return [
        Cases(fault, library["id"][library.with_fault(fault)].tolist())
        for fault in sorted(counts)
        if counts[fault] < FEW
    ]


def confusable(library: Library, verdicts: Verdicts) -> list[Confusion]:
    names, rates = library.diagnoses, verdicts.confusion
    pairs = [
        Confusion((names[a], names[b]), round(float(rates[a, b]), 3), _of_several(library, a, b))
        for a, b in np.argwhere(np.triu(rates) >= CONFUSED_FROM)
    ]
    return sorted(pairs, key=lambda pair: -pair.rate)


def pivotal(graph: NeighbourGraph, verdicts: Verdicts) -> list[Cases]:
    """Sound cases that no other solves: the nearest has another diagnosis, or there is none.

    A case in a contradiction is one to check, not one to keep.
    """
    library, sound = graph.library, graph.library.active & ~verdicts.suspect
    contradicted = np.zeros(len(library), bool)
    for each in verdicts.contradictions:
        sound[each.odd], contradicted[each.rows] = False, True
    alone = graph.nearest(1, sound).winners(library.labels, 1) != library.labels
    return _by_diagnosis(library, sound & alone & ~contradicted)


def spellings(library: Library, glossary: Glossary, settled: Set[str]) -> list[Spellings]:
    """A `settled` name is kept before any other, as is a word for healthy."""
    healthy = set(library["diagnosis"][library["healthy"]].tolist())
    found = []
    # A textbook's name is no spelling of the plant's own.
    real = names_in(library.take(~library["simulated"]))
    for field, counts, its in zip(get_args(NameField), names_in(library), real, strict=True):
        own = set(map(spelling_key, its))
        repairs = field == "repair"
        # Whatever its cases say, "normal wear" is not "normal".
        uses = uses_in(library.take(~library["healthy"]), repairs)
        names = (name for name, _ in counts.most_common() if spelling_key(name) in own or not own)
        for group in alike_spellings(names, glossary, uses, repairs, settled | healthy):
            found.append(Spellings(field, {name: counts[name] for name in group}, group[0]))
    return found


def names_in(library: Library) -> tuple[Counter[str], Counter[str]]:
    """How often each single diagnosis and each repair occurs."""
    texts = Counter(library["repairs"].tolist())
    attempts = [(repairs_from_json(text), times) for text, times in texts.items()]
    attempts += [
        (each.repairs, 1) for row in library.compound for each in library.findings(row)[1:]
    ]
    repairs: Counter[str] = Counter()
    names: dict[str, str] = {}
    for its, times in attempts:
        for attempt in its:
            repairs[names.setdefault(spelling_key(attempt.action), attempt.action)] += times
    return _fault_counts(library), repairs


def _of_several(library: Library, *labels: int) -> bool:
    return any(library.faults[label][1:] for label in labels)


def _fault_counts(library: Library) -> Counter[str]:
    labels = library.labels[library.solved].tolist()
    return Counter(fault for label in labels for fault in library.faults[label])


def _by_diagnosis(library: Library, mask: np.ndarray) -> list[Cases]:
    return [
        Cases(library.diagnoses[label], library["id"][mask & (library.labels == label)].tolist())
        for label in np.unique(library.labels[mask])
    ]
