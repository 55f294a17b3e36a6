"""An inspection: the rows of one visit to a machine as one case or query, and back."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from casebase.cells.text import listed, quoted
from casebase.errors import InputError
from casebase.findings import all_said, check_findings, merged
from casebase.model import (
    CODES,
    SIGNALS,
    TEXT,
    Case,
    Evidence,
    Finding,
    Observation,
    diagnosis_key,
    name_key,
)
from casebase.sensor import SENSED, fit_one_row

T = TypeVar("T")
ROW_IDS = "row_ids"  # in a case's meta, when its rows had ids of their own


def joined(evidences: Sequence[Evidence]) -> Evidence:
    """The rows of one inspection as one piece of evidence.

    Parameters
    ----------
    evidences
        Of one machine. Each observation keeps its point, speed and orders: on the evidence if
        all share them, and else as its own. Codes and text are joined. The date is the earliest.
    """
    if len(evidences) == 1:
        return evidences[0]
    machines = {name_key(row.machine): row.machine for row in evidences if row.machine}
    if len(machines) > 1:
        raise InputError(
            f"An inspection is of one machine, not of {listed(list(machines.values()))}."
            " Give each its own."
        )
    seen = [row.at(each) for row in evidences for each in row.observations if has_place(each)]
    general = [row for row in evidences if not any(map(has_place, row.observations))]
    shared = _shared(seen or general, general)
    observations: list[Observation] = []
    for each in (_against(shared, row) for row in seen):
        if each not in observations:
            observations.append(each)
    said = [each for row in evidences for each in row.observations if not has_place(each)]
    codes = dict.fromkeys(each.content for each in said if each.kind == CODES)
    words = {
        CODES: tuple(chain.from_iterable(codes)),
        TEXT: all_said(each.content for each in said if each.kind == TEXT),
    }
    return replace(
        shared,
        observations=(*(Observation(*each) for each in words.items() if each[1]), *observations),
        line_frequency=_first(row.line_frequency for row in evidences),
        poles=_first(row.poles for row in evidences),
        machine=_first(row.machine for row in evidences),
        machine_type=_first(row.machine_type for row in evidences),
        date=min(filter(None, (row.date for row in evidences)), default=None),
        rpm_is_registered=any(row.rpm_is_registered for row in evidences),
    )


def has_place(observation: Observation) -> bool:
    """Codes and text speak of the whole machine, unless they name a place."""
    return observation.kind not in (CODES, TEXT) or bool(observation.point or observation.direction)


def _shared(seen: list[Evidence], general: list[Evidence]) -> Evidence:
    """The point, speed and orders that hold for an observation that has none of its own.

    A speed that is given once holds for all. Orders are a bearing's, so they must be given for all.
    """
    points = {name_key(row.point) for row in seen}
    speeds = [row.rpm for row in (*seen, *general) if row.rpm is not None]
    is_open = len(set(speeds)) > 1 and any(row.rpm is None for row in seen)
    first, *others = [row for row in seen if row.signals] or seen
    orders = {k: v for row in general if not row.point for k, v in row.orders.items()}
    orders |= {k: v for k, v in first.orders.items() if all(r.orders.get(k) == v for r in others)}
    return Evidence(
        point=seen[0].point if len(points) == 1 else None,
        rpm=None if is_open else max(sorted(speeds), key=speeds.count, default=None),
        orders=orders,
    )


def _against(shared: Evidence, row: Evidence) -> Observation:
    return replace(
        row.observations[0],
        point=None if shared.point else row.point,
        rpm=None if row.rpm == shared.rpm else row.rpm or None,
        orders={
            name: order for name, order in row.orders.items() if shared.orders.get(name) != order
        },
    )


def joined_cases(rows: Sequence[Case], healthy: Container[str] = ()) -> Case:
    """As `joined`, with the findings and the bookkeeping. A row may lack its diagnosis."""
    if len(rows) == 1:
        return rows[0]
    names = dict.fromkeys(name for row in rows for name in row.meta)
    meta = {name: all_said(row.meta.get(name) for row in rows) or "" for name in names}
    keys = list(dict.fromkeys(row.key for row in rows if row.key))
    standing = next((row for row in rows if row.state != "active"), rows[0])
    return Case(
        joined([row.evidence for row in rows]),
        findings=_findings(rows, healthy),
        key=_first(keys),
        source=all_said(row.source for row in rows),
        notes=all_said(row.notes for row in rows),
        meta=meta | ({ROW_IDS: "; ".join(keys)} if len(keys) > 1 else {}),
        state=standing.state,
        state_reason=standing.state_reason,
        pinned=any(row.pinned for row in rows),
        simulated=any(row.simulated for row in rows),
        uuid=_first(row.uuid for row in rows),
    )


def _findings(rows: Sequence[Case], healthy: Container[str]) -> tuple[Finding, ...]:
    """Where the rows' diagnoses differ, each is at its row's point."""
    solved = [row for row in rows if row.diagnosis]
    named = [{diagnosis_key(each.diagnosis) for each in row.findings} for row in solved]
    for row in solved:
        check_findings(row.findings, healthy)
    faulty = [row for row in solved if row.diagnosis not in healthy]
    found = merged(
        each
        if each.point or all(diagnosis_key(each.diagnosis) in names for names in named)
        else replace(each, point=row.evidence.point)
        for row in faulty
        for each in row.findings
    ) or merged(
        replace(each, diagnosis=solved[0].diagnosis) for row in solved for each in row.findings
    )
    for row in rows:
        if found and not row.diagnosis and row.findings[0] != Finding(""):
            found = _with_details(found, row)
    return found or merged(each for row in rows for each in row.findings)


def _with_details(found: tuple[Finding, ...], row: Case) -> tuple[Finding, ...]:
    """With the repair or severity of a row that does not name its diagnosis."""
    here = [each for each in found if name_key(each.point) == name_key(row.evidence.point)]
    owner, *rivals = here or found
    if rivals:
        raise InputError(
            "a repair, severity or component has no diagnosis beside it, and may belong to"
            f" {quoted(owner.diagnosis)} or {quoted(rivals[0].diagnosis)}. Fill that in."
        )
    return merged([*found, replace(row.findings[0], diagnosis=owner.diagnosis, point=owner.point)])


def rows_of(evidence: Evidence) -> list[Evidence]:
    """A row for each point and direction. Of evidence that `joined` made, it makes that again."""
    rows: list[Evidence] = []
    after: dict[str, int] = {}  # observations of one kind must stay in their order
    # The signals set the order of the rows, and the rest goes beside them.
    for each in sorted(evidence.observations, key=lambda each: each.kind not in SIGNALS):
        if not has_place(each):
            continue
        new = replace(
            evidence.at(each), observations=(replace(each, point=None, rpm=None, orders={}),)
        )
        fitting = (at for at in range(after.get(each.kind, 0), len(rows)) if _fit(rows[at], new))
        at = next(fitting, len(rows))
        beside = rows[at].observations if at < len(rows) else ()
        rows[at : at + 1] = [replace(new, observations=(*beside, *new.observations))]
        after[each.kind] = at + 1
    if not rows:
        return [evidence]
    words = (each for each in evidence.observations if not has_place(each))
    return [replace(rows[0], observations=(*words, *rows[0].observations)), *rows[1:]]


def _fit(row: Evidence, other: Evidence) -> bool:
    both = (*row.observations, *other.observations)
    same = (row.point, row.rpm, row.orders) == (other.point, other.rpm, other.orders)
    return same and fit_one_row(each for each in both if each.kind in SENSED)


def place_of(row: Evidence) -> str:
    """Such as "MDE axial"."""
    direction = _first(each.direction for each in row.observations)
    return " ".join(filter(None, (row.point, direction)))


def _first(values: Iterable[T | None]) -> T | None:
    return next(filter(None, values), None)
