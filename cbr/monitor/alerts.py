"""What an operator does with alerts, and how they are worded."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from typing import Any

from casebase.errors import ConflictError, InputError
from casebase.model import Case
from casebase.store.alerts import (
    Alert,
    AlertDetails,
    acknowledge_alerts,
    get_alert,
    list_alerts,
    standing_alerts,
)
from cbr.engine.base import Base
from cbr.engine.confirming import confirm
from cbr.engine.on_record import UNSEEN, already_found

MOST_LISTED = 20  # alerts in a line of the history
_NO_CASE = {
    "silent sensor": "missing readings",
    "lost data": "missing readings",
    "sensor fault": "a faulty sensor's readings",
}


def headline(finding: AlertDetails) -> str:
    if finding.kind == "silent sensor":
        return f"Silent: {', '.join(finding.sensors) or 'the whole stream'}"
    if finding.kind == "lost data":
        return f"Readings were lost: {finding.problem}"
    if finding.kind == "sensor fault":
        return f"Check the sensor: {finding.problem}"
    if finding.diagnosis is None:
        return "Novel anomaly"
    return f"{'Likely' if finding.status == 'match' else 'Possibly'} {' and '.join(finding.faults)}"


def gist(finding: AlertDetails) -> str:
    """What a person who acts on an alert must have seen. Growing surer changes nothing in it."""
    name = " and ".join(sorted(finding.faults)) or finding.problem or finding.kind
    return f"{name} ({', '.join(sorted(finding.sensors))})" if finding.sensors else name


@contextmanager
def as_seen(base: Base, episode: int, seen: str | None) -> Iterator[None]:
    """Act on an alert only if it still has the `gist` that was seen. Monitors wait meanwhile."""
    with base.store.writing() if seen else nullcontext():
        if seen and seen != (now := gist(get_alert(base.store, episode).finding)):
            raise ConflictError(
                f"Alert {episode} has changed from {seen} to {now}. Nothing was saved."
                " Look at it again."
            )
        yield


def alert_summary(alert: Alert) -> dict[str, Any]:
    whole = asdict(alert)
    for name in ("stream_id", "first_row", "last_row"):
        del whole[name]
    finding = whole.pop("finding")
    return {**whole, **finding, "headline": headline(alert.finding), "gist": gist(alert.finding)}


def stored_alert(base: Base, episode: int) -> Alert:
    return get_alert(base.store, episode)


def stored_alerts(base: Base, limit: int = -1, offset: int = 0) -> list[Alert]:
    """Unacknowledged ones first, then open ones, then the newest."""
    return list_alerts(base.store, limit, offset)


def can_become_case(alert: Alert) -> bool:
    return alert.query_id is not None and alert.finding.kind not in _NO_CASE


def acknowledge(base: Base, *episodes: int) -> list[int]:
    """Say that someone has seen these alerts. Gives those that nobody had acknowledged before.

    Parameters
    ----------
    base
        The base that holds them.
    episodes
        The alerts' numbers.
    """
    with base.store.writing():
        return _acknowledge(base, [get_alert(base.store, each) for each in episodes])


def acknowledge_all(base: Base, through: int | None = None) -> list[int]:
    """`through` is the number of the last one seen, so that a later alarm still sounds."""
    with base.store.writing():
        standing = standing_alerts(base.store)
        return _acknowledge(base, (a for a in standing if through is None or a.episode <= through))


def _acknowledge(base: Base, alerts: Iterable[Alert]) -> list[int]:
    if new := sorted({each.episode for each in alerts if not each.acknowledged_by}):
        listed = ", ".join(map(str, new[:MOST_LISTED]))
        more = f" and {len(new) - MOST_LISTED:,} more" if new[MOST_LISTED:] else ""
        summary = f"acknowledged alert{'s' * (len(new) > 1)} {listed}{more}"
        with base.changing("acknowledge", summary) as change:
            acknowledge_alerts(change, new)
    return new


def confirm_alert(
    base: Base,
    episode: int,
    diagnosis: str | Sequence[str] | None = None,
    *,
    revision: int = UNSEEN,
    notes: str | None = None,
    **solution: str | None,
) -> Case:
    """Its evidence becomes a case, by default under the names that it has so far.

    `solution` is that of the first fault. To correct a finding, give the `revision` of its case.
    """
    alert = get_alert(base.store, episode)
    if about := _NO_CASE.get(alert.finding.kind):
        raise InputError(f"Alert {episode} is about {about}, which make no case.")
    if alert.query_id is None:
        raise InputError(f"The evidence of alert {episode} is no longer kept, so it makes no case.")
    found = base.case(alert.case_id) if alert.case_id else None
    if found and found.revision != revision:
        raise already_found(base, alert, found)
    recorded = [each.diagnosis for each in found.findings] if found else []
    given = [diagnosis] if diagnosis and isinstance(diagnosis, str) else diagnosis
    if not (named := given or recorded or alert.finding.faults):
        raise InputError(f"Alert {episode} names no fault. Give the diagnosis that you found.")
    details = {name: [value, *[None] * (len(named) - 1)] for name, value in solution.items()}
    return confirm(base, alert.query_id, {"diagnosis": named, **details}, notes, seen=revision)


def dismiss_alert(base: Base, episode: int, revision: int = UNSEEN) -> Case | None:
    """Its evidence becomes a healthy case. An alert that can make none is only acknowledged."""
    if not can_become_case(get_alert(base.store, episode)):
        acknowledge(base, episode)
        return None
    healthy, library = base.register().healthy, base.library()
    used = Counter(library["diagnosis"][healthy.mask(library.diagnoses, library.labels)].tolist())
    usual = max(used, key=used.__getitem__, default=healthy.names[0])
    return confirm_alert(base, episode, usual, revision=revision)
