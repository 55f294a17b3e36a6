"""The repairs that were tried on a fault, as more are reported."""

from typing import cast

from casebase.cells.text import quoted
from casebase.errors import InputError
from casebase.model import Outcome, Repair, spelling_key

UNKNOWN = "unknown"  # as an outcome, it takes back one that was recorded
Attempts = tuple[Repair, ...]


def with_attempt(
    attempts: Attempts, action: str | None, outcome: str | None, corrected: bool
) -> Attempts:
    """A repair that is already on record is not counted again; only its outcome changes.

    Failed attempts always stay. One repair fixed the fault, so naming another corrects the first,
    as does giving another repair with a `corrected` diagnosis.
    """
    if action is None:
        return _with_last_outcome(attempts, outcome)
    if corrected or outcome == "fixed":
        superseded = ("fixed", None) if corrected else ("fixed",)
        attempts = tuple(
            each for each in attempts if each.outcome not in superseded or _is(each, action)
        )
    for at, attempt in reversed(list(enumerate(attempts))):
        if _is(attempt, action):
            updated = Repair(attempt.action, _known(outcome or attempt.outcome))
            return (*attempts[:at], updated, *attempts[at + 1 :])
    return (*attempts, Repair(action, _known(outcome)))


def with_next_attempt(attempts: Attempts, action: str | None, outcome: str | None) -> Attempts:
    """For someone who has the attempts before them: all stay, and a failed one may be repeated."""
    last = attempts[-1] if attempts else None
    if action is None or (last and last.outcome != "not-fixed" and _is(last, action)):
        return _with_last_outcome(attempts, _known(outcome))
    return (*attempts, Repair(action, _known(outcome)))


def _with_last_outcome(attempts: Attempts, outcome: str | None) -> Attempts:
    if outcome is None or (outcome == UNKNOWN and not attempts):
        return attempts
    if not attempts:
        raise InputError("An outcome belongs to a repair. Say which repair was made.")
    last = attempts[-1]
    if outcome == "fixed" and last.outcome == "not-fixed":
        raise InputError(
            f"{quoted(last.action)} is on record as having failed. Say which repair worked."
        )
    return (*attempts[:-1], Repair(last.action, _known(outcome)))


def _is(attempt: Repair, action: str) -> bool:
    return spelling_key(attempt.action) == spelling_key(action)


def _known(outcome: str | None) -> Outcome | None:
    return None if outcome == UNKNOWN else cast("Outcome | None", outcome)
