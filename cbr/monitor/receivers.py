"""A command, a webhook or a broker that is told of alerts."""

import http.client
import os
import shlex
import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Protocol
from urllib.parse import urlsplit

import orjson

from casebase.errors import InputError
from cbr.monitor.journal import Line
from cbr.monitor.sources.mqtt import Topic

PATIENCE_SECONDS = 10
_ABOUT_THE_EVENT = (400, 409, 413, 422)  # any other status says nothing against the event itself
_IN_ENVIRONMENT = (
    *("episode", "event", "kind", "status", "diagnosis", "headline", "stream", "machine"),
)


class FailedError(Exception):
    """The receiver got the event, and failed in its own work. Doing that twice could harm."""


class RefusedError(Exception):
    """The receiver does not take this event, though it may take others."""


class BusyError(OSError):
    def __init__(self, reason: str, seconds: float) -> None:
        super().__init__(reason)
        self.seconds = seconds  # that the receiver asked to be left alone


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
        given = {name: line.get(name) or "" for name in _IN_ENVIRONMENT}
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
            raise FailedError(f"it ended with status {error.returncode}") from None
        except subprocess.TimeoutExpired:
            raise FailedError(f"it was stopped after {PATIENCE_SECONDS} s") from None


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
            answer = connection.getresponse()
        except http.client.HTTPException as error:
            raise OSError(f"it gave no proper answer ({type(error).__name__})") from None
        finally:
            connection.close()
        if answer.status in _ABOUT_THE_EVENT:
            raise RefusedError(f"status {answer.status}")
        if answer.status >= 300:
            raise BusyError(
                f"status {answer.status}", _seconds(answer.getheader("Retry-After", ""))
            )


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


def _seconds(retry_after: str) -> float:
    with suppress(ValueError):
        if retry_after.strip().isdigit():
            return float(retry_after)
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0
