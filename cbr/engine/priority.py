"""How much attention the answer to an inspection calls for."""

from typing import get_args

from cbr.answer import Answer, FoundFault, Urgency
from cbr.features.doubts import BLIND_SPOTS, Rule, unusable
from cbr.healthy import Healthy

PRIORITIES = ("trip", "alarm", "fault", "retake", "watch", "partial", "ok")
SIGNS = {Rule.FAINT_LINE, Rule.OTHER_ORDERS}
URGENCIES = (None, *get_args(Urgency))  # the least first


def priority_of(answer: Answer | None, healthy: Healthy, whole: bool = True) -> str:
    """`whole`: every file was read, and they hold more than overall levels."""
    if answer is None:
        return "retake"
    condition = answer.condition
    if condition and condition.zone in ("trip", "alarm"):
        return condition.zone
    if unusable(answer.doubts):
        return "retake"
    faults = faults_in(answer, healthy)
    pressing = ("soon", "now", *(("plan", None) if answer.status == "match" else ()))
    if any(fault.urgency in pressing for fault in faults):
        return "fault"
    rules = {doubt.rule for doubt in answer.doubts}
    if faults or (condition and condition.rises) or rules & SIGNS:
        return "watch"
    if not answer.diagnoses and not whole and condition and condition.zone:
        return "partial"  # a level within its limits, with nothing to compare
    if answer.status == "unknown" or fault_chance(answer, healthy) > 0.5:
        return "watch"
    return "ok" if whole and not rules & BLIND_SPOTS else "partial"


def faults_in(answer: Answer | None, healthy: Healthy) -> list[FoundFault]:
    return [each for each in answer.findings if each.diagnosis not in healthy] if answer else []


def fault_chance(answer: Answer | None, healthy: Healthy) -> float:
    """The confidence that is left over for all but the healthy diagnoses."""
    diagnoses = answer.diagnoses if answer else []
    sound = sum(each.confidence for each in diagnoses if each.diagnosis in healthy)
    return round(max(1 - sound, 0), 4)


def pressure(answer: Answer | None, healthy: Healthy) -> tuple[int, float, bool, float]:
    """Orders the answers of one priority: the greatest is the worst."""
    condition, over = answer and answer.condition, 0.0
    if condition and condition.velocity_rms and condition.zone in ("trip", "alarm"):
        over = condition.velocity_rms / getattr(condition, condition.zone)
    urgency = max((URGENCIES.index(f.urgency) for f in faults_in(answer, healthy)), default=0)
    return urgency, over, bool(condition and condition.rises), fault_chance(answer, healthy)
