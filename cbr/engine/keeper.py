"""Keeping a crowd's queries in few transactions, since each one shuts all readers out a moment."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue

from cbr.answer import Answer
from cbr.engine.base import Base

GATHER_SECONDS = 0.04  # about as long as an answer takes
PATIENCE_SECONDS = 1.0


class Keeper:
    def __init__(self, base: Base) -> None:
        self._base, self._lane = base, ThreadPoolExecutor(1)
        self._waiting = SimpleQueue[tuple[Callable[[], Answer], Future[Answer | None]]]()

    def with_others(self, keeping: Callable[[], Answer]) -> Answer:
        """If the joint transaction fails, each tries alone, and so meets only its own trouble."""
        if self._base.read_only:
            return keeping()
        self._waiting.put((keeping, kept := Future[Answer | None]()))
        self._lane.submit(self._keep_waiting)
        return kept.result() or keeping()

    def stop(self) -> None:
        self._lane.shutdown()

    def _keep_waiting(self) -> None:
        if self._waiting.empty():
            return
        time.sleep(GATHER_SECONDS)
        batch = [self._waiting.get() for _ in range(self._waiting.qsize())]
        answers: list[Answer | None] = [None] * len(batch)
        with suppress(Exception):
            with self._base.store.writing(PATIENCE_SECONDS):
                kept = [keeping() for keeping, _ in batch]
            answers[:] = kept
        for (_, future), answer in zip(batch, answers, strict=True):
            future.set_result(answer)
