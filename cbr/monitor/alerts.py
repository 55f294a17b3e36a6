"""What an operator does with alerts, and how they are worded."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from casebase.errors import InputError
from casebase.model import Case
from casebase.store.alerts import Alert, AlertDetails, acknowledge_alert, get_alert, list_alerts
from cbr.engine.base import Base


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


def alert_summary(alert: Alert) -> dict[str, Any]:
    whole = asdict(alert)
    for name in ("stream_id", "first_row", "last_row"):
        del whole[name]
    finding = whole.pop("finding")
    return {**whole, **finding, "headline": headline(alert.finding)}


def stored_alert(base: Base, episode: int) -> Alert:
    return get_alert(base.store, episode)


def stored_alerts(base: Base, limit: int = -1, offset: int = 0) -> list[Alert]:
    """Open ones first, then the newest."""
    return list_alerts(base.store, limit, offset)


def acknowledge(base: Base, episode: int) -> None:
    acknowledge_alert(base.store, episode, base.author)


def confirm_alert(
    base: Base, episode: int, diagnosis: str | None = None, **solution: str | None
) -> Case:
    """Its evidence becomes a case, by default under the names that it has so far."""
    alert = get_alert(base.store, episode)
    if alert.finding.kind == "silent sensor":
        raise InputError(f"Alert {episode} is about missing readings, which make no case.")
    if alert.query_id is None:
        raise InputError(f"The evidence of alert {episode} is no longer kept, so it makes no case.")
    found = [each.diagnosis for each in base.case(alert.case_id).findings] if alert.case_id else []
    if not (named := diagnosis or found or alert.finding.faults):
        raise InputError(f"Alert {episode} names no fault. Give the diagnosis that you found.")
    case = base.confirm(alert.query_id, named, **solution)
    acknowledge(base, episode)
    return case


def dismiss_alert(base: Base, episode: int) -> Case | None:
    """Its evidence becomes a healthy case. An alert without any is only acknowledged."""
    if get_alert(base.store, episode).query_id is None:
        acknowledge(base, episode)
        return None
    healthy, library = base.register().healthy, base.library()
    used = Counter(library["diagnosis"][healthy.mask(library.diagnoses, library.labels)].tolist())
    return confirm_alert(base, episode, max(used, key=used.__getitem__, default=healthy.names[0]))
