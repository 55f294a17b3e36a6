"""A round of readings, diagnosed in one go, with the worst machines first."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from casebase.errors import InputError
from casebase.model import Evidence, name_key
from casebase.names import field_named
from casebase.tables import CaseTable
from cbr.answer import Answer
from cbr.engine.answering import Answerer, QueryOptions
from cbr.engine.base import Base
from cbr.engine.extraction import Extractor
from cbr.engine.readings import keep_once
from cbr.features.doubts import BLIND_SPOTS, Rule, unusable
from cbr.features.extract import Query
from cbr.healthy import Healthy
from cbr.plant.route_folder import fields_in_path, recordings_in

PRIORITIES = ("trip", "alarm", "fault", "retake", "watch", "partial", "ok")
SIGNS = {Rule.FAINT_LINE, Rule.OTHER_ORDERS}

Reading = tuple[str, Evidence]  # its file or row, and what was measured


@dataclass(frozen=True)
class RouteReading:
    """`fault_chance` is the confidence that is left over for all but the healthy diagnoses."""

    reading: str
    machine: str | None
    point: str | None
    date: str | None
    priority: str
    fault_chance: float
    answer: Answer


@dataclass(frozen=True)
class Route:
    """One bad reading does not hold up the others: it is named in `problems`."""

    findings: list[RouteReading]
    problems: list[str]

    def machines_by_priority(self) -> dict[str, int]:
        worst = [min(map(_urgency, _latest(each)))[0] for each in _by_machine(self.findings)]
        return {name: worst.count(at) for at, name in enumerate(PRIORITIES) if at in worst}


def folder_readings(base: Base, folder: Path, given: Mapping[str, object]) -> list[Reading]:
    """`given` holds for every recording, and wins over what a path says."""
    register = base.register()
    machine = next((str(v) for name, v in given.items() if field_named(name) == "machine"), "")
    readings = []
    for file in recordings_in(folder):
        fields = fields_in_path(file, folder, register, machine)
        evidence = base.evidence({**fields, **given, "recording": file})
        readings.append((file.relative_to(folder).as_posix(), evidence))
    return readings


def table_readings(table: CaseTable) -> list[Reading]:
    return [(f"{table.name}, row {line}", case.evidence) for line, case in table.queries()]


def diagnose_route(
    base: Base, readings: list[Reading], keep: bool = True, healthy: Iterable[str] | None = None
) -> Route:
    names_of_health = base.register(healthy).healthy.names
    answerer, extractor = (
        Answerer(base, QueryOptions(healthy=names_of_health)),
        Extractor(base.store),
    )
    answered: list[tuple[Query, Answer]] = []
    names, problems = [], []
    for name, evidence in base.progress(readings, "Diagnosing", len(readings)):
        try:
            query = extractor.query(evidence)
            answer = answerer.answer(query)
        except InputError as error:
            problems.append(str(error) if str(error).startswith(name) else f"{name}: {error}")
            continue
        names.append(name)
        answered.append((replace(query, recording=None), answer))
    answers = keep_once(base, answered) if keep else [answer for _, answer in answered]
    findings = [
        _finding(name, query.evidence, answer, Healthy(names_of_health))
        for name, (query, _), answer in zip(names, answered, answers, strict=True)
    ]
    return Route(worst_first(findings), problems)


def worst_first(findings: list[RouteReading]) -> list[RouteReading]:
    """A machine's readings stay together. It ranks by the latest reading of each point."""
    machines = sorted(_by_machine(findings), key=lambda each: min(map(_urgency, _latest(each))))
    return [finding for each in machines for finding in sorted(each, key=_urgency)]


def priority_of(answer: Answer, healthy: Healthy) -> str:
    condition = answer.condition
    if condition and condition.zone in ("trip", "alarm"):
        return condition.zone
    if unusable(answer.doubts):
        return "retake"
    if answer.status == "unknown":
        return "watch"
    if answer.diagnoses[0].diagnosis not in healthy:
        return "fault" if answer.status == "match" else "watch"
    risen = condition and condition.rises
    rules = {doubt.rule for doubt in answer.doubts}
    if risen or rules & SIGNS or _fault_chance(answer, healthy) > 0.5:
        return "watch"
    return "partial" if rules & BLIND_SPOTS else "ok"


def _fault_chance(answer: Answer, healthy: Healthy) -> float:
    sound = sum(each.confidence for each in answer.diagnoses if each.diagnosis in healthy)
    return round(max(1 - sound, 0), 4)


def _finding(name: str, evidence: Evidence, answer: Answer, healthy: Healthy) -> RouteReading:
    place = evidence.machine, evidence.point, evidence.date
    return RouteReading(
        name, *place, priority_of(answer, healthy), _fault_chance(answer, healthy), answer
    )


def _by_machine(findings: list[RouteReading]) -> list[list[RouteReading]]:
    machines = defaultdict(list)
    for finding in findings:
        machines[name_key(finding.machine) or finding.reading].append(finding)
    return list(machines.values())


def _latest(findings: list[RouteReading]) -> list[RouteReading]:
    """Readings of one day all count, as do those without a date."""
    dated = sorted((each.date[:10], name_key(each.point)) for each in findings if each.date)
    last = {point: day for day, point in dated}
    return [
        each for each in findings if not each.date or each.date[:10] == last[name_key(each.point)]
    ]


def _urgency(finding: RouteReading) -> tuple[int, float, bool, float]:
    """Least for the most urgent."""
    condition, over = finding.answer.condition, 0.0
    if condition and condition.velocity_rms and condition.zone in ("trip", "alarm"):
        over = condition.velocity_rms / (getattr(condition, condition.zone))
    steady = not (condition and condition.rises)
    return PRIORITIES.index(finding.priority), -over, steady, -finding.fault_chance
