"""A finding is never replaced by someone who has not seen it."""

from casebase.errors import ConflictError
from casebase.findings import diagnoses_of
from casebase.model import Case, Finding, diagnosis_key
from casebase.store.alerts import Alert
from casebase.store.history import LogEntry, case_history
from casebase.store.queries import KeptQuery
from cbr.engine.open_base import OpenBase

UNSEEN = 0  # as a revision: of someone who takes it that there is no finding yet
_FINDING = ("confirm", "dismiss", "edit")


def require_seen(query: KeptQuery, case: Case, revision: int | None) -> None:
    if case.revision != revision:
        raise ConflictError(
            f"{query.id} is already confirmed as {diagnoses_of(case)} (case {case.id},"
            f" revision {case.revision}). Load it again to see that; then you can correct it."
        )


def recorded_by(base: OpenBase, case_id: int) -> LogEntry | None:
    """The last standing change that said what was found."""
    said = (each for each in case_history(base.store, case_id) if each.action in _FINDING)
    return next((each for each in reversed([*said]) if not each.undone_by), None)


def already_found(base: OpenBase, alert: Alert, case: Case) -> ConflictError:
    by = f" by {entry.author}" if (entry := recorded_by(base, case.id)) else ""
    repairs = "".join(f"; repair: {r.action}" for each in case.findings for r in each.repairs)
    return ConflictError(
        f"Alert {alert.episode} was already found to be {diagnoses_of(case)}{by} (case {case.id},"
        f" revision {case.revision}{repairs}). Nothing was changed."
        " To replace that, give --correct."
    )


def only_adds(before: Case, after: Case) -> bool:
    """Such as the next repair, or the outcome of the last."""
    return before.notes in (None, after.notes) and all(
        any(_holds(old, new) for new in after.findings) for old in before.findings
    )


def _holds(old: Finding, new: Finding) -> bool:
    details = zip(
        *((each.severity, each.component, each.point) for each in (old, new)), strict=True
    )
    return (
        diagnosis_key(old.diagnosis) == diagnosis_key(new.diagnosis)
        and all(was in (None, now) for was, now in details)
        and all(
            any(
                was.action == now.action and was.outcome in (None, now.outcome)
                for now in new.repairs
            )
            for was in old.repairs
        )
    )
