"""Health reports and pruning previews. They are slow, so the latest of each kind is kept."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from cbr.engine.base import Base
from cbr.engine.health import Health, health_report
from cbr.engine.maintenance import Pruning, apply_pruning, preview_pruning, require_unchanged
from cbr.web.jobs import Job, Workers

Rule = Literal["drop4", "all-knn", "confidence"]
HEALTH = "health"


@dataclass(frozen=True)
class Report:
    job: Job[Any]
    as_of: int

    @property
    def result(self) -> Any:
        """None while it is under way, or if it failed."""
        future = self.job.future
        return future.result() if future.done() and not future.exception() else None

    def is_current(self, base: Base) -> bool:
        return self.as_of == base.last_change()


class Reports:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._lock = threading.Lock()
        self.latest: dict[str, Report] = {}  # by HEALTH or a pruning rule

    def health(self, base: Base) -> Job[Health]:
        return self._fresh(base, HEALTH, health_report)

    def last_health(self, base: Base) -> Report:
        """Even if it is out of date: a new one for every look would keep a busy server checking."""
        report = self.latest.get(HEALTH)
        if not report or (report.result and not any(report.result.states.values())):
            self.health(base)
        return self.latest[HEALTH]

    def pruning(self, base: Base, rule: Rule) -> Job[Pruning]:
        return self._fresh(base, rule, partial(preview_pruning, rule=rule))

    def apply(self, base: Base, rule: Rule, as_of: int) -> tuple[Pruning, int | None]:
        """Retire exactly what the preview as of that change showed."""
        require_unchanged(base, as_of)
        pruning = self.pruning(base, rule).future.result()
        require_unchanged(base, as_of)
        return pruning, apply_pruning(base, pruning)

    def _fresh(self, base: Base, name: str, work: Callable[[Base], Any]) -> Job[Any]:
        """A report that is under way is joined, so that asking again cannot pile up work."""
        with self._lock:
            report = self.latest.get(name)
            ended = report and report.job.future.done()
            if not report or (
                ended and (report.job.future.exception() or not report.is_current(base))
            ):
                as_of = base.last_change()
                job = self._workers.start(self._workers.reports, base, work)
                report = self.latest[name] = Report(job, as_of)
            return report.job
