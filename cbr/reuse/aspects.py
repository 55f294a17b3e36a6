"""One answer from those to a query and to its aspects, each of which may find a fault."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from cbr.answer import Answer, FoundFault
from cbr.features.doubts import unusable
from cbr.features.extract import Aspect, Query
from cbr.healthy import Healthy

# A further fault that has no sign of its own must be this likely: most machines have only one.
WITHOUT_A_SIGN = 0.8


def with_aspects(
    whole: Answer, aspects: Sequence[Aspect], ask: Callable[[Query], Answer], healthy: Healthy
) -> Answer:
    """Two faults that are unlike any case together are no unknown, if each is known alone."""
    if unusable(whole.doubts) or any(each.diagnosis in healthy for each in whole.findings):
        return whole
    found, further = list(whole.findings), []
    for aspect in aspects:
        if aspect.another or all(each.shows_in != aspect.sign for each in found):
            answer = ask(aspect.query)
            if new := [each for each in answer.findings if _is_further(each, aspect, found)]:
                found += new
                further.append(answer)
    if len(further) < (1 if whole.findings else 2):
        return whole
    answers = [whole] * bool(whole.findings) + further
    doubts = {doubt: None for each in answers for doubt in each.doubts}
    sure = all(each.status == "match" for each in answers)
    return replace(
        answers[0],
        status="match" if sure else "uncertain",
        warnings=list(dict.fromkeys(text for each in answers for text in each.warnings)),
        validated_on=max((each.validated_on for each in answers), key=_WEAKNESS.index),
        doubts=list(doubts),
        findings=found,
    )


_WEAKNESS = ("other machines", "same machine", "simulated machines")


def _is_further(new: FoundFault, aspect: Aspect, found: list[FoundFault]) -> bool:
    known = any(
        each.diagnosis == new.diagnosis and (each.point == new.point or not aspect.another)
        for each in found
    )
    likely = new.confidence > (0.5 if aspect.sign else WITHOUT_A_SIGN)
    return new.diagnosis in aspect.faults and likely and not known
