"""Doing jobs in worker processes that are killed when they overrun.

Workers are kept between jobs, because importing the libraries takes longer than most jobs do.
"""

import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from pebble import ProcessExpired, ProcessPool

from cbr.models.worker import FailedError, WorkerContext, do_job, share

IDLE_SECONDS = 30


class OverranError(Exception):
    """The job was stopped."""


@dataclass(frozen=True)
class Shared:
    """The first argument of every job, pickled."""

    content: bytes = field(repr=False)
    token: str = field(default_factory=lambda: uuid4().hex)


class Worker:
    """A pool of one, so that a job runs in the process that loaded its libraries."""

    def __init__(self, shared: Shared) -> None:
        self.token = shared.token
        self.pool = ProcessPool(1, 0, share, [shared.content], WorkerContext())
        self._job: Future[Any] = Future()

    def call(self, seconds: float, work: Callable[..., Any], *arguments: object) -> Any:
        try:
            self._job = self.pool.schedule(do_job, (work, *arguments), timeout=seconds)
            if seconds <= 0 or self.token in _ended:
                self._job.cancel()
            return self._job.result()
        except (TimeoutError, CancelledError):
            raise OverranError from None
        except (ProcessExpired, RuntimeError):
            raise FailedError("its process crashed, or ran out of memory") from None

    def stop(self) -> None:
        self._job.cancel()  # a stopped pool would leave its caller waiting
        self.pool.stop()


_lock = threading.RLock()
_workers: dict[Worker, threading.Timer | None] = {}  # the idle ones have a timer
_ended: set[str] = set()


@contextmanager
def worker_for(shared: Shared) -> Iterator[Worker]:
    with _lock:
        if shared.token in _ended:
            raise OverranError
        idle = (w for w, timer in _workers.items() if timer and w.token == shared.token)
        worker = next((each for each in idle if each.pool.active), None) or Worker(shared)
        if timer := _workers.get(worker):
            timer.cancel()
        _workers[worker] = None
    try:
        yield worker
    finally:
        with _lock:
            if worker in _workers:
                # On a cluster, nobody says when the last job is done.
                timer = _workers[worker] = threading.Timer(IDLE_SECONDS, _dismiss_idle, [worker])
                timer.daemon = True
                timer.start()


@contextmanager
def sharing(value: object) -> Iterator[Shared]:
    """Its workers end with the block. Ctrl-C ends them at once, before anything waits for them."""
    shared = Shared(pickle.dumps(value))

    def end() -> None:
        with _lock:
            _ended.add(shared.token)
            _dismiss([each for each in _workers if each.token == shared.token])

    def interrupt(*_: object) -> None:
        end()
        raise KeyboardInterrupt

    usual = signal.default_int_handler
    in_charge = threading.current_thread() is threading.main_thread()
    if in_charge := in_charge and signal.getsignal(signal.SIGINT) is usual:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield shared
    finally:
        end()
        if in_charge:
            signal.signal(signal.SIGINT, usual)


def _dismiss_idle(worker: Worker) -> None:
    with _lock:
        if _workers.get(worker):
            _dismiss([worker])


def _dismiss(workers: list[Worker]) -> None:
    for worker in workers:
        if timer := _workers.pop(worker):
            timer.cancel()
        worker.stop()
    for worker in workers:  # each takes a moment to stop, so they do it side by side
        worker.pool.join()
