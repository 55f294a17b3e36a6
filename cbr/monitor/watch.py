"""Running a monitor on a source until that ends, or the monitor is told to stop."""

import hashlib
import math
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from casebase.errors import ConflictError
from casebase.store.streams import JudgedWindow
from cbr.engine.base import Base
from cbr.monitor.courier import Courier, couriers_for
from cbr.monitor.detect.silence import StreamSilence
from cbr.monitor.feed import Feed
from cbr.monitor.journal import Journal, Line
from cbr.monitor.judge import Verdict
from cbr.monitor.monitor import Monitor, Output
from cbr.monitor.options import Watching
from cbr.monitor.receivers import Receiver
from cbr.monitor.sources.files import Folder
from cbr.monitor.sources.source import Warn


@dataclass(frozen=True)
class Audience:
    show: Callable[[Line], None]
    warn: Warn
    tell: Callable[[str], None]
    receivers: Sequence[Receiver] = ()
    each_window: Callable[[Verdict], None] | None = None
    stop: threading.Event = field(default_factory=threading.Event)


def watch(base: Base, feed: Feed, watching: Watching, audience: Audience) -> None:
    base.store.require_writable()
    with ExitStack() as stack:
        name = stack.enter_context(_claimed(base.store.path, feed))
        most_bytes = round(min(watching.keep_megabytes, 1e9) * 1e6)
        journal = Journal(base, name, feed.resumes, most_bytes)
        monitor = Monitor(base, watching, journal.state, audience.warn, audience.tell)
        couriers = couriers_for(base.store, name, audience.receivers, audience.warn)
        for courier in couriers:
            courier.start()
            stack.callback(courier.finish)
        _Run(journal, monitor, watching, audience, couriers).follow(feed)


class _Run:
    def __init__(
        self,
        journal: Journal,
        monitor: Monitor,
        watching: Watching,
        audience: Audience,
        couriers: list[Courier],
    ) -> None:
        self._journal, self._monitor, self._watching = journal, monitor, watching
        self._audience, self._couriers = audience, couriers
        self._due: tuple[float, int] | None = None  # when a replay's last row was due

    def follow(self, feed: Feed) -> None:
        monitor, state = self._monitor, self._monitor.state
        silence = StreamSilence(self._watching.silence, time.monotonic())
        is_folder = isinstance(feed.source, Folder)
        for item in feed.source.items(state.position):
            row = state.place.row - state.place.skipped
            self._take(monitor.take(item))
            if state.place.row - state.place.skipped > row:
                silence.heard(time.monotonic())
            elif silence.is_silent(time.monotonic(), None if is_folder else monitor.step):
                self._take(state.episodes.silent([], state.place.row, time.time()))
            if self._audience.stop.is_set():
                self._write(running=False)
                break
            if self._journal.is_due():
                self._write()
        else:
            if feed.ends:
                self._take(monitor.finish())
            self._write(running=False)
        if feed.ends and (feed.replays or not self._audience.stop.is_set()):
            self._journal.end()

    def _take(self, outputs: Iterable[Output]) -> None:
        for output in outputs:
            if not isinstance(output, Verdict):
                self._journal.add(output)
            elif self._audience.each_window:
                self._audience.each_window(output)
            if isinstance(output, JudgedWindow) and math.isfinite(self._watching.speed):
                self._wait_for(output.row)

    def _wait_for(self, row: int) -> None:
        """A replay shows each window when its last row would have come."""
        due, earlier = self._due or (time.monotonic(), 0)
        due += (row - earlier) * (self._monitor.step or 1) / self._watching.speed
        self._due = due, row
        self._audience.stop.wait(min(due - time.monotonic(), threading.TIMEOUT_MAX))
        if self._journal.is_due():
            self._write()

    def _write(self, running: bool = True) -> None:
        view = self._monitor.view
        lines = self._journal.write(view.plan.sensors if view else [], running)
        for courier in self._couriers if lines else ():
            courier.news.set()
        for line in lines:
            self._audience.show(line)


@contextmanager
def _claimed(base_path: Path, feed: Feed) -> Iterator[str]:
    """The stream's name, locked for as long as this process lives. Unnamed streams are numbered."""
    for number in range(1, 100):
        name = feed.name if number == 1 else f"{feed.name} {number}"
        mark = hashlib.sha256(name.encode()).hexdigest()[:8]
        path = base_path.resolve().with_name(f".{base_path.resolve().name}.monitor-{mark}")
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as lock:
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                if feed.ends:
                    continue
                break
            try:
                yield name
            finally:
                with suppress(OSError):  # Windows deletes no open file
                    path.unlink()
            return
    raise ConflictError(f"Another monitor is watching {feed.name}. Stop it, or give a --name.")
