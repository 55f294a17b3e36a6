"""One method's held-out replies, summed up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from types import MappingProxyType

import numpy as np

from cbr.evaluate import metrics
from cbr.evaluate.replies import Reply


@dataclass(frozen=True)
class FaultScores:
    """One fault, alone or beside others."""

    diagnosis: str
    present: int
    precision: float | None  # of the answers that name it, the share in which it was present
    recall: float | None


@dataclass(frozen=True)
class MethodScores:
    """Over the `n` queries whose faults were all among their training cases. Shares are 0 to 1.

    None stands for what does not apply: a baseline has no status, and a forest no neighbours.
    """

    n: int
    accuracy: float  # exactly the faults that were present, whatever the status
    accuracy_interval: tuple[float, float]
    macro_f1: float
    k: int
    top_k: float
    mrr: float
    precision_at_k: float | None
    mean_confidence: float
    calibration_error: float
    calibration: list[metrics.ConfidenceBin]
    match_rate: float | None
    match_accuracy: float | None
    match_accuracy_interval: tuple[float, float] | None
    unknown_rate: float | None
    # The other queries: their diagnosis was new to the base, so `unknown` is the right status.
    unseen: int
    unseen_unknown_rate: float | None
    unseen_match_rate: float | None
    diagnoses: list[str]
    confusion: list[list[int]]  # a row per true diagnosis, a column per answered one
    faults: list[FaultScores]


def are_right(replies: Sequence[Reply], truths: Sequence[str]) -> np.ndarray:
    return np.array([r.ranked[:1] == [t] for r, t in zip(replies, truths, strict=True)], bool)


def score(
    replies: Sequence[Reply],
    truths: Sequence[str],
    seen: np.ndarray,
    groups: np.ndarray,
    k: int,
    faults: Mapping[str, tuple[str, ...]] = MappingProxyType({}),
) -> MethodScores:
    """`seen` masks the queries that could be answered rightly; at least one must be.

    `faults` gives the single faults of those truths that have several.
    """
    statuses = np.array([reply.status for reply in replies], object)
    has_status = bool(statuses.any())
    unseen, statuses, groups = statuses[~seen], statuses[seen], groups[seen]
    replies, truths = list(compress(replies, seen)), list(compress(truths, seen))
    pairs = list(zip(replies, truths, strict=True))
    diagnoses = sorted({*truths, *(name for reply in replies for name in reply.ranked[:1])})
    labels = {name: label for label, name in enumerate(diagnoses)}
    truth = np.array([labels[name] for name in truths])
    predicted = np.array([labels[r.ranked[0]] if r.ranked else metrics.NO_ANSWER for r in replies])
    right, sure = truth == predicted, statuses == "match"
    ranks = np.array([r.ranked.index(t) + 1 if t in r.ranked else np.inf for r, t in pairs])
    confidences = np.array([reply.confidence for reply in replies])
    bins = metrics.reliability(confidences, right)
    precisions = [
        sum(each.diagnosis == name for each in reply.neighbours[:k]) / k
        for reply, name in pairs
        if reply.neighbours is not None
    ]
    return MethodScores(
        n=len(pairs),
        accuracy=float(right.mean()),
        accuracy_interval=metrics.share_interval(right, groups),
        macro_f1=metrics.macro_f1(truth, predicted),
        k=k,
        top_k=float(np.mean(ranks <= k)),
        mrr=float(np.mean(1 / ranks)),
        precision_at_k=_mean(np.array(precisions)),
        mean_confidence=float(confidences.mean()),
        calibration_error=metrics.calibration_error(bins),
        calibration=bins,
        match_rate=_mean(sure) if has_status else None,
        match_accuracy=_mean(right[sure]),
        match_accuracy_interval=(
            metrics.share_interval(right[sure], groups[sure]) if sure.any() else None
        ),
        unknown_rate=_mean(statuses == "unknown") if has_status else None,
        unseen=len(unseen),
        unseen_unknown_rate=_mean(unseen == "unknown") if has_status else None,
        unseen_match_rate=_mean(unseen == "match") if has_status else None,
        diagnoses=diagnoses,
        confusion=metrics.confusion(truth, predicted, len(diagnoses)).tolist(),
        faults=_by_fault([r.found for r in replies], [set(faults.get(t, [t])) for t in truths]),
    )


def _by_fault(found: list[set[str]], present: list[set[str]]) -> list[FaultScores]:
    both = map(set.intersection, found, present)
    named, there, hits = (Counter(chain.from_iterable(each)) for each in (found, present, both))
    return [
        FaultScores(
            name, there[name], *(hits[name] / n if n else None for n in (named[name], there[name]))
        )
        for name in sorted(named | there)
    ]


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
