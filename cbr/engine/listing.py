"""Cases and queries as the front ends show them."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

import orjson

from casebase.after_repair import AMOUNTS, TECHNICIAN
from casebase.cells.text import cell_text
from casebase.findings import all_said, diagnoses_of
from casebase.flattened import fields_of
from casebase.inspection import has_place, rows_of
from casebase.model import (
    MEASUREMENTS,
    SIGNALS,
    VELOCITY,
    Attachment,
    Case,
    Evidence,
    Finding,
    best_repair,
    repairs_from_json,
)
from casebase.spending import Spending
from casebase.store.queries import KeptQuery
from cbr.engine.storing import StoredCase
from cbr.wording import NO_CAUSE, money

BRIEF = 40
_WRITTEN = re.compile(r"(notes|text|source|key|machine|diagnosis|severity|component)\b")


def case_summary(case: Case) -> dict[str, Any]:
    """For JSON. `id` is the case's number and `key` the user's own id.

    `diagnosis`, `recording` and the like are the first of their kind; `findings` and, for an
    inspection, `rows` hold all.
    """
    evidence, findings = case.evidence, list(map(_finding_summary, case.findings))
    return {
        "id": case.id,
        "diagnosis": case.diagnosis,
        "repair": case.repair,
        "machine": evidence.machine,
        "codes": list(evidence.codes),
        "text": evidence.text,
        "measurements": evidence.measurements,
        **{kind: (file := evidence.content(kind)) and file.attachment.name for kind in SIGNALS},
        "direction": next(
            (each.direction for each in evidence.observations if each.direction), None
        ),
        "bearing": next((each.bearing for each in evidence.observations if each.bearing), None),
        "rows": inspection_rows(evidence),
        "series": evidence.series.name if evidence.series else None,
        "rpm": evidence.rpm,
        "orders": evidence.orders,
        "machine_type": evidence.machine_type,
        "point": evidence.point,
        "date": evidence.date,
        "findings": findings,
        "repairs": findings[0]["repairs"],
        "severity": case.severity,
        "component": case.component,
        **Spending.of(case.meta)._asdict(),
        TECHNICIAN: case.meta.get(TECHNICIAN),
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


def _finding_summary(finding: Finding) -> dict[str, Any]:
    return {
        "diagnosis": finding.diagnosis,
        "point": finding.point,
        "severity": finding.severity,
        "component": finding.component,
        "repair": best_repair(finding.repairs),
        "repairs": [{"repair": each.action, "outcome": each.outcome} for each in finding.repairs],
    }


def case_facts(case: Case) -> list[tuple[str, str]]:
    """Each filled field, under the name that `edit` takes, except those of `inspection_rows`."""
    evidence = case.evidence
    if _is_inspection(evidence):
        words = [each for each in evidence.observations if not has_place(each)]
        case = replace(case, evidence=replace(evidence, observations=tuple(words)))
    return [(name, cell_text(value)) for name, value in _shown(case).items()]


def inspection_rows(evidence: Evidence) -> list[dict[str, object]]:
    """What each point and direction has of its own. Empty unless there are several."""
    if not _is_inspection(evidence):
        return []
    shared = {"rpm": evidence.rpm, **evidence.orders}
    rows = []
    for row in rows_of(evidence):
        own = filter(has_place, row.observations)
        bare = Evidence(observations=own, point=row.point, rpm=row.rpm, orders=row.orders)
        fields = {k.removeprefix("field:"): v for k, v in _shown(Case(bare, "")).items()}
        place = {name: fields.get(name) for name in ("point", "direction")}
        rows.append(place | {name: v for name, v in fields.items() if shared.get(name) != v})
    return rows


def rows_in_brief(evidence: Evidence) -> list[tuple[str, str]]:
    """The place and the contents of each of `inspection_rows`."""
    return [
        (
            " ".join(str(part) for part in (row.pop("point"), row.pop("direction")) if part),
            ", ".join(f"{name} {cell_text(value)}" for name, value in row.items()),
        )
        for row in inspection_rows(evidence)
    ]


def _is_inspection(evidence: Evidence) -> bool:
    return len(evidence.observations) > 1 and len(rows_of(evidence)) > 1


def _shown(case: Case) -> dict[str, object]:
    return {k: v.name if isinstance(v, Attachment) else v for k, v in fields_of(case).items()}


def evidence_in_brief(evidence: Evidence, most: int | None = BRIEF) -> str:
    """Each part has at `most` so many characters."""
    measured = [each.content for each in evidence.observations if each.kind == MEASUREMENTS]
    levels = [level for each in measured if isinstance(level := each.get(VELOCITY), float)]
    count = sum(map(len, measured)) - len(levels)
    files = [attachment.name for attachment in evidence.attachments]
    if len(files) > 2:
        kinds = Counter(each.kind for each in evidence.observations if each.attachment)
        files = [_counted(number, kind.replace("_", " ")) for kind, number in kinds.items()]
    points = {each.point for each in evidence.observations if each.point}
    parts = [
        points and _counted(len(points), "point"),
        *files,
        " ".join(evidence.codes),
        evidence.text,
        levels and f"{'up to ' * (len(levels) > 1)}{max(levels):.3g} mm/s",
        count and _counted(count, "measurement"),
    ]
    texts = (str(part) for part in parts if part)
    return ", ".join(
        f"{text[: most - 1]}…" if most and len(text) > most else text for text in texts
    )


def _counted(number: int, noun: str) -> str:
    plural = noun if noun.endswith("s") else re.sub("spectrums$", "spectra", f"{noun}s")
    return f"{number} {noun if number == 1 else plural}"


def repairs_in_brief(case: Case) -> str | None:
    """The best repair of each finding."""
    return all_said(best_repair(each.repairs) for each in case.findings)


def cause_of(case: Case) -> str:
    return diagnoses_of(case) if case.diagnosis else f"({NO_CAUSE})"


def after_repair_in_brief(case: Case) -> list[str | None]:
    """The cost with its currency, the hours of labour and of downtime, and the technician."""
    cost, *others = map(case.meta.get, (*AMOUNTS, TECHNICIAN))
    spent = Spending.of(case.meta)
    return [cost if spent.cost is None else money(spent.cost, spent.currency, bare=True), *others]


def stored_text(value: object, column: str) -> str:
    """A value in a case's history, where lists and objects are JSON."""
    if value is None:
        return "(empty)"
    if re.fullmatch(r"repairs( \d+)?", column):
        attempts = repairs_from_json(str(value))
        return "; ".join(f"{a.action} ({a.outcome})" if a.outcome else a.action for a in attempts)
    match stored_data(value, column):
        case {"digest": _, "name": name, **details}:
            said = (f"{key} {_cells(each)}" for key, each in details.items())
            return ", ".join([name, *said])
        case dict(items):
            return ", ".join(f"{name} {cell_text(each)}" for name, each in items.items())
        case list(items):
            return _cells(items)
    return ("yes" if value else "no") if column in ("pinned", "simulated") else cell_text(value)


def stored_data(value: object, column: str) -> object:
    """None for what people wrote, however much it looks like JSON."""
    with suppress(orjson.JSONDecodeError):
        return None if _WRITTEN.match(column) else orjson.loads(str(value))
    return None


def _cells(value: object) -> str:
    return " ".join(map(cell_text, value if isinstance(value, list) else [value]))


def stored_summary(stored: StoredCase) -> dict[str, Any]:
    return case_summary(stored.case) | {k: v for k, v in vars(stored).items() if k != "case"}


def query_summary(query: KeptQuery) -> dict[str, Any]:
    return {
        "query_id": query.id,
        "at": query.at,
        "author": query.author,
        "machine": query.evidence.machine,
        "evidence": evidence_in_brief(query.evidence),
    }
