"""Running independent jobs side by side, on this computer or on a Dask cluster."""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

# Work that has run this long can spare the seconds that worker processes take to start.
LONG_SECONDS = 10.0
# Without it, a new Python imports from the working folder first, whatever files lie there.
_SAFE_PATH = "PYTHONSAFEPATH"
WORKER_ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", _SAFE_PATH), "1"
)
_starting = threading.Lock()


def in_parallel(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    scheduler: str | None = None,
    *,
    processes_after: float = math.inf,
) -> Iterator[Result]:
    """Results in the jobs' order. Only a few jobs are in hand at a time.

    Jobs run in threads, which cost nothing to start; those still left after `processes_after`
    seconds go to processes. With a `scheduler`, all go to that Dask cluster. Work and jobs that
    leave this process must be plain data: no open base, no path to a file.
    """
    if scheduler:
        return _on_cluster(work, jobs, scheduler)
    return _on_this_computer(work, jobs, processes_after)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_helpers() -> None:
    """Start loky's resource trackers, which take no environment but that of this process."""
    from joblib.externals.loky.backend.spawn import get_preparation_data

    with _starting:
        before = os.environ.get(_SAFE_PATH)
        os.environ[_SAFE_PATH] = "1"
        try:
            get_preparation_data("worker", init_main_module=False)
        finally:
            if before is None:
                del os.environ[_SAFE_PATH]
            else:
                os.environ[_SAFE_PATH] = before


def _in_order(futures: Iterable[Future[Result]], ahead: int) -> Iterator[Result]:
    """The results of lazily submitted jobs, with at most `ahead` of them waiting."""
    running: deque[Future[Result]] = deque()
    try:
        for future in futures:
            running.append(future)
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def _on_cluster(
    work: Callable[[Job], Result], jobs: Iterable[Job], scheduler: str
) -> Iterator[Result]:
    from cbr.cluster import cluster_for

    with cluster_for(work, scheduler) as (submit, threads):
        yield from _in_order(map(submit, jobs), 2 * threads)


def _on_this_computer(
    work: Callable[[Job], Result], jobs: Iterable[Job], processes_after: float
) -> Iterator[Result]:
    cores = usable_cores()
    switch = time.monotonic() + (processes_after if cores > 1 else math.inf)

    def submit(job: Job) -> Future[Result]:
        if time.monotonic() < switch:
            return threads.submit(work, job)
        # Unlike multiprocessing, loky does not run the caller's script again in each worker.
        from joblib.externals.loky import get_reusable_executor

        start_helpers()
        executor = get_reusable_executor(cores, env=WORKER_ENVIRONMENT)
        future: Future[Result] = executor.submit(work, job)
        return future

    with ThreadPoolExecutor(cores) as threads:
        yield from _in_order(map(submit, jobs), cores)
