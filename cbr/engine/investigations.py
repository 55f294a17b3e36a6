"""One thread for each fault: its queries, its one case, and what is left to do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from casebase.errors import ConflictError
from casebase.model import Case, Finding
from casebase.store import investigations as stored
from casebase.store.alerts import acknowledge_alerts, alert_of_investigation
from casebase.store.cases import get_case
from casebase.store.history import undo
from casebase.store.investigations import Closing
from casebase.store.queries import KeptQuery, get_query
from cbr.engine.open_base import OpenBase
from cbr.healthy import Healthy

Stage = Literal["failed", "finding", "repair", "outcome", "fixed", "healthy", "closed", "reading"]
# The most pressing first: with several findings, the first that applies is the stage.
STAGES: dict[Stage, str] = {
    "failed": "the repair did not work",
    "finding": "cause to be found",
    "repair": "repair to be made",
    "outcome": "outcome to be recorded",
    "fixed": "fixed",
    "healthy": "nothing was wrong",
    "closed": "closed",
    "reading": "no work is open",
}
OPEN: tuple[Stage, ...] = ("failed", "finding", "repair", "outcome")


@dataclass(frozen=True)
class Investigation:
    """A fault, from its first query to the repair that worked.

    Attributes
    ----------
    id
        Of its first query, such as "q17". Any of its queries also stands for it.
    queries
        The first one and its follow-ups, oldest first.
    case
        What it became, once a finding was recorded.
    stage
        What it waits for, or how it ended: a key of `STAGES`.
    closing
        Who closed it, when and why.
    """

    id: str
    queries: list[KeptQuery]
    case: Case | None
    stage: Stage
    closing: Closing | None = None

    @property
    def latest(self) -> KeptQuery:
        """The last of its queries."""
        return self.queries[-1]

    @property
    def machine(self) -> str | None:
        """As its case names it, or else its last query."""
        return (self.case and self.case.evidence.machine) or self.latest.evidence.machine

    @property
    def is_open(self) -> bool:
        """Whether work is left."""
        return self.stage in OPEN

    @property
    def stage_words(self) -> str:
        """The stage, for people."""
        return STAGES[self.stage]


def investigation_of(base: OpenBase, query_id: str) -> Investigation:
    """The investigation that a kept query belongs to.

    Parameters
    ----------
    base
        From `cbr.open`.
    query_id
        Such as "q17".
    """
    return _loaded(base, get_query(base.store, query_id).investigation, base.register().healthy)


def investigation_of_case(base: OpenBase, case_id: int) -> Investigation | None:
    query = stored.query_of_case(base.store, case_id)
    return investigation_of(base, query.id) if query else None


def open_work(
    base: OpenBase, machine: str | None = None, limit: int = -1, offset: int = 0
) -> list[Investigation]:
    """The investigations that no repair has ended and nobody has closed, last asked about first.

    Parameters
    ----------
    base
        From `cbr.open`.
    machine
        Only this machine's.
    limit, offset
        At most so many, after skipping so many.
    """
    healthy = base.register().healthy
    wanted = islice(
        open_findings(base, machine, healthy), offset, None if limit < 0 else offset + limit
    )
    return [_loaded(base, number, healthy) for number, _, _ in list(wanted)]


def open_findings(
    base: OpenBase, machine: str | None, healthy: Healthy
) -> Iterator[tuple[int, str, tuple[Finding, ...]]]:
    """The open work in brief: each one's number, its machine's `name_key`, and its findings."""
    for number, key, findings in stored.unclosed(base.store, machine):
        if stage_of(findings, healthy) in OPEN:
            yield number, key, findings


def close(base: OpenBase, query_ids: Sequence[str], why: str | None = None) -> list[Investigation]:
    """Take investigations off the open work. Their queries and cases stay.

    Parameters
    ----------
    base
        From `cbr.open`.
    query_ids
        A query of each. Those that are not open are passed over, and not returned.
    why
        The reason, such as "false alarm".
    """
    with base.store.writing():
        found = (investigation_of(base, each) for each in query_ids)
        closed = {each.id: each for each in found if each.is_open}
        for each in closed.values():  # a change each, so that each can be reopened alone
            with base.changing("close", f"closed {each.id}") as change:
                stored.close(change, each.latest, (why or "").strip() or None)
                if alert := alert_of_investigation(base.store, each.latest.investigation):
                    acknowledge_alerts(change, [alert.episode])
        return [investigation_of(base, each) for each in closed]


def reopen(base: OpenBase, *query_ids: str) -> None:
    """All of them or none."""
    with base.store.writing():
        for query_id in query_ids:
            found = investigation_of(base, query_id)
            if found.closing is None:
                raise ConflictError(f"{found.id} is not closed: {found.stage_words}.")
            undo(base.store, base.author, found.closing.change)


def stage_of(findings: Sequence[Finding], healthy: Healthy) -> Stage:
    stages = {_stage(each, healthy) for each in findings} or {"finding"}
    return next(each for each in STAGES if each in stages)


def _stage(found: Finding, healthy: Healthy) -> Stage:
    outcomes = [each.outcome for each in found.repairs]
    if not found.diagnosis:
        return "fixed" if "fixed" in outcomes else "finding"
    if found.diagnosis in healthy:
        return "healthy"
    if "fixed" in outcomes:
        return "fixed"
    return "repair" if not outcomes else "failed" if outcomes[-1] else "outcome"


def _loaded(base: OpenBase, number: int, healthy: Healthy) -> Investigation:
    queries = stored.queries_of(base.store, number)
    latest = queries[-1]
    case = get_case(base.store, latest.case_id) if latest.case_id else None
    stage, closing = stage_of(case.findings if case else (), healthy), None
    if stage in OPEN:
        closing = stored.closing_of(base.store, latest)
        stage = "closed" if closing else stage if latest.is_work else "reading"
    return Investigation(f"q{number}", queries, case, stage, closing)
