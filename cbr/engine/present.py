"""A machine's present condition: what still stands of all that was measured and found on it.

Going back from the newest, each reading is cut down to what nothing later has overtaken, and what
is left gets its priority by the rules of a route.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from casebase.model import Finding, diagnosis_key, name_key
from casebase.store.alerts import Alert
from cbr.answer import Answer, Diagnosis, FoundFault
from cbr.condition import Condition
from cbr.engine import route_text as text
from cbr.engine.investigations import OPEN, STAGES, stage_of
from cbr.engine.plant_status import CONDITIONS, UNMEASURED, Certainty, PresentFault
from cbr.engine.priority import faults_in, pressure, priority_of
from cbr.engine.route_visits import Visit
from cbr.engine.sightings import PlaceKey, Sighting
from cbr.engine.watched import Watch
from cbr.features.doubts import unusable
from cbr.features.place import Place
from cbr.healthy import Healthy
from cbr.plant.condition import against_limits
from cbr.plant.machine import Machine

MILD = ("partial", "ok")
BLIND = {
    "stopped": "its monitor has stopped",
    "trouble": "its monitor is in trouble",
    "waiting": "its monitor has judged nothing yet",
}
OpenWork = tuple[int, tuple[Finding, ...]]  # an investigation's number, and its case's findings


@dataclass(frozen=True)
class Verdict:
    priority: str
    day: str = ""
    faults: Sequence[PresentFault] = ()
    note: str | None = None
    actions: Sequence[str] = ()
    pressure: tuple[float, ...] = (0, 0, 0, 0)


@dataclass
class _Since:
    """What has been measured and repaired since the reading at hand."""

    machine: Machine
    levels: set[PlaceKey] = field(default_factory=set)
    read: set[str] = field(default_factory=set)  # points
    heard: set[str] = field(default_factory=set)  # points, by more than an overall level
    measured: set[str] = field(default_factory=set)
    repairs: dict[tuple[str, str], str] = field(default_factory=dict)  # diagnosis and point: day

    def has_level(self, place: PlaceKey) -> bool:
        """A level without a direction is that of the whole point."""
        point, direction = place
        if place in self.levels or (point, "") in self.levels:
            return True
        return not (point and direction) and self._has(point, {at for at, _ in self.levels})

    def unseen(self, sighting: Sighting) -> set[str]:
        """Its points that were not read as well since. A level cannot clear a bearing."""
        scope = sighting.scope
        if scope.heard:
            return {point for point in scope.heard if not self._has(point, self.heard)}
        return {point for point, _ in scope.places if not self._has(point, self.read)}

    def has_fixed(self, diagnosis: str, point: str | None) -> bool:
        fault, where = diagnosis_key(diagnosis), name_key(point)
        return any(
            fixed == fault and (at == where or not at or not where) for fixed, at in self.repairs
        )

    def take_in(self, sighting: Sighting) -> None:
        self.measured |= sighting.scope.measured
        if sighting.places:
            self.levels |= {each.key for each in sighting.places if each.velocity_rms is not None}
            self.read |= {point for point, _ in sighting.scope.places}
            self.heard |= sighting.scope.heard

    def _has(self, point: str, points: set[str]) -> bool:
        """A reading that names no point may be of any that is registered."""
        if point in points:
            return True
        return not point and bool(points) and points >= set(map(name_key, self.machine.points))


class Present:
    """`verdicts` are the worst first; `levels` are the latest of each place, with their days."""

    def __init__(
        self,
        machine: Machine,
        sightings: Sequence[Sighting],
        work: Sequence[OpenWork],
        healthy: Healthy,
        watch: Watch,
    ) -> None:
        self._machine, self._healthy = machine, healthy
        self._since, self._open = _Since(machine), {number for number, _ in work}
        self.levels: list[tuple[Place, str]] = []
        found = [*self._of_work(work), *map(_of_alert, watch.alerts), *self._walk(sightings)]
        found += [Verdict("watch", note=BLIND[state]) for state in BLIND if state in watch.streams]
        if not found and "watching" in watch.streams:
            found = [Verdict("ok", note="watched by a monitor")]
        # That all was well is news only from the last day. Anything worse stands until overtaken.
        last = max((each.day for each in found), default="")
        standing = [each for each in found if each.priority not in MILD or each.day == last]
        self.verdicts = sorted(
            [*standing, *self._of_skipped(sightings)],
            key=lambda each: CONDITIONS.index(each.priority),
        )

    @property
    def condition(self) -> str:
        return self.verdicts[0].priority if self.verdicts else UNMEASURED

    @property
    def last_repair(self) -> str:
        """The day of the last reading of the last fault that was fixed; empty if none was."""
        return max(self._since.repairs.values(), default="")

    def _of_work(self, work: Sequence[OpenWork]) -> Iterable[Verdict]:
        """What someone has seen is there until it is repaired, whatever later readings say."""
        for number, findings in work:
            for each in findings:
                stage = stage_of([each], self._healthy)
                if stage in OPEN and each.diagnosis:
                    fault = PresentFault(
                        each.diagnosis, "confirmed", each.point, each.severity, f"q{number}"
                    )
                    yield Verdict("watch" if stage == "outcome" else "fault", faults=[fault])

    def _of_skipped(self, sightings: Sequence[Sighting]) -> Iterable[Verdict]:
        """As on a route, a machine is not `ok` for having had a point left out."""
        days: dict[str, list[Sighting]] = {}
        for each in sightings:
            if each.day and each.scope.places and not each.is_corrected:
                if len(days) == 2 and each.day not in days:
                    break
                days.setdefault(each.day, []).append(each)
        if len(days) == 2:
            last, before = days.values()
            read = {point for each in last for point, _ in each.scope.places} | {""}
            places = (place for each in before for place in each.places)
            if skipped := {p.point or "": None for p in places if p.key[0] not in read}:
                yield Verdict("partial", note=f"not read last time: {', '.join(skipped)}")

    def _walk(self, sightings: Sequence[Sighting]) -> Iterable[Verdict]:
        since, is_newest = self._since, True
        for each in sightings:
            if not each.day or each.is_corrected or self._has_recovered(each):
                continue
            if each.end:  # what was read before was of another life
                since.repairs.setdefault(("", ""), each.day)
                if not (since.read or since.measured):
                    yield Verdict("partial", each.day, note=f"{each.end.end}; not measured since")
                return
            for found in each.findings:
                if stage_of([found], self._healthy) == "fixed":
                    key = diagnosis_key(found.diagnosis), name_key(found.point)
                    since.repairs.setdefault(key, each.day)
            if self._has_news(each, is_newest):
                if verdict := self._judge(each):
                    yield verdict
                since.take_in(each)
            is_newest = is_newest and bool(each.brief.query and not each.scope.places)

    def _has_recovered(self, sighting: Sighting) -> bool:
        return sighting.brief.alert_state == "closed"

    def _has_news(self, sighting: Sighting, is_newest: bool) -> bool:
        scope, since = sighting.scope, self._since
        if sighting.brief.alert_state == "open":
            return True
        if scope.places:
            return not all(map(since.has_level, scope.places)) or bool(since.unseen(sighting))
        if scope.measured - since.measured:
            return True
        is_work_order = sighting.brief.query is None and is_newest
        return scope.has_words and (sighting.brief.investigation in self._open or is_work_order)

    def _judge(self, sighting: Sighting) -> Verdict | None:
        healthy, brief, scope = self._healthy, sighting.brief, sighting.scope
        stage = stage_of(sighting.findings, healthy)
        is_measured = bool(scope.places or scope.measured)
        levels = [
            place
            for place in sighting.places or self._doubtful_places(sighting)
            if place.velocity_rms is not None and not self._since.has_level(place.key)
        ]
        condition = against_limits(levels, self._machine, [])
        if note := self._repair_since(sighting, stage, condition):
            return Verdict("partial", sighting.day, note=note) if is_measured else None
        self.levels += [(place, sighting.day) for place in levels]
        if brief.query and (stage == "healthy" or (sighting.is_closed and stage != "fixed")):
            return self._dismissed(sighting, stage, condition) if is_measured else None
        if brief.query and stage in ("finding", "fixed"):
            answer = self._left_of(sighting, condition)
        else:
            faults = [] if brief.query else self._unrepaired(sighting)
            answer = _certain(faults, condition, healthy)
        is_judged = bool(brief.query) or stage != "finding"
        verdict = self._of_answer(sighting, answer, levels, is_judged)
        return verdict if is_measured or verdict.priority not in MILD else None

    def _doubtful_places(self, sighting: Sighting) -> list[Place]:
        """A level that saturates the sensor is still an alarm."""
        condition = sighting.answer and sighting.answer.condition
        is_over = condition and condition.zone != "ok" and self._since.unseen(sighting)
        return list(map(sighting.named, condition.places)) if condition and is_over else []

    def _repair_since(self, sighting: Sighting, stage: str, condition: Condition) -> str | None:
        """Words on the repair that has put this reading out of date, if one has."""
        healthy, answer = self._healthy, sighting.answer
        # Old records seldom give the outcome, but only one that is known lowers an alarm.
        is_presumed = not sighting.brief.query and condition.zone not in ("alarm", "trip")
        if stage == "fixed" or (stage == "outcome" and is_presumed):
            is_check = not sighting.brief.is_case and priority_of(answer, healthy) in MILD
            if is_check and condition.zone in ("ok", None):  # taken to see that the repair worked
                return None
            names = [each.diagnosis for each in sighting.findings if each.diagnosis]
        else:
            found = [each for each in sighting.findings if each.diagnosis]
            faults: Sequence[Finding | FoundFault] = found or faults_in(answer, healthy)
            if not faults or not all(self._is_repaired(each) for each in faults):
                return None
            names = [each.diagnosis for each in faults]
        return f"repaired{': ' * bool(names)}{', '.join(names)}; not measured since"

    def _is_repaired(self, fault: Finding | FoundFault) -> bool:
        return self._since.has_fixed(fault.diagnosis, self._point(fault.point))

    def _point(self, point: str | None) -> str | None:
        return point and self._machine.place(point)[0]

    def _dismissed(self, sighting: Sighting, stage: str, condition: Condition) -> Verdict:
        """People have overruled the answer. But closing the work lowers no level."""
        why = STAGES["healthy"] if stage == "healthy" else "the work was closed"
        if condition.zone in ("alarm", "trip"):
            priority = "watch" if stage == "healthy" else condition.zone
            note = f"over the {condition.zone} limit, but {why}"
            return Verdict(priority, sighting.day, note=note)
        was_ok = stage == "healthy" or priority_of(sighting.answer, self._healthy) == "ok"
        return Verdict("ok" if was_ok else "partial", sighting.day, note=why)

    def _unrepaired(self, case: Sighting) -> list[Finding]:
        """Old work orders often name no repair, so of those only a failed one counts."""
        stages = ("repair", "failed") if case.scope.places else ("failed",)
        return [
            each
            for each in case.findings
            if stage_of([each], self._healthy) in stages and self._stands(each, case)
        ]

    def _stands(self, fault: Finding | FoundFault, sighting: Sighting) -> bool:
        if self._is_repaired(fault):
            return False
        if not sighting.scope.places or sighting.brief.alert_state == "open":
            return True
        unseen, point = self._since.unseen(sighting), name_key(self._point(fault.point))
        was_read = any(point == at for at, _ in sighting.scope.places)
        return point in unseen if point and was_read else bool(unseen)

    def _left_of(self, sighting: Sighting, condition: Condition) -> Answer:
        """The answer without what was overtaken, and with today's limits."""
        answer, healthy = sighting.answer, self._healthy
        assert answer
        unseen = self._since.unseen(sighting)
        faults = faults_in(answer, healthy)
        left = [each for each in faults if self._stands(each, sighting)]
        if not left and (faults or (sighting.scope.places and not unseen)):
            return _certain([], condition, healthy)
        rises = answer.condition.rises if answer.condition else []
        rises = [r for r in rises if not r.point or name_key(self._point(r.point)) in unseen]
        findings = [replace(each, point=self._point(each.point)) for each in left]
        return replace(answer, findings=findings, condition=replace(condition, rises=rises))

    def _of_answer(
        self, sighting: Sighting, answer: Answer, levels: list[Place], is_judged: bool
    ) -> Verdict:
        healthy, brief = self._healthy, sighting.brief
        places = tuple(sighting.places or levels)
        visit = Visit([self._machine.name], [], [], sighting.evidence, places, answer, "", 0)
        priority = priority_of(answer, healthy, is_judged and not visit.only_levels)
        visit = replace(visit, priority=priority)
        faults = [_fault(each, answer, sighting) for each in text.faults_of(visit, healthy)]
        # With a confirmed fault, the open work says what is wrong and what comes next.
        is_confirmed = brief.query and stage_of(sighting.findings, healthy) != "finding"
        is_plain = faults or is_confirmed or not (is_judged or visit.only_levels)
        note = None if is_plain else text.findings(visit, healthy)
        if unusable(answer.doubts) or not is_confirmed:
            actions = text.actions(visit, healthy)
        else:
            actions = []
        return Verdict(priority, sighting.day, faults, note, actions, pressure(answer, healthy))


def _of_alert(alert: Alert) -> Verdict:
    """While it is open, its evidence is also judged like any reading, and may call for more."""
    unseen = "" if alert.acknowledged_by else ", not acknowledged"
    note = f"monitor alert: {' and '.join(alert.finding.faults) or alert.finding.kind}{unseen}"
    return Verdict("watch", note=note, pressure=(0, 0, 0, 1))  # ahead of a mere lack of news


def _fault(found: FoundFault, answer: Answer, sighting: Sighting) -> PresentFault:
    if not sighting.query_id:
        return PresentFault(found.diagnosis, "confirmed", found.point, case_id=sighting.brief.case)
    sure: Certainty = "match" if answer.status == "match" else "uncertain"
    fault = PresentFault(found.diagnosis, sure, found.point, found.stage, sighting.query_id)
    return replace(fault, simulated={case.simulated for case in found.cases} == {True})


def _certain(faults: Sequence[Finding], condition: Condition, healthy: Healthy) -> Answer:
    """As an answer that names these faults, or none, beyond doubt."""
    found = [FoundFault(each.diagnosis, 1, point=each.point) for each in faults]
    names = [each.diagnosis for each in faults] or healthy.names[:1]
    diagnoses = [Diagnosis(name, 1, []) for name in names]
    return Answer(
        None, "match", "", "same machine", diagnoses=diagnoses, condition=condition, findings=found
    )
