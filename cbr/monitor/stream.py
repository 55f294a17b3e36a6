"""One machine's stream: judging what comes, and knowing when nothing usable does."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from casebase.errors import InputError
from casebase.store.streams import JudgedWindow, Stream
from cbr.engine.base import Base
from cbr.monitor.detect.silence import SHORTEST_WAIT, TIMES_HEALTHY, StreamSilence
from cbr.monitor.feed import Feed
from cbr.monitor.journal import Journal, Line
from cbr.monitor.judge import Verdict
from cbr.monitor.monitor import Monitor, Output
from cbr.monitor.options import Watching
from cbr.monitor.receivers import Receiver
from cbr.monitor.sources.files import Folder
from cbr.monitor.sources.mqtt import Topic
from cbr.monitor.sources.sorting import Post
from cbr.monitor.sources.source import Item, Warn
from cbr.monitor.sources.subscription import Mail

MOMENT = 2.0  # seconds that a status message may come ahead of the readings
MANY_UNUSABLE = 10
RAISE_IT = "In mosquitto, raise max_queued_messages."


@dataclass(frozen=True)
class Audience:
    show: Callable[[Line], None]
    warn: Warn
    tell: Callable[[str], None]
    receivers: Sequence[Receiver] = ()
    each_window: Callable[[Verdict], None] | None = None
    stop: threading.Event = field(default_factory=threading.Event)


class Watched:
    """The `label` tells it from its source's other streams, and is empty for an only one."""

    def __init__(
        self,
        base: Base,
        feed: Feed,
        label: str,
        machine: str | None,
        watching: Watching,
        audience: Audience,
    ) -> None:
        name, topic = f"{feed.name} {label}".strip(), feed.source
        self._feed, self._label, self._audience = feed, label, audience
        self._stream = Stream(0, name, [], 0, 0, True, feed.name, machine, feed.live)
        self.journal = Journal(
            base, self._stream, feed.resumes, topic.topic if isinstance(topic, Topic) else ""
        )
        if isinstance(topic, Topic):
            fields = {k: v for k, v in watching.fields.items() if k != "machine"}
            watching = replace(watching, fields=fields | ({"machine": machine} if machine else {}))
        self._state, self._speed = self.journal.state, watching.speed
        self._monitor = Monitor(base, watching, self._state, self._warn, audience.tell)
        self._silence = StreamSilence(watching.silence, time.monotonic(), self._state.waits)
        self._heard_at: float | None = None
        self._refused, self._example = 0, ""  # of what has come since the last usable row
        self._trouble: str | None = None
        self._stored_trouble: str | None = None
        self._has_waited = False
        self._due: tuple[float, int] | None = None  # when a replay's last row was due
        for lines in self.journal.unjudged:
            self._judge_lines(lines)

    @property
    def has_news(self) -> bool:
        return self.journal.has_news or self._trouble != self._stored_trouble

    def take(self, item: Item, pause: Callable[[], None] = lambda: None) -> None:
        """A paced replay calls `pause` after each window."""
        monitor, state = self._monitor, self._state
        before, read = monitor.usable_rows, state.place.row
        self._has_waited |= item is None and read > 0
        has_judged = self._keep(monitor.take(item), pause)
        if monitor.usable_rows > before or has_judged:
            self._silence.heard(time.monotonic())
            state.waits, self._heard_at, self._refused = self._silence.waits, time.time(), 0
            if (silence := state.episodes.silence) and not silence.finding.sensors:
                self._keep(state.episodes.silent(None, state.place.row, 0))
        elif state.place.row > read and isinstance(item, bytes):
            late = "rows that are empty, late or repeated"
            self._refuse(monitor.parser.unusable or late, state.place.row - read)

    def receive(self, post: Post | None, mail: Mail) -> None:
        """From a broker. What is wrong with one machine must not stop the others."""
        monitor, state = self._monitor, self._state
        monitor.may_have_lost |= mail.is_backlog and bool(state.place.row or post)
        if post and post.lines:
            self.journal.add(lines := b"".join(post.lines))
            self._judge_lines(lines)
            monitor.may_have_lost &= mail.is_backlog
        if mail.was_full:
            full = f"the broker's backlog stopped at {mail.was_full:,} messages"
            self._audience.warn(f"Readings may be lost: {full}. {RAISE_IT}")
            if state.order.latest is None and not state.place.counts:  # else the next row tells
                self._keep(state.episodes.lost(state.place.row, f"most likely, as {full}"))
        if post and post.unusable:
            self._refuse(post.unusable[-1], len(post.unusable))

    def finish(self) -> None:
        if self._feed.ends:
            self._keep(self._monitor.finish())
            # Input that never had to be waited for was a file, and its end is no news.
            self._stream = replace(self._stream, live=self._stream.live and self._has_waited)
        else:
            self._keep(self._monitor.pause())

    def give_way(self) -> None:
        self._keep(self._state.episodes.silent(None, self._state.place.row, 0))

    def check(self, now: float, of_source: str | None, of_receivers: str | None) -> None:
        """Find what keeps it from being watched, given the troubles of its source and receivers."""
        silence, state = self._silence, self._state
        step = None if isinstance(self._feed.source, Folder) else self._monitor.step
        waited, usual = now - silence.last, silence.usual(step)
        own = self._monitor.unjudged
        if self._refused and waited > max(MOMENT, TIMES_HEALTHY * usual * bool(self._heard_at)):
            own = own or f"Nothing that comes can be used, such as {self._example}."
        elif not (usual or silence.limit or self._feed.replays) and waited > SHORTEST_WAIT:
            own = own or f"Nothing has come {'since the first rows' if self._heard_at else 'yet'}."
        if own and not of_source and own != self._monitor.unjudged and not self._trouble:
            self._warn(own)
        self._trouble = of_source or own or of_receivers
        in_trouble = bool(of_source) or self._refused >= MANY_UNUSABLE
        if silence.is_silent(now, step, in_trouble) and not self._feed.replays:
            if not state.episodes.silence:
                self._keep(self._monitor.pause())
            self._keep(state.episodes.silent([], state.place.row, time.time()))

    def write(self, running: bool) -> list[Line]:
        view = self._monitor.view
        return self.journal.write(
            replace(
                self._stream,
                sensors=view.plan.sensors if view else [],
                row=self._state.place.row,
                seen_at=time.time(),
                running=running,
                trouble=self._trouble if running else None,
                heard_at=self._heard_at,
            )
        )

    def committed(self) -> None:
        self.journal.committed()
        self._stored_trouble = self._trouble

    def _judge_lines(self, lines: bytes) -> None:
        try:
            self.take(lines)
        except InputError as error:
            self._monitor.unjudged = str(error)
            self._refused += 1
            self._warn(str(error))

    def _refuse(self, example: str, count: int) -> None:
        self._example, self._refused = example, self._refused + count

    def _warn(self, warning: str) -> None:
        self._audience.warn(f"{self._label}: {warning}" if self._label else warning)

    def _keep(self, outputs: Iterable[Output], pause: Callable[[], None] = lambda: None) -> bool:
        """Whether there was a window among them."""
        has_window = False
        for output in outputs:
            if not isinstance(output, Verdict):
                self.journal.add(output)
            elif self._audience.each_window:
                self._audience.each_window(output)
            if isinstance(output, JudgedWindow):
                has_window = True
                if math.isfinite(self._speed):
                    self._wait_for(output.row, pause)
        return has_window

    def _wait_for(self, row: int, pause: Callable[[], None]) -> None:
        """A replay shows each window when its last row would have come."""
        due, earlier = self._due or (time.monotonic(), 0)
        due += (row - earlier) * (self._monitor.step or 1) / self._speed
        self._due = due, row
        while not self._audience.stop.wait(min(left := due - time.monotonic(), 1)) and left > 1:
            pause()
        pause()
