"""Running a monitor on a source until that ends, or the monitor is told to stop."""

import hashlib
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from casebase.errors import ConflictError
from casebase.store import streams
from casebase.store.sample_cap import cap_samples
from casebase.store.waiting import is_busy
from cbr.engine.base import Base
from cbr.monitor.courier import Courier, couriers_for
from cbr.monitor.examples import Examples
from cbr.monitor.feed import Feed
from cbr.monitor.journal import Line
from cbr.monitor.monitor import named_sensors
from cbr.monitor.options import Watching
from cbr.monitor.records import SensorNames
from cbr.monitor.sources.mqtt import Topic
from cbr.monitor.sources.places import Places
from cbr.monitor.sources.sorting import Sorter
from cbr.monitor.sources.source import Source
from cbr.monitor.sources.subscription import Subscription
from cbr.monitor.stream import Audience, Watched

NEWS_EVERY, HEARTBEAT = 1.0, 5.0  # seconds
TRIM_AFTER = 0.1  # of the cap


def watch(base: Base, feed: Feed, watching: Watching, audience: Audience) -> None:
    base.store.require_writable()
    examples = Examples.of(base, watching)
    with ExitStack() as stack:
        feed = replace(feed, name=stack.enter_context(_claimed(base.store.path, feed)))
        couriers = couriers_for(base.store, feed.name, audience.receivers, audience.warn)
        for courier in couriers:
            courier.start()
            stack.callback(courier.finish)
        run = _Run(base, feed, watching, replace(audience, tell=cache(audience.tell)), couriers)
        if isinstance(feed.source, Topic):
            run.subscribe(feed.source, examples)
        else:
            run.follow(feed.source, examples.machine)


class _Run:
    """The streams of one source. They are written in one transaction."""

    def __init__(
        self,
        base: Base,
        feed: Feed,
        watching: Watching,
        audience: Audience,
        couriers: list[Courier],
    ) -> None:
        self._base, self._feed, self._watching = base, feed, watching
        self._audience, self._couriers = audience, couriers
        self._streams: dict[str, Watched] = {}
        self._subscription: Subscription | None = None
        self._most_bytes = self._untrimmed = round(min(watching.keep_megabytes, 1e9) * 1e6)
        self._written = self._beaten = time.monotonic() - HEARTBEAT

    def follow(self, source: Source, machine: str | None) -> None:
        feed, stop = self._feed, self._audience.stop
        stream = self._stream("", machine)
        for item in source.items(stream.journal.state.position):
            stream.take(item, self._write_if_due)
            if stop.is_set():
                break
            self._write_if_due()
        else:
            stream.finish()
        self._write(running=False)
        if feed.ends and (feed.replays or not stop.is_set()):
            stream.journal.end()

    def subscribe(self, topic: Topic, examples: Examples) -> None:
        store, name, warn = self._base.store, self._feed.name, self._audience.warn
        named, cycle = named_sensors(examples, self._watching), self._watching.cycle
        sensors = SensorNames([*named.values(), *filter(None, [cycle])])
        places = Places.of(self._base, topic.topic, examples.machine)
        sorter = Sorter(places, sensors, warn)
        session = f"{store.path.resolve()} {name}"
        subscription = self._subscription = Subscription(topic, session, sorter, warn)
        if position := streams.subscription_of(store, name):
            subscription.resume(position)
        is_split = False
        with closing(subscription.mail()) as deliveries:
            for mail in deliveries:
                trays = sorter.sorted.trays
                for label in trays or [""]:
                    machine = trays[label].machine if trays else places.own
                    stream = self._stream(label, machine)
                    stream.receive(mail.posts.get(label), mail)
                if trays and "" not in trays and not is_split:
                    self._give_way()
                    is_split = True
                if self._audience.stop.is_set():
                    break
                self._write_if_due()
            self._write(running=False)

    def _stream(self, label: str, machine: str | None) -> Watched:
        if label not in self._streams:
            self._streams[label] = Watched(
                self._base, self._feed, label, machine, self._watching, self._audience
            )
        return self._streams[label]

    def _give_way(self) -> None:
        """The subscription's own stream stands for its machines only until the first is heard."""
        if own := self._streams.get(""):
            own.give_way()
            self._write()
            del self._streams[""]
            own.journal.end()
        with self._base.store.writing():
            streams.mark_split(self._base.store, self._feed.name)

    def _write_if_due(self) -> None:
        now, subscription = time.monotonic(), self._subscription
        trouble = subscription.trouble if subscription else None
        unsent = next((courier.trouble for courier in self._couriers if courier.trouble), None)
        for stream in self._streams.values():
            stream.check(now, trouble, unsent)
        has_news = any(each.has_news for each in self._streams.values())
        has_news |= bool(subscription and subscription.has_news)
        if (
            now - self._written >= (NEWS_EVERY if has_news else HEARTBEAT)
            or any(each.journal.has_changes for each in self._streams.values())
            or (subscription and subscription.is_held_up)
        ):
            self._write()

    def _write(self, running: bool = True) -> None:
        """While another program holds the base, all stays in memory and with the broker."""
        beats = not running or time.monotonic() - self._beaten >= HEARTBEAT
        due = [each for each in self._streams.values() if beats or each.has_news]
        tries_after_stop = 5
        while True:
            try:
                with self._base.store.writing(patience=1):
                    lines = self._store(due, running)
                break
            except sqlite3.OperationalError as error:
                tries_after_stop -= self._audience.stop.is_set()
                if not (is_busy(error) and tries_after_stop):
                    raise
                self._audience.warn(f"Another program holds {self._base.path}. Waiting for it.")
                time.sleep(1)
        self._written = time.monotonic()
        self._beaten = self._written if beats else self._beaten
        for stream in due:
            stream.committed()
        if self._subscription:
            self._subscription.acknowledge()
        for courier in self._couriers if lines else ():
            courier.news.set()
        for line in lines:
            self._audience.show(line)

    def _store(self, due: list[Watched], running: bool) -> list[Line]:
        store = self._base.store
        lines = [line for stream in due for line in stream.write(running)]
        if self._subscription and (self._subscription.has_news or not running):
            streams.save_subscription(store, self._feed.name, self._subscription.position)
        for stream in due:
            self._untrimmed += stream.journal.sample_bytes
            stream.journal.sample_bytes = 0
        if self._untrimmed >= TRIM_AFTER * self._most_bytes:
            cap_samples(store, round((1 - TRIM_AFTER) * self._most_bytes))
            self._untrimmed = 0
        return lines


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
