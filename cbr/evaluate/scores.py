"""One method's held-out replies, summed up."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from cbr.evaluate import metrics
from cbr.evaluate.replies import Reply


@dataclass(frozen=True)
class MethodScores:
    """Over the `n` queries whose diagnosis was among their training cases. Shares are 0 to 1.

    None stands for what does not apply: a baseline has no status, and a forest no neighbours.
    """

    n: int
    accuracy: float  # of the first diagnosis, whatever the status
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


def are_right(replies: Sequence[Reply], truths: Sequence[str]) -> np.ndarray:
    return np.array([r.ranked[:1] == [t] for r, t in zip(replies, truths, strict=True)], bool)


def score(
    replies: Sequence[Reply], truths: Sequence[str], seen: np.ndarray, groups: np.ndarray, k: int
) -> MethodScores:
    """`seen` masks the queries that could be answered rightly; at least one must be."""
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
    )


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
