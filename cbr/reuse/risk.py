"""The decision of least expected loss."""

from collections.abc import Mapping

from casebase.errors import InputError
from casebase.model import diagnosis_key
from cbr.answer import Decision

# costs[truth][action]: the loss of taking that action when that diagnosis is the truth.
Costs = Mapping[str, Mapping[str, float]]


def least_risk(chances: Mapping[str, float], costs: Costs) -> Decision:
    """Ties go to the first action."""
    by_key = {diagnosis_key(truth): losses for truth, losses in costs.items()}
    total = sum(chances.values())
    risks = dict.fromkeys(next(iter(costs.values())), 0.0)
    for diagnosis, chance in chances.items():
        losses = by_key.get(diagnosis_key(diagnosis))
        if losses is None:
            raise InputError(f"The table of costs has no row for {diagnosis}. Add one.")
        for action in risks:
            risks[action] += losses[action] * chance / total
    rounded = {action: round(risk, 9) for action, risk in risks.items()}
    return Decision(min(rounded, key=rounded.__getitem__), rounded)
