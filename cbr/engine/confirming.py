"""Recording what was really found: the query becomes a case."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast, get_args

from casebase.errors import InputError
from casebase.fields import case_from
from casebase.findings import by_position, check_findings, diagnoses_of, identity, merged
from casebase.model import (
    REDUNDANT,
    Case,
    Finding,
    Outcome,
    Repair,
    State,
    best_repair,
    diagnosis_key,
    spelling_key,
)
from casebase.store.cases import get_case, usual_spelling
from casebase.store.changes import changing
from casebase.store.documents import SETTINGS, setting
from casebase.store.features import cache_key, save_features
from casebase.store.queries import KeptQuery, get_query, link_query, removed_case
from casebase.store.renames import Renames
from cbr.engine.answering import QueryOptions, method_for
from cbr.engine.extraction import packed
from cbr.engine.open_base import OpenBase
from cbr.features.extract import FEATURE_VERSION, Query
from cbr.library import combination
from cbr.retain.policies import DEFAULT_POLICY, POLICIES, Newcomer, admits

# A finding as it was stated, and apart from it the outcome, which may be an earlier repair's.
Stated = tuple[Finding, Outcome | None]


def confirm(
    base: OpenBase, query_id: str, solution: Mapping[str, object], notes: str | None
) -> Case:
    """`solution` names all that was found. Confirming again corrects it or adds repair attempts."""
    store = base.store
    stated = [_stated(base, each) for each in by_position(solution)]
    notes = case_from({"notes": notes}, base.attach, {}, solved=False).notes
    found = [finding for finding, _ in stated]
    check_findings(found, base.register().healthy)
    store.require_writable()
    query = get_query(store, query_id)
    key_before, extracted = cache_key(store), base.query(query.evidence)
    state, reason = _fate(base, query, extracted, found)
    with store.writing():
        query = get_query(store, query_id)
        if query.case_id is None:
            date = query.evidence.date or query.at[:10]
            before = Case(replace(query.evidence, date=date), "")
        else:
            before = get_case(store, query.case_id)
        findings = (
            replace(each, diagnosis=usual_spelling(store, each.diagnosis))
            for each in _revised(before.findings, stated, query.answer.get("findings", []))
        )
        case = replace(before, findings=merged(findings), notes=notes or before.notes)
        corrected = _keys(before.findings) != _keys(found)
        if case.id and case == before:
            return case
        if not case.id or (corrected and not case.pinned):
            case = replace(case, state=state, state_reason=reason)
        if not case.id and (gone := removed_case(store, query)):
            # A second case would be a double if the removal were then undone.
            case = replace(case, id=gone.id, revision=gone.revision)
        summary = f"confirmed {query.id} as {diagnoses_of(case)}"
        with changing(store, base.author, "confirm", summary) as change:
            if case.id:
                change.update(case)
            else:
                case = replace(case, id=change.add(case))
                if cache_key(store) == key_before:
                    save_features(store, case.id, FEATURE_VERSION, packed(extracted))
                link_query(store, query, case.id)
        return get_case(store, case.id)


def _stated(base: OpenBase, fields: dict[str, object]) -> Stated:
    outcome = fields.pop("outcome", None) or None
    if outcome not in (None, *get_args(Outcome)):
        raise InputError(f"An outcome is fixed or not-fixed, not {outcome}.")
    found = case_from(fields, base.attach, {}).findings[0]
    return Renames.of(base.store).finding(found), cast("Outcome | None", outcome)


def _revised(
    before: Sequence[Finding], stated: list[Stated], answered: list[dict[str, Any]]
) -> Iterator[Finding]:
    """Each stated finding, with what is on record of it."""
    points = [(diagnosis_key(each["diagnosis"]), each.get("point")) for each in answered]
    olds = _counterparts(before, [finding for finding, _ in stated])
    for (new, outcome), old in zip(stated, olds, strict=True):
        key = diagnosis_key(new.diagnosis)
        corrected = key != diagnosis_key(old.diagnosis)
        if corrected:
            # The size and place of a fault that it was not say nothing about the one that it was.
            at = next((at for at, each in enumerate(points) if each[0] == key), None)
            old = Finding("", point=None if at is None else points.pop(at)[1], repairs=old.repairs)
        yield Finding(
            new.diagnosis,
            new.severity or old.severity,
            new.component or old.component,
            new.point or old.point,
            with_attempt(old.repairs, best_repair(new.repairs), outcome, corrected),
        )


def _counterparts(before: Sequence[Finding], found: Sequence[Finding]) -> list[Finding]:
    """For each finding, the one on record that it repeats, or else one that it corrects."""
    left, paired = list(before), {}
    for parts in (2, 1, 0):
        for at, new in enumerate(found):
            same = [old for old in left if identity(old)[:parts] == identity(new)[:parts]]
            if same and at not in paired:
                paired[at] = same[0]
                left.remove(same[0])
    return [paired.get(at, Finding("")) for at in range(len(found))]


def _keys(findings: Iterable[Finding]) -> set[str]:
    return {diagnosis_key(each.diagnosis) for each in findings}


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
    base: OpenBase, query: KeptQuery, extracted: Query, found: list[Finding]
) -> tuple[State, str | None]:
    """The state that the retention policy gives the case. This can be slow: hold no lock."""
    policy = retention_policy(base)
    if policy == "review":
        return "review", None
    if policy == "all":
        return "active", None
    solved = set(map(diagnosis_key, query.answered)) == _keys(found)
    unknown = query.answer["status"] == "unknown"
    named = combination(usual_spelling(base.store, each.diagnosis) for each in found)
    new = Newcomer(extracted, named, solved, unknown, query.case_id or 0)
    if admits(policy, base.memory.diagnoser(method_for(base, QueryOptions())), new):
        return "active", None
    return "retired", REDUNDANT
