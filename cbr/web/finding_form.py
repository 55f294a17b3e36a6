"""What was found and done, as the form of an investigation holds it."""

from itertools import count, takewhile

from starlette.datastructures import FormData

from casebase.assemble import parse_field
from casebase.cells.text import quoted, tidy
from casebase.errors import InputError
from casebase.model import Finding, Repair
from casebase.names import numbered
from cbr.engine.attempts import UNKNOWN, Attempts
from cbr.web.asking import Statement, among
from cbr.web.given import text_of


def statements_of(form: FormData, recorded: tuple[Finding, ...]) -> list[Statement]:
    """A finding that the form does not hold stays, and one whose diagnosis was emptied goes."""
    numbers = list(takewhile(lambda number: numbered("diagnosis", number) in form, count(1)))
    olds = dict(enumerate(recorded, 1)) if len(numbers) >= len(recorded) else {}
    found = list(filter(None, (_statement(form, number, olds.get(number)) for number in numbers)))
    return among(found[0], recorded) if found and len(numbers) < len(recorded) else found


def _statement(form: FormData, number: int, old: Finding | None) -> Statement | None:
    def typed(name: str, before: str | None = None) -> str | None:
        """None for a box that was left as it was, and "" for one that was emptied."""
        text = tidy(text_of(form, numbered(name, number)) or "")
        return text if numbered(name, number) in form and text != (before or "") else None

    repair, attempts = typed("repair"), _attempts(form, number)
    if not (diagnosis := typed("diagnosis")):
        if said := repair or (not old and (typed("severity") or typed("component"))):
            raise InputError(f"{quoted(said)} has no diagnosis above it. Say what was wrong.")
        return None
    old = old or Finding("")
    return Statement(
        diagnosis,
        repair,
        typed("outcome") or (UNKNOWN if repair else None),
        typed("severity", old.severity),
        typed("component", old.component),
        typed("finding_point", old.point),
        attempts,
    )


def _attempts(form: FormData, number: int) -> Attempts | None:
    shown = takewhile(lambda at: numbered(f"earlier_repair_{at}", number) in form, count(1))
    rows = [
        [text_of(form, numbered(f"earlier_{part}_{at}", number)) for part in ("repair", "outcome")]
        for at in shown
    ]
    attempts = (
        Repair(tidy(action), outcome and parse_field("outcome", outcome))  # type: ignore[arg-type]
        for action, outcome in rows
        if action
    )
    return tuple(attempts) if rows else None
