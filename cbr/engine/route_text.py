"""A route in words, for the terminal and the reports alike."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from cbr import wording
from cbr.answer import FoundFault
from cbr.engine.priority import faults_in
from cbr.engine.route_visits import Route, Visit
from cbr.features.doubts import BLIND_SPOTS, Rule, unusable
from cbr.features.recording.catalogue import CLEAR
from cbr.healthy import Healthy

NEED_ATTENTION = ("trip", "alarm", "fault", "watch")
NAMES_LISTED = 8  # in a terminal; a report names them all
_WITHOUT_A_FAULT = {
    "trip": "Over the trip limit: find the cause now.",
    "alarm": "Over the alarm limit: find the cause soon.",
    "watch": "Look at the plots, and measure again sooner than usual.",
}


def counts(route: Route) -> str:
    return ", ".join(f"{count} {name}" for name, count in route.machines_by_priority().items())


def velocity(visit: Visit) -> float | None:
    condition = visit.answer and visit.answer.condition
    level = condition.velocity_rms if condition else None
    return level and float(f"{level:.3g}")


def zone(visit: Visit) -> str | None:
    return visit.answer.condition.iso_zone if visit.answer and visit.answer.condition else None


def worst_place(visit: Visit) -> str | None:
    """Where the velocity is highest, such as "MDE H"."""
    condition = visit.answer and visit.answer.condition
    point, direction = (condition.point, condition.direction) if condition else (None, None)
    words = [
        point or (visit.evidence.point if visit.answer else None),
        direction and direction[0].upper(),
    ]
    return " ".join(filter(None, words)) or None


def life_left(visit: Visit) -> str | None:
    return wording.life_left(visit.answer.life) if visit.answer and visit.answer.life else None


def faults_of(visit: Visit, healthy: Healthy) -> list[FoundFault]:
    """A guess from overall levels alone is no ground for a repair."""
    is_guess = visit.only_levels and visit.answer and visit.answer.status != "match"
    return [] if is_guess else faults_in(visit.answer, healthy)


def findings(visit: Visit, healthy: Healthy) -> str:
    answer = visit.answer
    if answer is None:
        return "nothing could be read"
    if answer.status == "unknown" and (doubt := unusable(answer.doubts)):
        return str(doubt.rule)
    if not (faults := faults_of(visit, healthy)):
        if visit.only_levels:
            return "overall levels only"
        if answer.status == "unknown":
            return f"unlike any case{_clear_line(visit)}"
        if any(each.rule == Rule.FAINT_LINE for each in answer.doubts):
            return "a faint bearing line"
        if answer.condition and answer.condition.rises:
            return "a level has risen; no fault found"
        return "no clear fault" if visit.priority == "watch" else "no fault found"
    hedge = "".join(wording.finding(answer).partition("possibly ")[:2])
    found = "; ".join(hedge * (answer.status != "match") + _fault(each) for each in faults)
    simulated = all(case.simulated for each in faults for case in each.cases)
    return found + ", from simulated cases" * simulated


def _clear_line(visit: Visit) -> str:
    """It is worth a look, whatever the cases make of it."""
    lines = [(db, part, p.point or "") for p in visit.places for part, db in p.fault_lines.items()]
    height, part, point = max(lines, default=(0, "", ""))
    where = f" at {point}" * bool(point)
    return f"; a clear {part} line{where} ({height:.0f} dB)" * (height >= CLEAR)


def _fault(fault: FoundFault) -> str:
    where = f" at {fault.point}" if fault.point else ""
    facts = ", ".join(filter(None, [fault.stage, wording.percent(fault.confidence)]))
    return f"{fault.diagnosis}{where} ({facts})"


def actions(visit: Visit, healthy: Healthy, with_record: bool = False) -> list[str]:
    """`with_record` adds how each repair has fared."""
    faults = faults_of(visit, healthy)
    steps = [action_on(each, with_record) for each in faults]
    pressing = {"trip": ("now",), "alarm": ("now", "soon")}.get(visit.priority)
    is_lead = visit.priority == "trip" or (visit.answer and visit.answer.status != "match")
    if not faults or (pressing and is_lead and all(f.urgency not in pressing for f in faults)):
        steps.insert(0, _WITHOUT_A_FAULT.get(visit.priority, ""))
    if visit.only_levels and visit.priority in NEED_ATTENTION:
        steps.append("Take spectra.")
    if visit.answer is None or unusable(visit.answer.doubts):
        steps.append("Measure again.")
    elif visit.unread:
        steps.append(f"Measure again what could not be read ({len(visit.unread)}).")
    if visit.skipped:
        steps.append(f"Measure {', '.join(visit.skipped)}: read last time, but not now.")
    return list(dict.fromkeys(filter(None, steps)))


def details(visit: Visit) -> list[str]:
    """Why, in sentences. What holds for many machines is left to `assumptions`."""
    answer = visit.answer
    if answer is None:
        return []
    doubt = unusable(answer.doubts) if answer.status == "unknown" else None
    lines = [doubt.reason] if doubt else wording.circumstances(answer)
    said = _hints(visit) + _assumed(visit)
    lines += [line for line in wording.condition(answer) if line not in said]
    return lines + (wording.life_sentences(answer.life) if answer.life else [])


def action_on(fault: FoundFault, with_record: bool) -> str:
    record = "".join(f" ({wording.repair_record(each)})" for each in fault.repairs[:1])
    return f"{wording.action(fault).rstrip('.')}{record * with_record}."


def warnings(route: Route, most: int | None = None) -> list[str]:
    """Each once, with the machines that it is about: all, or the first `most`."""
    return route.hints + _by_text(route.visits, _warnings, most)


def assumptions(route: Route, most: int | None = None) -> list[str]:
    """The limits that nobody registered, and why a machine that shows nothing is only `partial`."""
    return _by_text(route.machines, _assumed, most)


def _warnings(visit: Visit) -> list[str]:
    nameless = [] if visit.evidence.machine else ["It names no registered machine."]
    return [
        *nameless,
        *(wording.other_warnings(visit.answer) if visit.answer else ()),
        *_hints(visit),
    ]


def _hints(visit: Visit) -> list[str]:
    return visit.answer.condition.hints if visit.answer and visit.answer.condition else []


def _assumed(visit: Visit) -> list[str]:
    if visit.answer is None:
        return []
    condition = visit.answer.condition
    found = (
        [f"The limits are from {condition.limits_from}."]
        if condition and condition.limits_from
        else []
    )
    if visit.priority == "partial":
        found += [each.reason for each in visit.answer.doubts if each.rule in BLIND_SPOTS]
    return found


def _by_text(
    visits: Iterable[Visit], texts: Callable[[Visit], list[str]], most: int | None
) -> list[str]:
    about: dict[str, dict[str, None]] = defaultdict(dict)
    for visit in visits:
        for text in texts(visit):
            about[text][visit.name] = None
    return [f"{_some(list(names), most or len(names))}: {text}" for text, names in about.items()]


def _some(names: list[str], most: int) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more} more" if more > 0 else "")
