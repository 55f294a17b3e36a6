"""A round of inspections, diagnosed in one go, with the worst machines first."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from casebase.errors import InputError
from casebase.in_memory import FRAME, TableSource, is_frame, table_file
from casebase.inspection import joined
from casebase.model import Evidence, name_key
from casebase.tables import TableOptions
from cbr.engine.answering import Answerer, QueryOptions
from cbr.engine.base import Base
from cbr.engine.extraction import Extractor
from cbr.engine.lives import Moment
from cbr.engine.past import Past
from cbr.engine.priority import fault_chance, priority_of
from cbr.engine.readings import keep_once
from cbr.engine.remaining_life import Lives
from cbr.engine.route_inspections import Reading, folder_readings, inspections, table_readings
from cbr.engine.route_visits import Route, Visit, worst_first
from cbr.features.extract import Query
from cbr.healthy import Healthy
from cbr.plant.route_folder import RouteFolder

# Readings are kept so many at a time: a commit is slow, and a long one locks the base.
KEPT_TOGETHER = 100


def diagnose_route(
    base: Base,
    source: TableSource,
    fields: Mapping[str, object] | None = None,
    *,
    keep: bool = True,
    healthy: Iterable[str] | None = None,
    mapping: Mapping[str, str] | None = None,
    ignore: Collection[str] = (),
    options: TableOptions | None = None,
) -> Route:
    """Diagnose each machine of a round. One bad file holds up nothing else.

    Parameters
    ----------
    base
        From `cbr.open`.
    source
        A folder of recordings, spectra and tables of overall levels, or a query table,
        which may be a DataFrame.
    fields
        For every file of a folder, such as `{"unit": "g"}`.
    keep
        Keep each inspection, once, for `confirm` and for trends.
    healthy
        The diagnoses that mean that nothing is wrong, if not the base's own.
    mapping, ignore, options
        For a table, as for `Base.table`.
    """
    path, hints = Path(FRAME if is_frame(source) else source), []
    if not is_frame(source) and path.is_dir():
        sheet = {"sheet": options.sheet} if options and options.sheet else {}
        folder = RouteFolder.on_disk(path, base.attach)
        readings = folder_readings(base, folder, {**(fields or {}), **sheet})
    elif fields:
        raise InputError(f"--set is for a folder. Give {path} a column instead.")
    else:
        table = base.table(source, mapping, ignore, options, solved=False)
        file = table_file(source, *table.header.choices).file
        readings, hints = table_readings(table, file, options), table.hints
    return replace(diagnose_readings(base, readings, hints, keep, healthy), source=path)


def diagnose_readings(
    base: Base,
    readings: list[Reading],
    hints: list[str],
    keep: bool,
    healthy: Iterable[str] | None = None,
) -> Route:
    sound = base.register(healthy).healthy
    answerer, extractor = Answerer(base, QueryOptions(healthy=sound.names)), Extractor(base.store)
    renamed = extractor.register.names.evidence  # so that an old name and the new are one visit
    groups = inspections([replace(each, evidence=renamed(each.evidence)) for each in readings])
    answered = (
        _visit(group, extractor, answerer, sound)
        for group in base.progress(groups, "Diagnosing", len(groups))
    )
    visits = list(_kept(base, answered) if keep else answered)
    past = Past(base)
    visits = _with_lives(base, [_with_skipped(each, visits, past) for each in visits])
    problems = [problem for each in visits for problem in each.unread]
    machines = worst_first([each for each in visits if each.answer or each.evidence.machine], sound)
    every = [visit for _, its in machines for visit in its]
    standing = [worst for worst, _ in machines]
    return Route(every, standing, problems, hints, sound, None, len(readings))


def _visit(
    group: list[Reading], extractor: Extractor, answerer: Answerer, healthy: Healthy
) -> Visit:
    """Of the query only the evidence and the levels are kept, so that memory stays bounded."""
    unread = [_named(each, each.problem) for each in group if each.problem]
    query, answer = Query(extractor.register.complete(group[0].evidence)), None
    if readable := [each for each in group if not each.problem]:
        try:
            query = extractor.query(joined([each.evidence for each in readable]))
            answer = answerer.answer(query)
        except InputError as error:
            unread += _sifted(readable, extractor)[1] or [_named(readable[0], str(error))]
    if answer and query.unread:
        # A broken file must not become part of a case.
        sound, problems = _sifted(readable, extractor)
        unread += problems
        given = joined(sound)
        query = replace(query, evidence=extractor.register.complete(given), given=given)
    names, chance = [each.name for each in group], fault_chance(answer, healthy)
    files = [file for each in group for file in each.evidence.attachments]
    visit = Visit(names, unread, files, query.evidence, query.places, answer, "", chance)
    visit = replace(visit, given=query.given)
    return replace(visit, priority=priority_of(answer, healthy, not (unread or visit.only_levels)))


def _with_lives(base: Base, visits: list[Visit]) -> list[Visit]:
    """On each machine's last visit. The route's own readings count, whether kept or not."""
    lives, visits, machines = Lives(base), list(visits), defaultdict(list)
    for at, each in enumerate(visits):
        if each.answer and each.evidence.machine:
            rules = [doubt.rule for doubt in each.answer.doubts]
            machines[name_key(each.evidence.machine)].append(
                (at, each.answer, Moment.of(each.evidence, each.places, rules))
            )
    for read in machines.values():
        at, answer, _ = max(read, key=lambda each: each[2].at)
        life = lives.remaining(lives.machine(visits[at].name), [each[2] for each in read])
        if life and life.basis:
            visits[at] = replace(visits[at], answer=replace(answer, life=life))
    return visits


def _with_skipped(visit: Visit, route: list[Visit], past: Past) -> Visit:
    """A machine is not `ok` for having had its bad bearing left out."""
    machine, day = visit.evidence.machine, visit.day
    if not (machine and day and visit.answer):
        return visit
    earlier = [each for each in past.of(machine) if each.date[:10] < day]
    last = [each.evidence for each in earlier if each.date[:10] == earlier[-1].date[:10]]
    own = (
        v.evidence
        for v in route
        if name_key(v.evidence.machine) == name_key(machine) and v.day == day
    )
    read = set(map(name_key, _points(own)))
    skipped = [point for point in dict.fromkeys(_points(last)) if name_key(point) not in read]
    priority = "partial" if skipped and visit.priority == "ok" else visit.priority
    return replace(visit, skipped=skipped, priority=priority)


def _points(visits: Iterable[Evidence]) -> Iterator[str]:
    named = (seen.point or visit.point for visit in visits for seen in visit.observations)
    return filter(None, named)


def _sifted(readings: list[Reading], extractor: Extractor) -> tuple[list[Evidence], list[str]]:
    """Those that can be read alone, and the problems. Files in two folders may share a name."""
    sound, problems = [], []
    for each in readings:
        try:
            problems += [_named(each, reason) for reason in extractor.query(each.evidence).unread]
            sound.append(each.evidence)
        except InputError as error:
            problems.append(_named(each, str(error)))
    return sound, problems


def _named(reading: Reading, problem: str) -> str:
    return problem if reading.name in problem else f"{reading.name}: {problem}"


def _kept(base: Base, visits: Iterable[Visit]) -> Iterator[Visit]:
    waiting: list[Visit] = []
    for visit in visits:
        waiting.append(visit)
        if sum(len(each.readings) for each in waiting) >= KEPT_TOGETHER:
            yield from _keep(base, waiting)
            waiting = []
    yield from _keep(base, waiting)


def _keep(base: Base, visits: list[Visit]) -> list[Visit]:
    answered = [(Query(v.evidence, given=v.given), v.answer) for v in visits if v.answer]
    answers = iter(keep_once(base, answered))
    return [replace(each, answer=each.answer and next(answers)) for each in visits]
