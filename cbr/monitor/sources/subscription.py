"""Receiving a topic's messages. The broker keeps each until it is told that it was stored."""

import hashlib
import math
import time
import zlib
from collections.abc import Generator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from casebase.errors import InputError
from cbr.monitor.sources.mqtt import Topic
from cbr.monitor.sources.sorting import Post, Sorted, Sorter
from cbr.monitor.sources.source import POLL_SECONDS, Position, Warn

if TYPE_CHECKING:
    from paho.mqtt.client import Client, MQTTMessage

RETRY_SECONDS = 1.0
MOST_UNACKNOWLEDGED = 10_000  # MQTT 5 lets a client ask for that; under 3.1.1 it is about 20
USUAL_BACKLOG = 1000  # mosquitto's
CATCHING_UP = 5.0  # seconds after connecting, in which a backlog may still come in small parts
LULL = 0.003  # seconds


@dataclass(frozen=True)
class Mail:
    posts: dict[str, Post]  # by stream
    is_backlog: bool  # it may have waited at the broker, and what followed it may be lost
    was_full: int  # the size of a backlog that has just ended at a round number; else 0


class Subscription:
    """Its `position` must be stored, with all the mail so far, before `acknowledge`."""

    def __init__(self, topic: Topic, session: str, sorter: Sorter, warn: Warn) -> None:
        from paho.mqtt.client import topic_matches_sub

        self._matches = lru_cache(50_000)(partial(topic_matches_sub, topic.topic))
        self.topic, self.sorter, self._warn = topic, sorter, warn
        self._session = f"cbr-{hashlib.sha256(session.encode()).hexdigest()[:16]}"
        self._problem: str | None = "connecting"
        self._client: Client | None = None
        self._former: list[str] = []  # topics that this session had, and the broker still serves
        self._owed: list[tuple[int, int]] = []
        self._most_owed = 0
        self._marks: list[int] = []  # of the messages since the last acknowledgement
        self._stored: list[int] = []  # of those whose acknowledgement may not have arrived
        self._repeats: set[int] = set()
        self._connected_at, self._has_worked = -math.inf, False
        self._backlog = self._was_full = 0  # a backlog comes before the subscription is granted
        self._is_back = False

    @property
    def trouble(self) -> str | None:
        return f"{self.topic}: {self._problem}." if self._problem else self.sorter.trouble

    @property
    def has_news(self) -> bool:
        return bool(self._marks)

    @property
    def is_held_up(self) -> bool:
        """Whether the broker seems to send no more until it has acknowledgements."""
        return 0 < self._most_owed <= len(self._owed)

    @property
    def position(self) -> Position:
        topics = [*self._former, self.topic.topic]
        return {"topics": topics, "sorted": self.sorter.sorted, "marks": self._stored + self._marks}

    def resume(self, position: Position) -> None:
        self._former = [each for each in position["topics"] if each != self.topic.topic]
        self._stored = position["marks"]
        if position["topics"][-1] == self.topic.topic:
            self.sorter.sorted = Sorted.from_json(position["sorted"])
        else:
            self._warn(f"This name had the topic {position['topics'][-1]}, which is now given up.")

    def acknowledge(self) -> None:
        self._most_owed = max(self._most_owed, len(self._owed))
        for number, qos in self._owed:
            assert self._client
            self._client.ack(number, qos)
        self._owed, self._stored, self._marks = [], self._marks or self._stored, []

    def mail(self) -> Generator[Mail, None, None]:
        """Without end, and at least once a second unless a connection is being made."""
        newer = True  # MQTT 5
        while True:
            client, before, falls_back = self._new_client(newer), self._connected_at, False
            try:
                self._connect(client, newer)
                while self._receive(client):
                    yield self._taken()
                self._problem = "the connection was lost"
                falls_back = newer and self._connected_at == before
            except OSError as error:
                self._problem = error.strerror or str(error)
            finally:
                client.disconnect()
                self._owed = []  # they come again, and are known by their marks
            if newer := not falls_back:
                self._warn(f"{self.trouble} Trying again.")
                time.sleep(RETRY_SECONDS)
                yield self._taken()

    def _taken(self) -> Mail:
        is_early = time.monotonic() - self._connected_at < CATCHING_UP and self._backlog > 0
        mail = Mail(self.sorter.posts(), self._is_back or is_early, self._was_full)
        self._is_back, self._was_full = self._is_back and bool(self._problem), 0
        return mail

    def _new_client(self, newer: bool) -> "Client":
        from paho.mqtt.client import MQTTv5

        version = {"protocol": MQTTv5} if newer else {"clean_session": False}
        client = self._client = self.topic.client(
            client_id=self._session, manual_ack=True, reconnect_on_failure=False, **version
        )
        client.on_connect, client.on_subscribe = self._connected, self._subscribed
        client.on_message = self._message
        return client

    def _connect(self, client: "Client", newer: bool) -> None:
        from paho.mqtt.packettypes import PacketTypes
        from paho.mqtt.properties import Properties

        wishes = Properties(PacketTypes.CONNECT)
        wishes.SessionExpiryInterval, wishes.ReceiveMaximum = 2**32 - 1, MOST_UNACKNOWLEDGED
        session: dict[str, Any] = {"clean_start": False, "properties": wishes} if newer else {}
        client.connect(self.topic.host, self.topic.port, **session)

    def _receive(self, client: "Client") -> bool:
        """For a moment, since each batch costs the same work. False if the connection is lost."""
        until = time.monotonic() + POLL_SECONDS
        while (left := until - time.monotonic()) > 0:
            count, is_held_up = len(self._marks), self.is_held_up
            if client.loop(LULL if is_held_up else left):
                return False
            if is_held_up and len(self._marks) == count:
                break
        return True

    def _connected(self, client: "Client", _data: Any, _flags: Any, reason: Any, _: Any) -> None:
        if not reason.is_failure:
            self._has_worked, self._connected_at, self._backlog = True, time.monotonic(), 0
            self._is_back = True
            self._repeats = {*self._stored, *self._marks}
            if self._former:
                client.unsubscribe(self._former)
            client.subscribe(self.topic.topic, qos=1)
        elif not self._has_worked and reason not in ("Unsupported protocol version", "Server busy"):
            raise InputError(
                f"{self.topic}: the broker refused ({reason}). Check the user in the address, and"
                " the password in CBR_MQTT_PASSWORD."
            )

    def _subscribed(self, _client: Any, _data: Any, _id: int, reasons: Any, _: Any) -> None:
        if reasons[0].is_failure:
            raise InputError(f"{self.topic}: the broker refused this topic. Check its rules.")
        self._problem, self._former = None, []
        self._was_full = 0 if self._backlog % USUAL_BACKLOG else self._backlog

    def _message(self, _client: Any, _data: Any, message: "MQTTMessage") -> None:
        mark = zlib.crc32(message.payload, message.mid)
        self._marks.append(mark)
        self._backlog += bool(self._problem)
        if message.qos:
            self._owed.append((message.mid, message.qos))
        is_repeat = message.dup and mark in self._repeats
        if not is_repeat and self._matches(message.topic):
            self.sorter.take(
                message.topic, bytes(message.payload), message.retain, message.timestamp
            )
