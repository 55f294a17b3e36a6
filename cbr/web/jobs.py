"""Long work, off the request: learning, imports and reports."""

import logging
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Generic, TypeVar

from casebase.errors import InputError
from cbr.engine.base import Base
from cbr.engine.plant import plant_of
from cbr.progress import Item
from cbr.web.helpers import Answers

Result = TypeVar("Result")
PATIENCE_SECONDS = 1.0  # what ends sooner is shown without a progress page


class Job(Generic[Result]):
    future: Future[Result]

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self.label, self.done = "Waiting for its turn", 0
        self.total: int | None = None

    def progress(self, items: Iterable[Item], label: str, total: int | None) -> Iterable[Item]:
        for done, item in enumerate(items):
            if self._stopping.is_set():
                raise InputError("The server is stopping. Nothing was changed.")
            self.label, self.done, self.total = label, done, total
            yield item
        self.label, self.total = "Working", None

    def is_ready(self, patience: float = PATIENCE_SECONDS) -> bool:
        return bool(wait([self.future], patience).done)


class Workers:
    """A lane for each kind of work, so that a report or an import holds up no answer."""

    def __init__(self, base: Base, helpers: int = 0) -> None:
        self._base = base
        self.imports, self.reports, self._learning = (ThreadPoolExecutor(1) for _ in range(3))
        self.answers = Answers(base, helpers)
        self._stopping, self._will_learn = threading.Event(), threading.Event()

    def start(
        self, lane: ThreadPoolExecutor, base: Base, work: Callable[[Base], Result]
    ) -> Job[Result]:
        job = Job[Result](self._stopping)

        def run() -> Result:
            job.label = "Working"
            return work(replace(base, progress=job.progress))

        job.future = lane.submit(run)
        job.future.add_done_callback(lambda _: self.learn_soon())
        return job

    def learn_soon(self) -> None:
        """So that the next diagnosis need not. Calls that pile up are served by one run."""
        if not self._will_learn.is_set() and not self._stopping.is_set():
            self._will_learn.set()
            self._learning.submit(self._learn).add_done_callback(_log_failure)

    def stop(self) -> None:
        self._stopping.set()
        self.answers.stop()
        for lane in (self.imports, self.reports, self._learning):
            lane.shutdown(cancel_futures=True)

    def _learn(self) -> None:
        self._will_learn.clear()
        plant_of(self._base)  # the front page
        self._base.refresh()
        self._base.memory.prepare(method := self._base.method())
        if self._base.memory.index(method):  # so large a base is rarely one person's
            self.answers.start_helpers()


def _log_failure(future: Future[None]) -> None:
    if not future.cancelled() and (error := future.exception()):
        logging.getLogger(__name__).error("Learning from the base failed.", exc_info=error)
