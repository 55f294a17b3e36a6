"""Adding the starter library, which takes a while to simulate."""

import threading

from cbr.engine.base import Base
from cbr.engine.starter import add_starter_library
from cbr.web.jobs import Job, Workers


class Starter:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._lock = threading.Lock()
        self.job: Job[int] | None = None

    def add(self, base: Base) -> Job[int]:
        """Asking again joins the work that is under way."""
        base.require_writable()
        with self._lock:
            if self.job is None or self.job.future.done():
                self.job = self._workers.start(self._workers.imports, base, add_starter_library)
            return self.job
