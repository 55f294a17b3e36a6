"""Cases and queries as the front ends show them."""

from typing import Any

from casebase.cells.text import cell_text
from casebase.fields import fields_of
from casebase.model import Attachment, Case, Evidence
from casebase.store.queries import KeptQuery
from cbr.engine.storing import StoredCase

BRIEF = 40


def case_summary(case: Case) -> dict[str, Any]:
    """For JSON. `id` is the case's number and `key` the user's own id."""
    evidence = case.evidence
    return {
        "id": case.id,
        "diagnosis": case.diagnosis,
        "repair": case.repair,
        "machine": evidence.machine,
        "codes": list(evidence.codes),
        "text": evidence.text,
        "measurements": evidence.measurements,
        "recording": evidence.recording.attachment.name if evidence.recording else None,
        "series": evidence.series.name if evidence.series else None,
        "rpm": evidence.rpm,
        "orders": evidence.orders,
        "machine_type": evidence.machine_type,
        "point": evidence.point,
        "date": evidence.date,
        "repairs": [{"repair": each.action, "outcome": each.outcome} for each in case.repairs],
        "severity": case.severity,
        "component": case.component,
        "source": case.source,
        "notes": case.notes,
        "meta": case.meta,
        "key": case.key,
        "uuid": case.uuid,
        "revision": case.revision,
        "state": case.state,
        "state_reason": case.state_reason,
        "pinned": case.pinned,
        "simulated": case.simulated,
    }


def case_facts(case: Case) -> list[tuple[str, str]]:
    """Each filled field, under the name that `edit` takes."""
    return [
        (name, value.name if isinstance(value, Attachment) else cell_text(value))
        for name, value in fields_of(case).items()
        if value not in (None, "")
    ]


def evidence_in_brief(evidence: Evidence) -> str:
    count = len(evidence.measurements)
    parts = [
        *(attachment.name for attachment in evidence.attachments),
        " ".join(evidence.codes),
        evidence.text,
        count and f"{count} measurement{'s' * (count > 1)}",
    ]
    return ", ".join(p if len(p) <= BRIEF else f"{p[: BRIEF - 1]}…" for p in parts if p)


def stored_summary(stored: StoredCase) -> dict[str, Any]:
    return case_summary(stored.case) | {"warnings": stored.warnings}


def query_summary(query: KeptQuery) -> dict[str, Any]:
    return {
        "query_id": query.id,
        "at": query.at,
        "author": query.author,
        "machine": query.evidence.machine,
        "evidence": evidence_in_brief(query.evidence),
    }
