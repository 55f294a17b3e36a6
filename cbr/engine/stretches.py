"""One answer for a long recording, from the answers to its distinct stretches."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from cbr.answer import Answer
from cbr.features.doubts import Doubt, Rule, unusable
from cbr.features.extract import Query
from cbr.healthy import Healthy
from cbr.library import combination
from cbr.wording import finding, spans


def gravest(answered: Sequence[tuple[Query, Answer]], healthy: Healthy) -> Answer:
    """A fault counts however briefly it showed; `when` then says at which seconds."""
    if len(answered) == 1:
        return answered[0][1]
    answer = max((each for _, each in answered), key=lambda each: _gravity(each, healthy))
    alike = [query for query, each in answered if _outcome(each) == _outcome(answer)]
    doubts, warnings = [*answer.doubts], [*answer.warnings]
    for query, other in answered:
        during = spans(_joined([query]))
        if _unusable(other) and not _unusable(answer):
            reason = f"The part {during} could not be judged. {other.doubts[0].reason}"
            doubts.append(Doubt(Rule.PART_UNUSABLE, reason))
            warnings.append(reason)
        elif _outcome(other) != _outcome(answer) and _gravity(other, healthy)[0] > 1:
            what = finding(other) if _outcome(other) else "unlike any case"
            warnings.append(f"The part {during} differs: {what}.")
    conditions = [each.condition for _, each in answered if each.condition and not _unusable(each)]
    return replace(
        answer,
        doubts=doubts,
        warnings=list(dict.fromkeys(warnings)),
        when=_joined(alike) if len(alike) < len(answered) else None,
        condition=max(
            [*filter(None, [answer.condition]), *conditions],
            key=lambda each: each.velocity_rms or 0,
            default=None,
        ),
    )


def _unusable(answer: Answer) -> bool:
    return unusable(answer.doubts) is not None


def _outcome(answer: Answer) -> str | None:
    if _unusable(answer):
        return "unusable"
    return combination(each.diagnosis for each in answer.findings) or None


def _gravity(answer: Answer, healthy: Healthy) -> tuple[int, float]:
    """From unusable over healthy and unknown to a fault. Of healthy ones, the least sure leads."""
    if answer.status == "unknown" or _unusable(answer):
        return 0 if _unusable(answer) else 2, 0
    best = answer.diagnoses[0]
    if best.diagnosis in healthy:
        return 1, len(answer.doubts) - best.confidence
    return 3, len(answer.findings) + best.confidence


def _joined(queries: Iterable[Query]) -> list[tuple[float, float]]:
    found: list[tuple[float, float]] = []
    for start, end in sorted(span for query in queries for span in query.stretch.during):
        found.append((found.pop()[0] if found and found[-1][1] >= start else start, end))
    return found
