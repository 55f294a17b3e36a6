"""Running trials side by side, each within its time, and never the same one twice."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from math import inf
from typing import Any, Literal

import orjson

from casebase.store.models import finished_trials, save_trial
from cbr.engine.base import Base
from cbr.models.contest import Contest
from cbr.models.isolation import OverranError, Shared, sharing, worker_for
from cbr.models.parts import Candidate
from cbr.models.plan import Plan
from cbr.models.trials import Trial, warm_up
from cbr.models.worker import FailedError
from cbr.parallel import in_parallel

Status = Literal["done", "failed", "overran", "unavailable", "not run"]
WARM_UP_SECONDS = 120


@dataclass(frozen=True)
class Setback:
    status: Status
    reason: str
    seconds: float = 0  # after which it was stopped


OUT_OF_TIME = Setback("not run", "the budget ran out; run the command again to go on")
_NO_TORCH = Setback("unavailable", "it needs PyTorch: pip install 'cbr-diagnosis[torch]'")


@dataclass(frozen=True)
class TrialJob:
    work: Callable[[Contest, Candidate, float], Any]
    candidate: Candidate
    temperature: float = 1.0

    @property
    def key(self) -> str:
        return orjson.dumps([self.work.__name__, self.candidate]).decode()


class Runner:
    def __init__(self, base: Base, contest: Contest, plan: Plan, shared: Shared) -> None:
        self._base, self._contest, self._shared = base, contest, shared
        self._patience = plan.patience
        self._finished = {} if plan.fresh else finished_trials(base.store, contest.key)
        self._earlier = set(self._finished)
        self.resumed: set[str] = set()  # the trials that an earlier run had finished

    def run(
        self, jobs: Sequence[TrialJob], label: str, deadline: float = inf, leeway: float = 1
    ) -> list[Any]:
        """For each job, its result or a Setback. `deadline` is a time of day, in seconds."""
        seconds = leeway * self._patience
        results = {job.key: self._known(job, seconds) for job in jobs}
        waiting = list({job.key: job for job in jobs if results[job.key] is None}.values())
        if waiting and time.time() < deadline:
            attempt = partial(_attempt, self._shared, seconds, deadline)
            done = in_parallel(attempt, waiting, self._base.scheduler)
            for result, job in zip(
                self._base.progress(done, label, len(waiting)), waiting, strict=True
            ):
                results[job.key] = result
                self._keep(job, result)
        return [results[job.key] or OUT_OF_TIME for job in jobs]

    def _known(self, job: TrialJob, seconds: float) -> Trial | Setback | None:
        if saved := self._finished.get(job.key):
            known = Setback(**saved) if "status" in saved else Trial(**saved)
            if isinstance(known, Trial) or seconds <= known.seconds:
                self.resumed |= {job.key} & self._earlier
                return known
        return None

    def _keep(self, job: TrialJob, result: object) -> None:
        """A failure is tried again next time: its cause may have been mended."""
        if isinstance(result, Trial) or (isinstance(result, Setback) and result.seconds):
            self._finished[job.key] = asdict(result)
            if not self._base.store.read_only:
                save_trial(self._base.store, self._contest.key, job.key, result)


@contextmanager
def running(base: Base, contest: Contest, plan: Plan) -> Iterator[Runner]:
    with sharing(contest) as shared:
        yield Runner(base, contest, plan, shared)


def _attempt(shared: Shared, seconds: float, deadline: float, job: TrialJob) -> Any:
    if time.time() >= deadline:
        return OUT_OF_TIME
    overran = Setback("failed", "its libraries did not load in time")
    try:
        with worker_for(shared) as worker:
            worker.call(min(WARM_UP_SECONDS, deadline - time.time()), warm_up, job.candidate)
            overran = Setback("overran", f"stopped at the --timeout of {seconds:g} s", seconds)
            allowed = min(seconds, deadline - time.time())
            return worker.call(allowed, job.work, job.candidate, job.temperature)
    except OverranError:
        return OUT_OF_TIME if time.time() >= deadline else overran
    except FailedError as error:
        return (
            _NO_TORCH if "No module named 'torch'" in str(error) else Setback("failed", str(error))
        )
