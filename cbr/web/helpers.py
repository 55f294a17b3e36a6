"""Answering a crowd. One Python process uses one core, so others take queries off it."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakSet

from cbr.answer import Answer
from cbr.engine.answering import QueryOptions
from cbr.engine.base import Base
from cbr.engine.keeper import Keeper
from cbr.features.extract import Query
from cbr.models.opinion import with_second_opinion

if TYPE_CHECKING:
    from pebble import ProcessPool

# Each answer under way holds on to its own state of a changing base, so more cost memory only.
ANSWERS_AT_ONCE = 4
PATIENCE_SECONDS = 2  # a helper's; the server meets any lasting trouble itself, and reports it


class Answers:
    """A lone query is answered in the server's own process. `helpers` more start when needed.

    A helper only reads. Sign-ins, jobs, learning and the keeping of queries stay with the server.
    """

    def __init__(self, base: Base, helpers: int) -> None:
        self._base, self._path, self._helpers = base, base.path.resolve(), helpers
        self._here = ThreadPoolExecutor(ANSWERS_AT_ONCE)
        self._counting, self._keeper = threading.Lock(), Keeper(base)
        self._under_way = 0
        self._pool: ProcessPool | None = None
        self._ready = threading.Event()
        self._jobs = WeakSet[Future[Answer]]()

    def answer(self, base: Base, query: Query, options: QueryOptions, keep: bool) -> Answer:
        with self._counting:
            self._under_way += 1
            crowded = self._under_way > 1
        try:
            answer = self._by_a_helper(query, options) if crowded else None
            answer = answer or self._here.submit(_answer, base, query, options).result()
            if not keep:
                return answer
            keeping = partial(base.keep, query, answer, options.follows, corrects=options.corrects)
            return self._keeper.with_others(keeping) if crowded else keeping()
        finally:
            with self._counting:
                self._under_way -= 1

    def start_helpers(self) -> None:
        with self._counting:
            count, self._helpers = self._helpers, 0
        if count:
            threading.Thread(target=self._start, args=[count], daemon=True).start()

    def stop(self) -> None:
        with self._counting:
            self._helpers = 0
            if self._pool:
                self._pool.stop()
            for job in self._jobs:  # a stopped pool would leave their callers waiting
                job.cancel()
        self._here.shutdown(cancel_futures=True)
        self._keeper.stop()

    def _start(self, count: int) -> None:
        from pebble import ProcessPool

        from cbr.models.worker import WorkerContext

        self._pool = ProcessPool(count, 0, _warm_up, [self._path], WorkerContext())
        self._pool.schedule(bool).add_done_callback(lambda _: self._ready.set())

    def _by_a_helper(self, query: Query, options: QueryOptions) -> Answer | None:
        """None if it is better answered here, or if that is the way to show what went wrong."""
        # Files are costly to send, and other methods would have to be learned in each helper.
        if query.evidence.attachments or options.follows or options.method:
            return None
        if not self._base.memory.prepare(self._base.method()):
            return None
        self.start_helpers()
        if not (self._pool and self._ready.is_set()):
            return None
        with suppress(Exception):
            with self._counting:
                self._jobs.add(job := self._pool.schedule(_helped, (self._path, query, options)))
            answer: Answer = job.result()
            return answer
        return None


def _answer(base: Base, query: Query, options: QueryOptions) -> Answer:
    options = replace(options, afterwards=partial(with_second_opinion, base))
    return base.answer(query, options, keep=False)


@cache
def _opened(path: Path) -> Base:
    base = Base.open(path, patience=PATIENCE_SECONDS)
    base.memory.prepare(base.method())
    return base


def _warm_up(path: Path) -> None:
    with suppress(Exception):  # it is tried again with each query
        _opened(path)


def _helped(path: Path, query: Query, options: QueryOptions) -> Answer:
    return _answer(_opened(path), query, options)
