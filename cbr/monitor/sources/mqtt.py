"""A topic on an MQTT broker."""

import hashlib
import os
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import unquote, urlsplit

import orjson

from casebase.cells.numbers import to_number
from casebase.errors import InputError
from cbr.features.series import sensor_key
from cbr.monitor.sources.source import POLL_SECONDS, Item, Position, Warn

if TYPE_CHECKING:
    from paho.mqtt.client import Client, MQTTMessage

SCHEMES = ("mqtt://", "mqtts://")
RETRY_SECONDS = 1.0
MESSAGES_AT_ONCE = 200


@dataclass(frozen=True)
class Topic:
    host: str
    port: int
    topic: str
    secure: bool
    user: str | None
    password: str | None = field(repr=False)

    @classmethod
    def parse(cls, address: str) -> Self:
        if not find_spec("paho"):
            raise InputError("MQTT needs an extra: pip install 'cbr-diagnosis[mqtt]'.")
        wrong = InputError("Write an MQTT address as mqtt://[USER@]HOST[:PORT]/TOPIC.")
        try:
            parts = urlsplit(address, allow_fragments=False)  # `#` is a wildcard here
            port = parts.port
        except ValueError:
            raise wrong from None
        if not (address.startswith(SCHEMES) and parts.hostname and parts.path[1:]):
            raise wrong
        topic, secure = unquote(parts.path[1:]), parts.scheme == "mqtts"
        if "#" in topic[:-1] or any(len(s) > 1 and {"+", "#"} & set(s) for s in topic.split("/")):
            raise InputError(f"{topic}: + stands for one whole level of a topic, # for the last.")
        password = unquote(parts.password or "") or os.environ.get("CBR_MQTT_PASSWORD")
        user = unquote(parts.username or "") or None
        return cls(
            parts.hostname, port or (8883 if secure else 1883), topic, secure, user, password
        )

    def __str__(self) -> str:
        return f"{SCHEMES[self.secure]}{self.host}:{self.port}/{self.topic}"

    def client(self, session: str = "") -> "Client":
        """With a `session`, the broker keeps messages while the client is away."""
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion

        name = session and f"cbr-{hashlib.sha256(session.encode()).hexdigest()[:16]}"
        client = Client(CallbackAPIVersion.VERSION2, name, clean_session=not session)
        if self.user:
            client.username_pw_set(self.user, self.password)
        if self.secure:
            client.tls_set()
        return client


@dataclass
class Subscription:
    """A message is CSV lines, JSON, or one number on a topic that ends in its sensor's name."""

    topic: Topic
    session: str
    sensors: Collection[str]
    warn: Warn
    _lines: list[bytes] = field(default_factory=list)
    _row: dict[str, float] = field(default_factory=dict)
    _has_worked: bool = False

    def items(self, position: Position) -> Iterator[Item]:
        client = self.topic.client(self.session)
        client.on_connect, client.on_subscribe = self._connected, self._subscribed
        client.on_message = lambda _client, _data, message: self._take(message)
        try:
            while True:
                try:
                    client.connect(self.topic.host, self.topic.port)
                    yield from self._messages(client)
                    problem = "the connection was lost"
                except OSError as error:
                    problem = error.strerror or str(error)
                self.warn(f"{self.topic}: {problem}. Trying again.")
                time.sleep(RETRY_SECONDS)
                yield self._taken()
        finally:
            client.disconnect()

    def _messages(self, client: "Client") -> Iterator[Item]:
        while not client.loop(POLL_SECONDS):
            count = 0
            while count < len(self._lines) < MESSAGES_AT_ONCE:
                count = len(self._lines)
                client.loop(0)
            yield self._taken()

    def _taken(self) -> bytes | None:
        lines, self._lines = self._lines, []
        return b"\n".join([*lines, b""]) or None

    def _connected(self, client: "Client", _data: Any, _flags: Any, reason: Any, _: Any) -> None:
        if not reason.is_failure:
            self._has_worked = True
            client.subscribe(self.topic.topic, qos=1)
        elif not self._has_worked:
            raise InputError(
                f"{self.topic}: the broker refused ({reason}). Check the user in the address, and"
                " the password in CBR_MQTT_PASSWORD."
            )

    def _subscribed(self, _client: Any, _data: Any, _id: int, reasons: Any, _: Any) -> None:
        if reasons[0].is_failure:
            raise InputError(f"{self.topic}: the broker refused this topic. Check its rules.")

    def _take(self, message: "MQTTMessage") -> None:
        payload = bytes(message.payload).strip()
        sensor = sensor_key(message.topic.rpartition("/")[2])
        value = to_number(payload[:400].decode(errors="replace"))
        is_json = payload.startswith((b"{", b"["))
        if message.retain and (is_json or payload[:1] in b"-+.0123456789"):
            return  # an old sample, sent again on each connection; a kept header is welcome
        if is_json:
            self._lines.append(b" ".join(payload.splitlines()))
        elif sensor in self.sensors and value is not None:
            if sensor in self._row:
                self._end_row()
            self._row[sensor] = value
            if len(self._row) == len(self.sensors):
                self._end_row()
        elif value is None or not {"+", "#"} & set(self.topic.topic):
            self._lines.append(payload)

    def _end_row(self) -> None:
        self._lines.append(orjson.dumps(self._row))
        self._row = {}
