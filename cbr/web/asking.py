"""Asking and confirming, for the pages and the API alike."""

from collections.abc import Callable
from dataclasses import dataclass

from pydantic import TypeAdapter

from casebase.errors import InputError
from casebase.model import Case, Finding, diagnosis_key
from cbr.answer import Answer
from cbr.engine import confirming
from cbr.engine.answering import QueryOptions
from cbr.engine.attempts import Attempts
from cbr.engine.base import Base
from cbr.engine.new_names import check_diagnoses
from cbr.engine.on_record import UNSEEN, require_seen
from cbr.engine.queries import KeptQuery, kept_query
from cbr.features.extract import Query
from cbr.web.site import Site

_ANSWER = TypeAdapter(Answer)


@dataclass(frozen=True)
class Statement:
    """One finding. What is None stays as it is on record, and "" clears it."""

    diagnosis: str
    repair: str | None = None
    outcome: str | None = None
    severity: str | None = None
    component: str | None = None
    finding_point: str | None = None
    attempts: Attempts | None = None


@dataclass(frozen=True)
class Confirmed:
    case: Case
    changed: bool
    new_diagnoses: list[str]


def ask(site: Site, base: Base, query: Query, options: QueryOptions, keep: bool) -> Answer:
    return site.workers.answers.answer(base, query, options, keep)


def kept_answer(query: KeptQuery) -> Answer:
    return _ANSWER.validate_python(query.answer)


def confirm(
    base: Base,
    query_id: str,
    revision: int | None,
    stated: Callable[[tuple[Finding, ...]], list[Statement]],
    notes: str | None,
    new: bool,
) -> Confirmed:
    """Confirming again corrects the case, so it takes the case's `revision`, as editing does.

    `stated` is given the findings on record.
    """
    query = kept_query(base, query_id)
    if before := base.case(query.case_id) if query.case_id else None:
        require_seen(query, before, revision)
    if not (found := stated(before.findings if before else ())):
        raise InputError("A case needs a diagnosis. Say what the fault turned out to be.")
    unknown = check_diagnoses(base, [each.diagnosis for each in found], new)
    solution = {name: [vars(each)[name] for each in found] for name in vars(found[0])}
    attempts, seen = solution.pop("attempts"), before.revision if before else UNSEEN
    case = confirming.confirm(base, query.id, solution, notes, attempts, seen)
    return Confirmed(case, case != before, unknown)


def among(statement: Statement, recorded: tuple[Finding, ...]) -> list[Statement]:
    """In the place of the finding that it names, or else of the first. The rest stay."""
    found = [Statement(each.diagnosis) for each in recorded] or [statement]
    keys, key = (
        [diagnosis_key(each.diagnosis) for each in found],
        diagnosis_key(statement.diagnosis),
    )
    found[keys.index(key) if key in keys else 0] = statement
    return found
