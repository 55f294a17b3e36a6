"""Recording what was really found: the query becomes a case."""

from dataclasses import replace
from typing import TYPE_CHECKING

from casebase.errors import InputError
from casebase.model import Case, Outcome, Repair, spelling_key
from casebase.store.cases import get_case, usual_spelling
from casebase.store.changes import changing
from casebase.store.features import save_features
from casebase.store.queries import get_query, link_query
from cbr.engine.extraction import packed
from cbr.features.extract import FEATURE_VERSION

if TYPE_CHECKING:
    from cbr.engine.base import Base


def confirm(base: "Base", query_id: str, found: Case, outcome: Outcome | None) -> Case:
    """`found` holds the solution. Confirming again corrects the case or adds a repair attempt."""
    store = base.store
    features = packed(base.query(get_query(store, query_id).evidence))
    with store.writing():
        query = get_query(store, query_id)
        if query.case_id is None:
            date = query.evidence.date or query.at[:10]
            before = Case(replace(query.evidence, date=date), found.diagnosis)
        else:
            before = get_case(store, query.case_id)
        case = replace(
            before,
            diagnosis=usual_spelling(store, found.diagnosis),
            repairs=with_attempt(before.repairs, found.repair, outcome),
            severity=found.severity or before.severity,
            component=found.component or before.component,
            notes=found.notes or before.notes,
        )
        if case.id and case == before:
            return case
        summary = f"confirmed {query.id} as {case.diagnosis}"
        with changing(store, base.author, "confirm", summary) as change:
            if case.id:
                change.update(case)
            else:
                case = replace(case, id=change.add(case))
                save_features(store, case.id, FEATURE_VERSION, features)
                link_query(store, query, case.id)
        return get_case(store, case.id)


def with_attempt(
    attempts: tuple[Repair, ...], action: str | None, outcome: Outcome | None
) -> tuple[Repair, ...]:
    """A repair that is already on record is not counted again; only its outcome changes."""
    if action is None:
        if outcome is None:
            return attempts
        if not attempts:
            raise InputError("An outcome belongs to a repair. Say which repair was made.")
        action = attempts[-1].action
    for at, attempt in reversed(list(enumerate(attempts))):
        if spelling_key(attempt.action) == spelling_key(action):
            updated = replace(attempt, outcome=outcome or attempt.outcome)
            return (*attempts[:at], updated, *attempts[at + 1 :])
    return (*attempts, Repair(action, outcome))
