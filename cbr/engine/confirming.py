"""Recording what was really found: the query becomes a case."""

from dataclasses import replace

from casebase.errors import InputError
from casebase.model import REDUNDANT, Case, Outcome, Repair, State, spelling_key
from casebase.store.cases import get_case, usual_spelling
from casebase.store.changes import changing
from casebase.store.documents import SETTINGS, setting
from casebase.store.features import cache_key, save_features
from casebase.store.queries import KeptQuery, get_query, link_query, removed_case
from cbr.engine.answering import QueryOptions, method_for
from cbr.engine.extraction import packed
from cbr.engine.open_base import OpenBase
from cbr.features.extract import FEATURE_VERSION, Query
from cbr.retain.policies import DEFAULT_POLICY, POLICIES, Newcomer, admits


def confirm(base: OpenBase, query_id: str, found: Case, outcome: Outcome | None) -> Case:
    """`found` holds the solution. Confirming again corrects the case or adds a repair attempt."""
    store = base.store
    store.require_writable()
    query = get_query(store, query_id)
    key_before, extracted = cache_key(store), base.query(query.evidence)
    state, reason = _fate(base, query, extracted, found.diagnosis)
    with store.writing():
        query = get_query(store, query_id)
        if query.case_id is None:
            date = query.evidence.date or query.at[:10]
            before = Case(replace(query.evidence, date=date), found.diagnosis)
        else:
            before = get_case(store, query.case_id)
        corrected = spelling_key(before.diagnosis) != spelling_key(found.diagnosis)
        case = replace(
            before,
            diagnosis=usual_spelling(store, found.diagnosis),
            repairs=with_attempt(before.repairs, found.repair, outcome, corrected),
            # The size and place of a fault that it was not say nothing about the one that it was.
            severity=found.severity or (None if corrected else before.severity),
            component=found.component or (None if corrected else before.component),
            notes=found.notes or before.notes,
        )
        if case.id and case == before:
            return case
        if not case.id or (corrected and not case.pinned):
            case = replace(case, state=state, state_reason=reason)
        if not case.id and (gone := removed_case(store, query)):
            # A second case would be a double if the removal were then undone.
            case = replace(case, id=gone.id, revision=gone.revision)
        summary = f"confirmed {query.id} as {case.diagnosis}"
        with changing(store, base.author, "confirm", summary) as change:
            if case.id:
                change.update(case)
            else:
                case = replace(case, id=change.add(case))
                if cache_key(store) == key_before:
                    save_features(store, case.id, FEATURE_VERSION, packed(extracted))
                link_query(store, query, case.id)
        return get_case(store, case.id)


def retention_policy(base: OpenBase) -> str:
    return str(setting(base.store, "retention", DEFAULT_POLICY))


def set_retention_policy(base: OpenBase, policy: str) -> None:
    """For the cases confirmed from now on."""
    if policy not in POLICIES:
        raise InputError(f"There is no policy {policy}. Choose from {', '.join(POLICIES)}.")
    if policy != retention_policy(base):
        with base.changing("settings", f"set the retention policy to {policy}") as change:
            change.put(SETTINGS, "retention", policy)


def with_attempt(
    attempts: tuple[Repair, ...], action: str | None, outcome: Outcome | None, corrected: bool
) -> tuple[Repair, ...]:
    """A repair that is already on record is not counted again; only its outcome changes.

    Failed attempts always stay. One repair fixed the fault, so naming another corrects the first,
    as does giving another repair with a `corrected` diagnosis.
    """
    if action is None:
        if outcome is None:
            return attempts
        if not attempts:
            raise InputError("An outcome belongs to a repair. Say which repair was made.")
        action = attempts[-1].action
    elif corrected or outcome == "fixed":
        superseded = ("fixed", None) if corrected else ("fixed",)
        attempts = tuple(
            each
            for each in attempts
            if each.outcome not in superseded or spelling_key(each.action) == spelling_key(action)
        )
    for at, attempt in reversed(list(enumerate(attempts))):
        if spelling_key(attempt.action) == spelling_key(action):
            updated = replace(attempt, outcome=outcome or attempt.outcome)
            return (*attempts[:at], updated, *attempts[at + 1 :])
    return (*attempts, Repair(action, outcome))


def _fate(
    base: OpenBase, query: KeptQuery, extracted: Query, diagnosis: str
) -> tuple[State, str | None]:
    """The state that the retention policy gives the case. This can be slow: hold no lock."""
    policy = retention_policy(base)
    if policy == "review":
        return "review", None
    if policy == "all":
        return "active", None
    answered = [spelling_key(each["diagnosis"]) for each in query.answer["diagnoses"][:1]]
    solved, unknown = answered == [spelling_key(diagnosis)], query.answer["status"] == "unknown"
    new = Newcomer(extracted, diagnosis, solved, unknown, query.case_id or 0)
    if admits(policy, base.memory.diagnoser(method_for(base, QueryOptions())), new):
        return "active", None
    return "retired", REDUNDANT
