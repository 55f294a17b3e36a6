"""Features of evidence as a particular base sees it: with its machines and channel order."""

import math
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain

from casebase.after_repair import without_measurements
from casebase.errors import ChoiceError, InputError
from casebase.features import FeatureValues, Packed, pack
from casebase.model import Case, Evidence
from casebase.store.bookkeeping import uncompared
from casebase.store.connection import Store
from casebase.store.features import channel_names_seen
from cbr.engine.register import load_register
from cbr.features.channels import ChannelOrder, channel_names
from cbr.features.doubts import Doubt, Rule
from cbr.features.extract import CONTEXT, PLACES, RPM, Query
from cbr.features.place import flattened
from cbr.kinds import KINDS, extract
from cbr.kinds.kind import Kind
from cbr.parallel import LONG_SECONDS, in_parallel
from cbr.portable import with_files

Row = tuple[int, Case]  # a table's line number, and its case
Extracted = Iterator[tuple[int, Case, Query]]
Job = tuple[int, Evidence, list[int]]  # a line number, its evidence, and the channels' positions

# Small files go to a worker together, since sending one takes longer than its features do.
BATCH_BYTES = 200_000
BATCH_ROWS = 500


class Extractor:
    """Measurements that are `left_out` get no features; by default the base's uncompared ones."""

    def __init__(self, store: Store, left_out: Collection[str] | None = None) -> None:
        self._left_out = uncompared(store) if left_out is None else left_out
        self.register = load_register(store)
        self._order = ChannelOrder(channel_names_seen(store))

    def query(self, evidence: Evidence) -> Query:
        query = extract(self._compared(evidence), self._positions(evidence))
        return replace(query, given=evidence)

    def queries(self, rows: Iterable[Row], place: str) -> Extracted:
        """For many rows. An error begins with `place` and the row's number."""
        for line, case, query in self._extracted(rows, place, None, keep_samples=True):
            yield line, case, replace(query, given=case.evidence)

    def stored(self, cases: Iterable[Case]) -> Iterator[tuple[int, Query]]:
        """By case number. A file that an earlier release took must not keep the base shut."""
        waiting: deque[Case] = deque()

        def rows() -> Iterator[Row]:
            for case in cases:
                waiting.append(case)
                yield case.id, case

        cases = iter(cases)
        try:
            for case_id, _, query in self.queries(rows(), "case"):
                waiting.popleft()
                yield case_id, _marked(query) if query.unread else query
        except InputError:
            for case in chain(waiting, cases):
                yield case.id, self._as_far_as_read(case.evidence)

    def _as_far_as_read(self, evidence: Evidence) -> Query:
        """With the first of several captures, or else without the files."""
        try:
            query = self.query(evidence)
            return _marked(query) if query.unread else query
        except InputError as error:
            problem = error
        if isinstance(problem, ChoiceError) and (file := evidence.recording):
            first = replace(file, channel=f"{problem.choices[0]}/{file.channel or ''}")
            with suppress(InputError):
                return _marked(self.query(replace(evidence, recording=first)))
        others = [each for each in evidence.observations if not each.attachment]
        query = self.query(replace(evidence, observations=tuple(others)))
        return _marked(replace(query, unread=(str(problem),)))

    def in_bulk(self, rows: Iterable[Row], place: str, scheduler: str | None) -> Extracted:
        """As `queries`, but without decoded recordings, so that other processes can help."""
        return self._extracted(rows, place, scheduler, keep_samples=False)

    def _extracted(
        self, rows: Iterable[Row], place: str, scheduler: str | None, keep_samples: bool
    ) -> Extracted:
        jobs = (
            (case, (line, self._compared(case.evidence), self._positions(case.evidence)))
            for line, case in rows
        )
        if not scheduler:  # a table without files needs no workers
            for case, job in jobs:
                if _has_files(job):
                    break
                yield job[0], case, _extract(place, job)
            else:
                return
        waiting: deque[list[tuple[Case, Job]]] = deque()
        results = in_parallel(
            partial(_extract_batch, place, keep_samples, KINDS),
            _batches(jobs if scheduler else chain([(case, job)], jobs), waiting),
            scheduler,
            processes_after=math.inf if keep_samples else LONG_SECONDS,
        )
        for queries in map(iter, results):
            for case, job in waiting.popleft():
                query = next(queries) if _has_files(job) else _extract(place, job)
                yield job[0], case, replace(query, evidence=job[1])

    def _compared(self, evidence: Evidence) -> Evidence:
        if self._left_out:
            evidence = without_measurements(evidence, self._left_out)
        return self.register.complete(evidence)

    def _positions(self, evidence: Evidence) -> list[int]:
        return self._order.positions(channel_names(evidence)) if evidence.signals else []


def _marked(query: Query) -> Query:
    return replace(query, doubts=(*query.doubts, Doubt(Rule.UNREAD, "")))


def packed(query: Query) -> list[Packed]:
    context: dict[str, float] = {str(doubt.rule): 1.0 for doubt in query.doubts}
    context |= {RPM: query.speed.rpm} if query.speed else {}
    kinds = {**query.features, CONTEXT: FeatureValues(context)} if context else query.features
    if query.places and (query.evidence.machine or query.evidence.signals):
        kinds = {**kinds, PLACES: FeatureValues(flattened(query.places))}
    return [pack(kind, features) for kind, features in kinds.items()]


def _batches(
    jobs: Iterable[tuple[Case, Job]], waiting: deque[list[tuple[Case, Job]]]
) -> Iterator[list[Job]]:
    """The jobs that have files, with their content. Each batch's whole rows go to `waiting`."""
    rows: list[tuple[Case, Job]] = []
    batch: list[Job] = []
    size = 0
    for case, job in jobs:
        rows.append((case, job))
        if _has_files(job):
            line, evidence, positions = job
            evidence = with_files(evidence, {})
            batch.append((line, evidence, positions))
            size += sum(len(file.read()) for file in evidence.attachments)
        if size >= BATCH_BYTES or len(rows) >= BATCH_ROWS:
            waiting.append(rows)
            yield batch
            rows, batch, size = [], [], 0
    waiting.append(rows)
    yield batch


def _has_files(job: Job) -> bool:
    return bool(job[1].attachments)


def _extract_batch(
    place: str, keep_samples: bool, kinds: dict[str, Kind], batch: list[Job]
) -> list[Query]:
    """Without the evidence, whose files need not travel back. A worker is told the kinds."""
    queries = (_extract(place, job, kinds) for job in batch)
    return [
        replace(query, evidence=Evidence(), recording=query.recording if keep_samples else None)
        for query in queries
    ]


def _extract(place: str, job: Job, kinds: dict[str, Kind] = KINDS) -> Query:
    line, evidence, positions = job
    try:
        return extract(evidence, positions, kinds)
    except InputError as error:
        raise InputError(f"{place} {line}: {error}") from None
