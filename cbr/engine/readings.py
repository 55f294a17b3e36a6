"""Readings that are kept as queries, each of them once."""

from dataclasses import replace

from casebase.model import Evidence, diagnosis_key
from casebase.store.queries import KeptQuery, get_query, query_of, replace_query
from casebase.store.readings import list_readings
from cbr.answer import Answer
from cbr.engine.base import Base
from cbr.engine.investigations import open_work
from cbr.engine.priority import faults_in, priority_of
from cbr.features.extract import Query
from cbr.healthy import Healthy

CALL_FOR_WORK = ("trip", "alarm", "fault")


def keep_once(base: Base, answered: list[tuple[Query, Answer]]) -> list[Answer]:
    """The answers with their `query_id`: the old one, for evidence that was kept before."""
    if base.read_only or not answered:
        return [answer for _, answer in answered]
    healthy = base.register().healthy
    with base.store.writing():
        return [_keep(base, query, answer, healthy) for query, answer in answered]


def _keep(base: Base, query: Query, answer: Answer, healthy: Healthy) -> Answer:
    if query_id := query_of(base.store, query.evidence):
        return replace(answer, query_id=query_id)
    is_work = priority_of(answer, healthy) in CALL_FOR_WORK
    if (earlier := _superseded(base, query.evidence)) is None:
        faults = [each.diagnosis for each in faults_in(answer, healthy)]
        follows = _under_way(base, query.evidence, faults) if faults or is_work else None
        return base.keep(query, answer, follows, is_work or bool(follows))
    if earlier.case_id:
        return replace(answer, query_id=earlier.id)
    votes = {case.id: case.vote for case in answer.cases}
    replace_query(
        base.store, earlier, query.evidence, answer.to_dict(), votes, query.given, is_work
    )
    return replace(answer, query_id=earlier.id)


def _under_way(base: Base, evidence: Evidence, faults: list[str]) -> KeptQuery | None:
    """The latest query of the open work on this fault, which next month's reading then joins."""
    keys = set(map(diagnosis_key, faults))
    for work in open_work(base, evidence.machine) if evidence.machine and evidence.date else ():
        latest = work.latest
        found = [each["diagnosis"] for each in latest.answer.get("findings", [])]
        found += [each.diagnosis for each in work.case.findings] if work.case else []
        same = keys & set(map(diagnosis_key, found)) or not (keys or found)
        is_later = (latest.evidence.date or latest.at)[:10] < (evidence.date or "")[:10]
        if same and is_later and latest.answer.get("condition"):
            return latest
    return None


def _superseded(base: Base, evidence: Evidence) -> KeptQuery | None:
    """A query of this machine and date that holds nothing more; if confirmed, just the same.

    That is the same inspection before a file was added, or a unit or a bearing was given.
    """
    if not (evidence.machine and evidence.date):
        return None
    now = contents(evidence)
    for each in list_readings(base.store, evidence.machine, evidence.date, evidence.date):
        within = each.evidence.date == evidence.date and contents(each.evidence) <= now
        kept = get_query(base.store, each.query_id) if within and each.query_id else None
        if kept and (kept.case_id is None or contents(each.evidence) == now):
            return kept
    return None


def contents(evidence: Evidence) -> set[tuple[object, ...]]:
    """What was observed, however it was described."""
    return {
        (each.attachment.digest, getattr(each.content, "channel", None))
        if each.attachment
        else (each.kind, each.point or evidence.point, each.direction, repr(each.content))
        for each in evidence.observations
    }
