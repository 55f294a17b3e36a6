"""Cases as rows of the `cases` table, and back."""

import hashlib
from collections.abc import Mapping
from typing import Any

import orjson

from casebase.model import Case, Evidence, RecordingFile, repairs_from_json, spelling_key
from casebase.names import TACHOMETER
from casebase.store.attachments import stored_attachment
from casebase.store.connection import Store

Row = dict[str, Any]

EVIDENCE_COLUMNS = (
    *("machine", "machine_type", "point", "date", "rpm", "orders", "line_frequency", "poles"),
    *("codes", "text", "recording", "series", "measurements"),
)
CASE_COLUMNS = (
    *("diagnosis", "diagnosis_key", "state", "state_reason", "pinned", "simulated", "key"),
    *("repairs", "severity", "component", "source", "notes", "meta"),
    *EVIDENCE_COLUMNS,
)


def to_json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _json_or_null(value: object) -> str | None:
    """Sorted, so that the order of a table's columns does not change a row's content."""
    options = orjson.OPT_SORT_KEYS | orjson.OPT_SERIALIZE_NUMPY
    return orjson.dumps(value, option=options).decode() if value else None


def _real(value: float | None) -> float | None:
    """As SQLite gives it back, so that a stored row keeps its hash."""
    return None if value is None else float(value) + 0.0


def _load(text: str | None) -> Any:
    return orjson.loads(text) if text else None


def evidence_row(evidence: Evidence) -> Row:
    recording, series = evidence.recording, evidence.series
    return {
        "machine": evidence.machine,
        "machine_type": evidence.machine_type,
        "point": evidence.point,
        "date": evidence.date,
        "rpm": _real(evidence.rpm),
        "orders": _json_or_null(evidence.orders),
        "line_frequency": _real(evidence.line_frequency),
        "poles": evidence.poles,
        "codes": _json_or_null(evidence.codes),
        "text": evidence.text,
        "recording": recording
        and _json_or_null(
            {
                "name": recording.attachment.name,
                "digest": recording.attachment.digest,
                "channel": recording.channel,
                "sample_rate": recording.sample_rate,
                "quantity": recording.quantity,
                "unit": recording.unit,
                "channel_names": recording.channel_names,
            }
            # Only where given, so that other rows keep their hash.
            | {key: value for key in TACHOMETER if (value := getattr(recording, key))}
        ),
        "series": series and _json_or_null({"name": series.name, "digest": series.digest}),
        "measurements": _json_or_null(evidence.measurements),
    }


def case_row(case: Case) -> Row:
    """The values of CASE_COLUMNS, in that order."""
    return {
        "diagnosis": case.diagnosis,
        "diagnosis_key": spelling_key(case.diagnosis),
        "state": case.state,
        "state_reason": case.state_reason,
        "pinned": int(case.pinned),
        "simulated": int(case.simulated),
        "key": case.key,
        "repairs": _json_or_null([[repair.action, repair.outcome] for repair in case.repairs]),
        "severity": case.severity,
        "component": case.component,
        "source": case.source,
        "notes": case.notes,
        "meta": _json_or_null(case.meta),
        **evidence_row(case.evidence),
    }


def content_hash(row: Row) -> bytes:
    """Equal for rows that say the same, however the diagnosis is spelt."""
    return hashlib.sha256(orjson.dumps(list(row.values())[1:])).digest()[:16]


def evidence_from_row(store: Store, row: Mapping[str, Any]) -> Evidence:
    recording, series = _load(row["recording"]), _load(row["series"])
    return Evidence(
        recording=recording
        and RecordingFile(
            stored_attachment(store, recording["name"], recording["digest"]),
            recording["channel"],
            recording["sample_rate"],
            recording["quantity"],
            recording["unit"],
            tuple(recording["channel_names"]),
            *map(recording.get, TACHOMETER),
        ),
        series=series and stored_attachment(store, series["name"], series["digest"]),
        codes=tuple(_load(row["codes"]) or ()),
        text=row["text"],
        measurements=_load(row["measurements"]) or {},
        rpm=row["rpm"],
        orders=_load(row["orders"]) or {},
        line_frequency=row["line_frequency"],
        poles=row["poles"],
        machine=row["machine"],
        machine_type=row["machine_type"],
        point=row["point"],
        date=row["date"],
    )


def case_from_row(store: Store, row: Mapping[str, Any]) -> Case:
    return Case(
        evidence=evidence_from_row(store, row),
        diagnosis=row["diagnosis"],
        repairs=repairs_from_json(row["repairs"]),
        severity=row["severity"],
        component=row["component"],
        key=row["key"],
        source=row["source"],
        notes=row["notes"],
        meta=_load(row["meta"]) or {},
        state=row["state"],
        state_reason=row["state_reason"],
        pinned=bool(row["pinned"]),
        simulated=bool(row["simulated"]),
        uuid=row["uuid"],
        id=row["id"],
        revision=row["revision"],
    )
