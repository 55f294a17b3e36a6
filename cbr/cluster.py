"""Running jobs on a Dask cluster. Everything travels as data: workers need no shared disk."""

import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from casebase.errors import InputError

PATIENCE_SECONDS = 10
DISTRIBUTION = "cbr-diagnosis"


@contextmanager
def cluster_for(
    work: Callable[[Any], object], scheduler: str
) -> Iterator[tuple[Callable[[Any], Any], int]]:
    """A function that submits a job, and the cluster's number of threads.

    The jobs of a worker that is lost are done again by another.
    """
    try:
        import cloudpickle
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise InputError(f"--scheduler needs Dask: pip install '{DISTRIBUTION}[dask]'.") from None
    try:
        client = Client(scheduler, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Give the address that `dask scheduler`"
            " prints, such as tcp://HOST:8786, or leave --scheduler out to work on this computer."
        ) from None
    # As bytes, Dask does not take arguments apart; as part of a task, it can send them again.
    with silence_logging_cmgr(logging.CRITICAL), client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        _check_workers(client, scheduler)
        shared = client.submit(bytes, cloudpickle.dumps(work), pure=False)
        try:
            yield (
                lambda job: client.submit(_run, shared, cloudpickle.dumps(job), pure=False),
                sum(client.nthreads().values()),
            )
        except KilledWorker:
            raise InputError(
                f"Several workers of {scheduler} died on one job. Give them more memory."
            ) from None
        except (CancelledError, ClosedClientError):
            raise InputError(f"The scheduler {scheduler} was lost. Run this again.") from None


def _check_workers(client: Any, scheduler: str) -> None:
    try:
        client.wait_for_workers(1, PATIENCE_SECONDS)
    except TimeoutError:
        raise InputError(
            f"{scheduler} has no workers. Start some with `dask worker {scheduler}`."
        ) from None
    ours = version(DISTRIBUTION)
    for worker, theirs in client.run(version, DISTRIBUTION, on_error="return").items():
        # A worker that has just died cannot answer, and will get no job either.
        if theirs != ours and not isinstance(theirs, OSError):
            raise InputError(f"The worker {worker} needs {DISTRIBUTION} {ours}. Install it there.")


def _run(work: bytes, job: bytes) -> object:
    import cloudpickle

    return cloudpickle.loads(work)(cloudpickle.loads(job))
