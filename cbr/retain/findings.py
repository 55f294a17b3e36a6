"""What a maintainer should look at in a library. Cases are given by their numbers."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from casebase.model import repairs_from_json, spelling_key
from cbr.library import Library
from cbr.retain.graph import FEW, NeighbourGraph
from cbr.retain.spellings import alike_spellings
from cbr.retain.suspects import CONFUSED_FROM, Verdicts
from cbr.retrieve.reduction.neighbours import NOBODY


@dataclass(frozen=True)
class Cases:
    diagnosis: str
    ids: list[int]


@dataclass(frozen=True)
class Conflict:
    ids: list[int]
    diagnoses: list[str]  # one for each case
    identical: bool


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
    field: str  # diagnosis or repair
    counts: dict[str, int]  # commonest first


def duplicates(graph: NeighbourGraph) -> list[Cases]:
    """Identical evidence with the same diagnosis."""
    library = graph.library
    groups = _repeated(graph.twins * len(library.diagnoses) + library.labels, library.active)
    return [Cases(library["diagnosis"][rows[0]], library["id"][rows].tolist()) for rows in groups]


def conflicts(graph: NeighbourGraph) -> list[Conflict]:
    """Identical cases that disagree; then each other's nearest, if closer than most that agree."""
    library, labels, twins = graph.library, graph.library.labels, graph.twins
    groups = [rows for rows in _repeated(twins, library.active) if np.ptp(labels[rows])]
    lists = graph.nearest(1, library.active)
    nearest, distances, rows = lists.rows[:, 0], lists.distances[:, 0], np.arange(len(labels))
    distinct = library.active & (nearest != NOBODY) & (twins[nearest] != twins)
    agree = labels[nearest] == labels
    if (distinct & agree).any():
        close = distances <= np.median(distances[distinct & agree])
        pairs = rows[distinct & ~agree & close & (nearest[nearest] == rows)]
        ordered = (sorted([row, nearest[row]]) for row in pairs[np.argsort(distances[pairs])])
        groups += map(np.array, dict.fromkeys(map(tuple, ordered)))
    return [
        Conflict(
            library["id"][at].tolist(), library["diagnosis"][at].tolist(), not np.ptp(twins[at])
        )
        for at in groups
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
    """Sound cases that no other solves: the nearest has another diagnosis, or there is none."""
    library, sound = graph.library, graph.library.active & ~verdicts.suspect
    alone = graph.nearest(1, sound).winners(library.labels, 1) != library.labels
    return _by_diagnosis(library, sound & alone)


def spellings(library: Library) -> list[Spellings]:
    return [
        Spellings(field, {name: counts[name] for name in group})
        for field, counts in zip(("diagnosis", "repair"), names_in(library), strict=True)
        for group in alike_spellings(name for name, _ in counts.most_common())
    ]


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


def _repeated(keys: np.ndarray, among: np.ndarray) -> list[np.ndarray]:
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for row in np.flatnonzero(among).tolist():
        groups[keys[row]].append(row)
    return sorted((np.array(rows) for rows in groups.values() if rows[1:]), key=len, reverse=True)


def _by_diagnosis(library: Library, mask: np.ndarray) -> list[Cases]:
    return [
        Cases(library.diagnoses[label], library["id"][mask & (library.labels == label)].tolist())
        for label in np.unique(library.labels[mask])
    ]
