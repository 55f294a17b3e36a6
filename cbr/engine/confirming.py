"""Recording what was really found: the query becomes a case."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, get_args

from casebase.errors import InputError
from casebase.fields import case_from
from casebase.findings import by_position, check_findings, diagnoses_of, identity, merged
from casebase.model import (
    REDUNDANT,
    Case,
    Evidence,
    Finding,
    Outcome,
    State,
    best_repair,
    diagnosis_key,
    name_key,
)
from casebase.store.alerts import acknowledge_alerts, alert_of_investigation
from casebase.store.cases import get_case, usual_spelling
from casebase.store.changes import changing
from casebase.store.documents import SETTINGS, setting
from casebase.store.features import cache_key, save_features
from casebase.store.investigations import link_case, queries_of
from casebase.store.queries import KeptQuery, get_query, removed_case
from casebase.store.renames import Renames
from cbr.engine.answering import QueryOptions, method_for
from cbr.engine.attempts import UNKNOWN, Attempts, with_attempt, with_next_attempt
from cbr.engine.extraction import packed
from cbr.engine.on_record import UNSEEN, already_found, only_adds, require_seen
from cbr.engine.open_base import OpenBase
from cbr.features.extract import FEATURE_VERSION, Query
from cbr.healthy import Healthy
from cbr.library import combination
from cbr.retain.policies import DEFAULT_POLICY, POLICIES, Newcomer, admits

_DETAILS = {"severity": "severity", "component": "component", "finding_point": "point"}


@dataclass(frozen=True)
class Stated:
    finding: Finding
    outcome: str | None  # apart from the finding, since it may be an earlier repair's
    emptied: set[str]
    attempts: Attempts | None  # those on record as someone who saw them has corrected them


def confirm(
    base: OpenBase,
    query_id: str,
    solution: Mapping[str, object],
    notes: str | None,
    attempts: Sequence[Attempts | None] = (),
    seen: int | None = None,
) -> Case:
    """`solution` names all that was found. Confirming again corrects it or adds repair attempts.

    None leaves what is on record, and "" clears it. `attempts` has an entry for each finding.
    `seen` is the revision of the case that the caller saw. Without it, an alert's finding can only
    be added to, since anyone on the shift may have recorded that.
    """
    store = base.store
    stated = [_stated(base, *each) for each in zip_longest(by_position(solution), attempts)]
    if notes:
        notes = case_from({"notes": notes}, base.attach, {}, solved=False).notes or ""
    found = [each.finding for each in stated]
    check_findings(found, healthy := base.register().healthy)
    store.require_writable()
    query, _ = _source(base, query_id, found)
    key_before, extracted = cache_key(store), base.query(query.evidence)
    state, reason = _fate(base, query, extracted, found)
    with store.writing():
        asked, (query, before) = query, _source(base, query_id, found)
        alert = alert_of_investigation(store, query.investigation)
        if before.id and seen is not None:
            if alert and seen != before.revision:
                raise already_found(base, alert, before)
            require_seen(query, before, seen)
        findings = (
            replace(each, diagnosis=usual_spelling(store, each.diagnosis))
            for each in _revised(before.findings, stated, query.answer.get("findings", []))
        )
        case = replace(before, findings=merged(findings))
        case = case if notes is None else replace(case, notes=notes or None)
        if case.diagnosis in healthy and before.diagnosis not in healthy:
            case = _without_repairs_of(before, case)
        if alert and before.id and seen is None and not only_adds(before, case):
            raise already_found(base, alert, before)
        corrected = _keys(before.findings) != _keys(found)
        if case.id and case == get_case(store, case.id):
            return case
        if not case.id or (corrected and not case.pinned):
            case = replace(case, state=state, state_reason=reason)
        if not case.id and (gone := removed_case(store, query)):
            # A second case would be a double if the removal were then undone.
            case = replace(case, id=gone.id, revision=gone.revision)
        is_dismissal = alert and case.diagnosis in healthy
        action = "dismiss" if is_dismissal else "confirm"
        what = f"alert {alert.episode} ({query.id})" if alert else query.id
        summary = f"{action}ed {what} as {diagnoses_of(case)}"
        with changing(store, base.author, action, summary) as change:
            if alert:
                acknowledge_alerts(change, [alert.episode])
            if case.id:
                change.update(case)
            else:
                case = replace(case, id=change.add(case))
                if cache_key(store) == key_before and query == asked:
                    save_features(store, case.id, FEATURE_VERSION, packed(extracted))
            link_case(store, query, case.id)
        return get_case(store, case.id)


def revision_on_record(base: OpenBase, query_id: str) -> int:
    """For someone who means to replace whatever was found."""
    case_id = get_query(base.store, query_id).case_id
    return get_case(base.store, case_id).revision if case_id else UNSEEN


def correct_case(base: OpenBase, earlier: KeptQuery, query_id: str) -> list[str]:
    """What corrects a query corrects its case. Gives a warning where that cannot be done whole."""
    store = base.store
    if (query := get_query(store, query_id)).case_id is None:
        return []
    case, warnings = get_case(store, query.case_id), []
    if is_whole := earlier.is_case and case.evidence == _dated(earlier):
        evidence = replace(query.evidence, date=query.evidence.date or case.evidence.date)
    else:
        evidence = case.evidence
        if name_key(query.evidence.machine) != name_key(earlier.evidence.machine):
            moved = query.evidence
            evidence = replace(evidence, machine=moved.machine, machine_type=moved.machine_type)
        if evidence == case.evidence or replace(query.given, machine=None) != replace(
            earlier.given, machine=None
        ):
            warnings = [
                f"Case {case.id} holds other evidence, which stays. Edit it to correct that."
            ]
    if evidence != case.evidence:
        with changing(
            store, base.author, "edit", f"corrected case {case.id} with {query.id}"
        ) as it:
            it.update(replace(case, evidence=evidence))
    if is_whole:
        link_case(store, query, case.id)
    return warnings


def _without_repairs_of(before: Case, sound: Case) -> Case:
    """Where nothing was wrong nothing was fixed, so what was tried for a fault becomes a note."""
    tried = {each.action for found in before.findings for each in found.repairs}
    if not (needless := [each.action for each in sound.repairs if each.action in tried]):
        return sound
    note = f"Done before it was found sound: {'; '.join(needless)}"
    repairs = tuple(each for each in sound.repairs if each.action not in tried)
    return replace(sound, repairs=repairs, notes="\n".join(filter(None, (sound.notes, note))))


def _source(base: OpenBase, query_id: str, found: list[Finding]) -> tuple[KeptQuery, Case]:
    """The query whose evidence the case is to hold, and the case so far, with that evidence.

    That is the last follow-up of the named query, but not one that shows the machine mended.
    """
    named, healthy = get_query(base.store, query_id), base.register().healthy
    queries = queries_of(base.store, named.investigation)
    later = [each for each in queries if each.number >= named.number]
    visit = [each for each in later if each.evidence.date in (None, named.evidence.date)]
    if found[0].diagnosis not in healthy:
        ailing = [each for each in queries if not _shows_it_mended(each, queries, healthy)]
        visit = [each for each in visit if each in ailing] or ailing[-1:]
    query = visit[-1]
    if named.case_id is None:
        return query, Case(_dated(query), "")
    case = get_case(base.store, named.case_id)
    source = next((each for each in queries if each.is_case), query)
    is_mended = any(r.outcome != "not-fixed" for each in case.findings for r in each.repairs)
    if is_mended or query.number < source.number or case.evidence != _dated(source):
        return source, case  # what came after a repair, or was edited by hand, stays as it is
    return query, replace(case, evidence=_dated(query))


def _shows_it_mended(query: KeptQuery, queries: list[KeptQuery], healthy: Healthy) -> bool:
    """Whether a sound recording has taken the place of one that showed a fault."""
    return any(name in healthy for name in query.answered) and any(
        found["diagnosis"] not in healthy
        for earlier in queries[: queries.index(query)]
        if not set(earlier.evidence.attachments) <= set(query.evidence.attachments)
        for found in earlier.answer.get("findings", [])
    )


def _dated(query: KeptQuery) -> Evidence:
    return replace(query.evidence, date=query.evidence.date or query.at[:10])


def _stated(base: OpenBase, fields: dict[str, object], attempts: Attempts | None) -> Stated:
    outcome = str(fields.pop("outcome", None) or "") or None
    if outcome not in (None, UNKNOWN, *get_args(Outcome)):
        raise InputError(f"An outcome is fixed, not-fixed or {UNKNOWN}, not {outcome}.")
    renames = Renames.of(base.store)
    found = renames.finding(case_from(fields, base.attach, {}).findings[0])
    emptied = {own for name, own in _DETAILS.items() if fields.get(name) == ""}
    if attempts:
        attempts = renames.finding(Finding(found.diagnosis, repairs=attempts)).repairs
    return Stated(found, outcome, emptied, attempts)


def _revised(
    before: Sequence[Finding], stated: list[Stated], answered: list[dict[str, Any]]
) -> Iterator[Finding]:
    """Each stated finding, with what is on record of it."""
    points = [(diagnosis_key(each["diagnosis"]), each.get("point")) for each in answered]
    olds = _counterparts(before, [each.finding for each in stated])
    for said, old in zip(stated, olds, strict=True):
        new, key = said.finding, diagnosis_key(said.finding.diagnosis)
        corrected = key != diagnosis_key(old.diagnosis)
        if corrected:
            # The size and place of a fault that it was not say nothing about the one that it was.
            at = next((at for at, each in enumerate(points) if each[0] == key), None)
            old = Finding("", point=None if at is None else points.pop(at)[1], repairs=old.repairs)
        details: dict[str, Any] = {
            name: None if name in said.emptied else getattr(new, name) or getattr(old, name)
            for name in _DETAILS.values()
        }
        action = best_repair(new.repairs)
        if said.attempts is None:
            repairs = with_attempt(old.repairs, action, said.outcome, corrected)
        else:
            repairs = with_next_attempt(said.attempts, action, said.outcome)
        yield Finding(new.diagnosis, **details, repairs=repairs)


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
