"""A topic on an MQTT broker."""

import os
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import unquote, urlsplit

from casebase.errors import InputError

if TYPE_CHECKING:
    from paho.mqtt.client import Client

SCHEMES = ("mqtt://", "mqtts://")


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

    def client(self, **settings: Any) -> "Client":
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion

        client = Client(CallbackAPIVersion.VERSION2, **settings)
        if self.user:
            client.username_pw_set(self.user, self.password)
        if self.secure:
            client.tls_set()
        return client
