"""Taking stored events to a receiver: each alert's in order, and at least once."""

import hashlib
import math
import sqlite3
import threading
import time
from collections.abc import Sequence

from casebase.store.connection import Store
from casebase.store.deliveries import enrol, mark_delivered, undelivered
from cbr.monitor.receivers import PATIENCE_SECONDS, BusyError, FailedError, Receiver, RefusedError
from cbr.monitor.sources.source import Warn

LONGEST_PAUSE, LONGEST_ASKED = 30, 3600  # seconds
LAST_ROUNDS, LAST_PAUSE = 3, 0.3


class Courier(threading.Thread):
    """A thread, so that a slow or absent receiver holds nothing up."""

    def __init__(self, store: Store, source: str, receiver: Receiver, warn: Warn) -> None:
        super().__init__(daemon=True)
        self._store, self._source, self._receiver, self._warn = store, source, receiver, warn
        self.key = hashlib.sha256(repr(receiver).encode()).hexdigest()
        self.news = threading.Event()
        self.trouble: str | None = None  # while an event waits
        self._not_before, self._leave_by = 0.0, math.inf

    def run(self) -> None:
        pause, last_rounds = 1.0, LAST_ROUNDS
        while last_rounds and self._not_before < self._leave_by:
            self.news.clear()
            is_leaving = math.isfinite(self._leave_by)
            if (asked := self._not_before - time.monotonic()) > 0:
                self.news.wait(asked)
                continue
            self.trouble = self._deliver()
            if is_leaving:
                last_rounds = last_rounds - 1 if self.trouble else 0
                time.sleep(LAST_PAUSE if last_rounds else 0)
            else:
                self.news.wait(pause if self.trouble else None)
                pause = min(2 * pause, LONGEST_PAUSE) if self.trouble else 1

    def finish(self) -> None:
        """What is still undelivered then goes out when the monitor next starts."""
        self._leave_by = time.monotonic() + PATIENCE_SECONDS
        self.news.set()
        self.join(2 * PATIENCE_SECONDS)

    def _deliver(self) -> str | None:
        """Why an event still waits. One that is refused holds up only those of its own alert."""
        problem: Exception | None = None
        refused, passed_over = set(), []
        try:
            for number, line in undelivered(self._store, self._source, self.key):
                try:
                    if line["episode"] not in refused:
                        self._receiver.send(line)
                except FailedError as error:
                    self._warn(
                        f"{self._receiver.title} failed on alert {line['episode']}: {error}."
                    )
                except RefusedError as error:
                    problem = error
                    refused.add(line["episode"])
                if line["episode"] in refused:
                    passed_over.append(number)
                else:
                    mark_delivered(self._store, self._source, self.key, number, passed_over)
        except (OSError, sqlite3.OperationalError) as error:
            problem = error
            if isinstance(error, BusyError):
                self._not_before = time.monotonic() + min(error.seconds, LONGEST_ASKED)
        if problem is None:
            return None
        trouble = f"{self._receiver.title} was not told of an alert: {problem}."
        self._warn(f"{trouble} It is kept, to be sent again.")
        return trouble


def couriers_for(
    store: Store, source: str, receivers: Sequence[Receiver], warn: Warn
) -> list[Courier]:
    couriers = {Courier(store, source, each, warn): each for each in dict.fromkeys(receivers)}
    enrol(store, source, {courier.key: type(each).__name__ for courier, each in couriers.items()})
    return list(couriers)
