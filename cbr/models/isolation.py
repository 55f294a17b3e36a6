"""Doing jobs in worker processes that are killed when they overrun.

Workers are kept between jobs, because importing the libraries takes longer than most jobs do.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

IDLE_SECONDS = 30
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class OverranError(Exception):
    """The job was stopped."""


class FailedError(Exception):
    """The job raised an error, or its process died."""


@dataclass(frozen=True)
class Shared:
    """The first argument of every job, pickled."""

    content: bytes = field(repr=False)
    token: str = field(default_factory=lambda: uuid4().hex)


class Worker:
    def __init__(self, shared: Shared) -> None:
        self.token, self._unsent = shared.token, shared.content
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "cbr.models.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD,
            start_new_session=True,
        )
        self.alive = True

    def call(self, seconds: float, work: Callable[..., Any], *arguments: object) -> Any:
        overran = threading.Event()

        def stop() -> None:
            overran.set()
            self.kill()

        alarm = _timer(seconds, stop)
        try:
            self._process.stdin.write(self._unsent + pickle.dumps((work, arguments)))
            self._process.stdin.flush()
            self._unsent = b""
            failure, result = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            if overran.is_set():
                raise OverranError from None
            raise FailedError("its process crashed, or ran out of memory") from None
        finally:
            alarm.cancel()
        if failure:
            raise FailedError(failure)
        return result

    def kill(self) -> None:
        """With any processes that the job has started."""
        if self.alive:
            self.alive = False
            with suppress(ProcessLookupError, PermissionError):
                if hasattr(os, "killpg"):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass


_lock = threading.RLock()
_idle: dict[Worker, threading.Timer] = {}
_busy: set[Worker] = set()
_ended: set[str] = set()


@contextmanager
def worker_for(shared: Shared) -> Iterator[Worker]:
    with _lock:
        if shared.token in _ended:
            raise OverranError
        worker = next((each for each in _idle if each.token == shared.token), None)
        if worker:
            _idle.pop(worker).cancel()
        _busy.add(worker := worker or Worker(shared))
    try:
        yield worker
    finally:
        with _lock:
            _busy.remove(worker)
            if worker.alive:
                # On a cluster, nobody says when the last job is done.
                _idle[worker] = _timer(IDLE_SECONDS, lambda: _dismiss(worker))
            else:
                worker.close()


@contextmanager
def sharing(value: object) -> Iterator[Shared]:
    """Its workers end with the block. Ctrl-C ends them at once, before anything waits for them."""
    shared = Shared(pickle.dumps(value))

    def end() -> None:
        with _lock:
            _ended.add(shared.token)
            for worker in [each for each in (*_busy, *_idle) if each.token == shared.token]:
                worker.kill()
                _dismiss(worker)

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


def _dismiss(worker: Worker) -> None:
    with _lock:
        if timer := _idle.pop(worker, None):
            timer.cancel()
            worker.close()


def _timer(seconds: float, action: Callable[[], None]) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer
