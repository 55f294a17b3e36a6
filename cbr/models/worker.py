"""The process in which a trial runs, and the part of a job that happens there."""

import os
import pickle
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from multiprocessing import Pipe, current_process
from multiprocessing.connection import wait
from typing import Any

from joblib.externals.loky.backend.context import LokyContext
from joblib.externals.loky.backend.process import LokyProcess

from cbr.parallel import WORKER_ENVIRONMENT, start_helpers

# Nothing is ever sent: workers see the pipe close when this process dies.
_LIFELINE, _HELD = Pipe(duplex=False)
_shared = b""


class FailedError(Exception):
    """The job raised an error, or its process died."""


class WorkerProcess(LokyProcess):
    """Silent, and ends with its parent. The processes that a job starts end with it."""

    def __init__(self, **given: Any) -> None:
        super().__init__(env=WORKER_ENVIRONMENT, **given)
        self._lifeline = _LIFELINE

    def start(self) -> None:
        # Nobody waits for a daemon at exit, but it may have no children. Dask's workers are such.
        self.daemon, current_process().daemon = True, False
        super().start()

    def run(self) -> None:
        self.daemon = False
        if hasattr(os, "setsid"):
            os.setsid()
        for stream in 1, 2:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        threading.Thread(target=lambda: (wait([self._lifeline]), os._exit(0)), daemon=True).start()
        super().run()

    def terminate(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if hasattr(os, "killpg"):
                os.killpg(self.pid, signal.SIGKILL)
        super().terminate()

    def is_alive(self) -> bool:
        if not (alive := super().is_alive()):
            self.terminate()  # what a crashed job left running
        return alive


class WorkerContext(LokyContext):
    """Unlike multiprocessing, loky does not run the caller's script again in each worker."""

    Process = WorkerProcess

    def __init__(self) -> None:
        start_helpers()


def share(content: bytes) -> None:
    global _shared
    _shared = content


def do_job(work: Callable[..., object], *arguments: object) -> object:
    """An error goes back as text, since a plug-in's own class cannot be unpickled there."""
    try:
        return work(_unpickled(_shared), *arguments)
    except BaseException as error:
        said = " ".join(str(error).split())[:300]
        raise FailedError(f"{type(error).__name__}: {said}".removeprefix("InputError: ")) from error


_unpickled = cache(pickle.loads)
