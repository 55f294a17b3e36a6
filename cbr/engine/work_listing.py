"""Investigations and their queries as the front ends show them."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from casebase.cells.text import cell_text
from casebase.model import Case, Evidence, Finding, spelling_key
from casebase.names import BEARING_ORDERS
from casebase.store.queries import KeptQuery
from cbr.answer import RepairRecord
from cbr.engine.investigations import Investigation, stage_of
from cbr.engine.listing import (
    case_facts,
    case_summary,
    inspection_rows,
    query_summary,
    rows_in_brief,
)
from cbr.engine.open_base import OpenBase
from cbr.reuse.repairs import RepairBook
from cbr.reuse.vote import Retrieval

Facts = list[tuple[str, str]]
_PLACE = ("point", "direction")


@dataclass(frozen=True)
class ToTry:
    """A fault that is not mended yet, and the repairs that have not been tried on it."""

    finding: Finding
    repairs: list[RepairRecord]


def left_to_try(base: OpenBase, work: Investigation) -> list[ToTry]:
    """From today's cases, for what was found: the answer may have named another fault."""
    if not (work.case and work.is_open):
        return []
    book, healthy, left = RepairBook(base.library()), base.register().healthy, []
    for found in work.case.findings:
        if stage_of([found], healthy) in ("failed", "repair"):
            tried = {spelling_key(each.action) for each in found.repairs}
            records = book.records(found.diagnosis, work.case.evidence, Retrieval(), None)
            left.append(ToTry(found, [r for r in records if spelling_key(r.repair) not in tried]))
    return left


def given_and_filled_in(given: Evidence, evidence: Evidence) -> tuple[Facts, Facts]:
    """What somebody gave, and what the register or a bearing's number added to it."""
    own = _facts(replace(given, machine=evidence.machine))
    filled = [fact for fact in case_facts(Case(evidence, "")) if fact not in own]
    typed = {(k, v) for row in inspection_rows(given) for k, v in row.items()}
    at_points: dict[object, dict[str, object]] = {}
    for row in inspection_rows(evidence):
        more = {k: v for k, v in row.items() if (k, v) not in typed and k not in _PLACE}
        at_points.setdefault(row["point"] or "", {}).update(more)
    alike: dict[str, list[str]] = {}  # the points of a machine often have one bearing
    for point, more in at_points.items():
        said = ", ".join(f"{_spoken(name)} {cell_text(value)}" for name, value in more.items())
        alike.setdefault(said, []).append(str(point))
    return own, filled + [(", ".join(points), said) for said, points in alike.items() if said]


def _spoken(name: str) -> str:
    return name.upper() if name in BEARING_ORDERS else name.removeprefix("order_").replace("_", " ")


def added_by(query: KeptQuery, earlier: KeptQuery) -> Facts:
    """What a follow-up gave or changed. What it took away is empty."""
    before, now = dict(_facts(earlier.given)), dict(_facts(query.given))
    return [(k, now.get(k, "")) for k in now | before if now.get(k) != before.get(k)]


def _facts(evidence: Evidence) -> Facts:
    return case_facts(Case(evidence, "")) + rows_in_brief(evidence)


def work_summary(work: Investigation) -> dict[str, Any]:
    """For JSON. `diagnosis` is what was found, or else what the latest answer says."""
    found = [each.diagnosis for each in work.case.findings] if work.case else work.latest.answered
    return {
        "id": work.id,
        "machine": work.machine,
        "stage": work.stage,
        "open": work.is_open,
        "diagnosis": " + ".join(found) or None,
        "queries": [
            query_summary(each) | {"status": each.answer["status"], "answered": each.answered}
            for each in work.queries
        ],
        "case": work.case and case_summary(work.case),
        "closed": work.closing and asdict(work.closing),
    }


def whole_summary(base: OpenBase, work: Investigation) -> dict[str, Any]:
    to_try = [
        {"diagnosis": each.finding.diagnosis, "repairs": list(map(asdict, each.repairs))}
        for each in left_to_try(base, work)
    ]
    return work_summary(work) | {"to_try": to_try}
