"""Cases and evidence as rows, and back."""

from collections.abc import Callable, Iterable
from typing import Any

import orjson

from casebase.errors import InputError
from casebase.model import (
    Attachment,
    Case,
    Evidence,
    Finding,
    Observation,
    diagnosis_key,
)
from casebase.plain import Plain, finding_from, observation_from, plain_finding, plain_observation
from casebase.store.attachments import stored_attachment
from casebase.store.columns import Row, sorted_json
from casebase.store.connection import Store


def to_json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def from_json(text: str | None) -> Any:
    return orjson.loads(text) if text else None


def evidence_row(evidence: Evidence) -> Row:
    return {
        "machine": evidence.machine,
        "machine_type": evidence.machine_type,
        "point": evidence.point,
        "date": evidence.date,
        "rpm": _real(evidence.rpm),
        "orders": sorted_json(evidence.orders),
        "line_frequency": _real(evidence.line_frequency),
        "poles": evidence.poles,
        "observations": sorted_json([plain_observation(each) for each in evidence.observations]),
    }


def findings_row(findings: Iterable[Finding]) -> Row:
    first, *others = map(_finding_row, findings)
    return first | {"repairs": sorted_json(first["repairs"]), "other_findings": sorted_json(others)}


def findings_from_row(row: Row) -> tuple[Finding, ...]:
    first = row | {"repairs": from_json(row["repairs"])}
    return tuple(map(finding_from, (first, *(from_json(row["other_findings"]) or ()))))


def case_row(case: Case) -> Row:
    """The values of CASE_COLUMNS, in that order."""
    return {
        **findings_row(case.findings),
        "state": case.state,
        "state_reason": case.state_reason,
        "pinned": int(case.pinned),
        "simulated": int(case.simulated),
        "key": case.key,
        "source": case.source,
        "notes": case.notes,
        "meta": sorted_json(case.meta),
        **evidence_row(case.evidence),
    }


def respelt(row: Row, spelling: Callable[[str, str], str]) -> Row:
    """Changes a case's row in place. `spelling` is given each diagnosis's key and name."""
    others = from_json(row["other_findings"]) or ()
    for each in (row, *others):
        each["diagnosis"] = spelling(each["diagnosis_key"], each["diagnosis"])
    row["other_findings"] = sorted_json(others)
    return row


def observations_from_json(store: Store, text: str | None) -> list[Observation]:
    def attach(file: Plain) -> Attachment:
        return stored_attachment(store, file["name"], file["digest"])

    try:
        return [observation_from(each, attach) for each in from_json(text) or ()]
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{store.path} holds damaged evidence. Run `cbr check`.") from None


def evidence_from_row(store: Store, row: Row) -> Evidence:
    return Evidence(
        observations=observations_from_json(store, row["observations"]),
        rpm=row["rpm"],
        orders=from_json(row["orders"]),
        line_frequency=row["line_frequency"],
        poles=row["poles"],
        machine=row["machine"],
        machine_type=row["machine_type"],
        point=row["point"],
        date=row["date"],
    )


def case_from_row(store: Store, row: Row) -> Case:
    return Case(
        evidence_from_row(store, row),
        findings=findings_from_row(row),
        key=row["key"],
        source=row["source"],
        notes=row["notes"],
        meta=from_json(row["meta"]),
        state=row["state"],
        state_reason=row["state_reason"],
        pinned=bool(row["pinned"]),
        simulated=bool(row["simulated"]),
        uuid=row["uuid"],
        id=row["id"],
        revision=row["revision"],
    )


def _finding_row(finding: Finding) -> Row:
    return plain_finding(finding) | {"diagnosis_key": diagnosis_key(finding.diagnosis)}


def _real(value: float | None) -> float | None:
    """As SQLite gives it back, so that a stored row keeps its hash."""
    return None if value is None else float(value) + 0.0
