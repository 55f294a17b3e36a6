"""Telling a command, a webhook or a broker of alerts: in order, and at least once."""

import hashlib
import http.client
import os
import shlex
import shutil
import sqlite3
import subprocess
import threading
import time
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import urlsplit

import orjson

from casebase.errors import InputError
from casebase.store.alerts import enrol, mark_delivered, undelivered
from casebase.store.connection import Store
from cbr.monitor.journal import Line
from cbr.monitor.sources.mqtt import Topic
from cbr.monitor.sources.source import Warn

PATIENCE_SECONDS = 10
LONGEST_PAUSE = 30
_IN_ENVIRONMENT = ("episode", "event", "kind", "status", "diagnosis", "headline", "stream")


class RefusedError(Exception):
    """Sending the same again would not help."""


class Receiver(Protocol):
    @property
    def title(self) -> str:
        """For messages, so without any secret."""

    def send(self, line: Line) -> None:
        """An OSError means that it is worth trying again."""


@dataclass(frozen=True)
class Command:
    """Run without a shell. The alert is its standard input, and in CBR_ALERT_* variables."""

    arguments: tuple[str, ...]
    title: str = "The command"

    @classmethod
    def parse(cls, text: str) -> "Command":
        try:
            arguments = shlex.split(text, posix=os.name != "nt")
        except ValueError as error:
            raise InputError(f"--command: {error}. Check its quotes.") from None
        if not arguments or not shutil.which(arguments[0]):
            raise InputError(f"--command: {text!r} names no program that can be run.")
        return cls(tuple(arguments))

    def send(self, line: Line) -> None:
        given = {name: line[name] or "" for name in _IN_ENVIRONMENT}
        given["sensors"] = ", ".join(line["sensors"])
        variables = {f"CBR_ALERT_{k.upper()}": str(v).replace("\0", "") for k, v in given.items()}
        try:
            subprocess.run(
                self.arguments,
                input=orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE),
                stdout=2,  # our standard output holds nothing but alerts
                env=os.environ | variables,
                timeout=PATIENCE_SECONDS,
                check=True,
            )
        except subprocess.CalledProcessError as error:
            raise RefusedError(f"it ended with status {error.returncode}") from None
        except subprocess.TimeoutExpired:
            raise RefusedError(f"it was stopped after {PATIENCE_SECONDS} s") from None


@dataclass(frozen=True)
class Webhook:
    """A POST of the alert as JSON. It follows no redirect and uses no proxy."""

    address: str
    title: str = "The webhook"

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.address)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or parts.username or not self.address.isascii() or " " in self.address:
            raise InputError("--webhook takes an address such as http://HOST[:PORT]/PATH.")

    def send(self, line: Line) -> None:
        parts = urlsplit(self.address)
        kind = (
            http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        )
        connection = kind(parts.netloc, timeout=PATIENCE_SECONDS)
        path = f"{parts.path or '/'}?{parts.query}".removesuffix("?")
        try:
            connection.request(
                "POST", path, orjson.dumps(line), {"Content-Type": "application/json"}
            )
            status = connection.getresponse().status
        except http.client.HTTPException as error:
            raise OSError(f"it gave no proper answer ({type(error).__name__})") from None
        finally:
            connection.close()
        if status >= 300:
            raise (OSError if status >= 500 or status == 429 else RefusedError)(f"status {status}")


@dataclass(frozen=True)
class Publisher:
    topic: Topic
    title: str = "The broker"

    def __post_init__(self) -> None:
        if {"+", "#"} & set(self.topic.topic):
            raise InputError("--publish takes one topic, without + or #.")

    def send(self, line: Line) -> None:
        client, deadline = self.topic.client(), time.monotonic() + PATIENCE_SECONDS
        client.connect(self.topic.host, self.topic.port)
        sent = client.publish(self.topic.topic, orjson.dumps(line), qos=1)
        while sent.rc or not sent.is_published():
            if sent.rc or client.loop(0.1) or time.monotonic() > deadline:
                client.disconnect()
                raise OSError("it did not take the message")
        client.disconnect()


class Courier(threading.Thread):
    """Works through the stored events, so that a slow or absent receiver holds nothing up."""

    def __init__(self, store: Store, stream: str, receiver: Receiver, warn: Warn) -> None:
        super().__init__(daemon=True)
        self._store, self._stream, self._receiver, self._warn = store, stream, receiver, warn
        self._key = hashlib.sha256(repr(receiver).encode()).hexdigest()
        self.news, self._last_round = threading.Event(), False
        enrol(store, stream, self._key)

    def run(self) -> None:
        pause = 1
        while True:
            is_last = self._last_round
            self.news.clear()
            done = self._deliver()
            if is_last:
                return
            self.news.wait(None if done else pause)
            pause = 1 if done else min(2 * pause, LONGEST_PAUSE)

    def finish(self) -> None:
        """What is still undelivered then goes out when the monitor next starts."""
        self._last_round = True
        self.news.set()
        self.join(2 * PATIENCE_SECONDS)

    def _deliver(self) -> bool:
        title = self._receiver.title
        try:
            for number, line in undelivered(self._store, self._stream, self._key):
                try:
                    self._receiver.send(line)
                except RefusedError as error:
                    self._warn(f"{title} failed on alert {line['episode']}: {error}.")
                mark_delivered(self._store, self._stream, self._key, number)
        except (OSError, sqlite3.OperationalError) as error:
            self._warn(f"{title} was not told of an alert: {error}. It is kept, to be sent again.")
            return False
        return True
