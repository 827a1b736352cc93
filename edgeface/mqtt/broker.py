"""Where the broker is, how to log in, and what it is able to do."""

import math
import os
import ssl
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from edgeface.config import MqttConfig, read_secret
from edgeface.errors import EdgefaceError
from edgeface.mqtt.topics import Message

_HEADER_BYTES = 64  # More than a PUBLISH packet adds to its topic and payload.


class BrokerError(EdgefaceError):
    """The connection failed. A new one may work."""


@dataclass(frozen=True)
class Limits:
    """What a broker has stated or shown. One that speaks only MQTT 3.1.1 states nothing."""

    speaks_5: bool = True
    retains: bool = True
    acknowledges: bool = True  # It takes QoS 1.
    packet_bytes: float = math.inf

    def fit(self, message: Message) -> bool:
        return size_of(message) <= self.packet_bytes

    def shortcomings(self) -> list[str]:
        """What its users lose by each, for `doctor` and the log."""
        unseen = "an ACL that denies events goes unnoticed"
        found = {
            f"It speaks only MQTT 3.1.1, so `event` is sent at QoS 0, and {unseen}.": not self.speaks_5,
            f"It takes only QoS 0, so {unseen}.": not self.acknowledges,
            "It retains nothing, so a new subscriber is not told the status.": not self.retains,
        }
        return [text for text, applies in found.items() if applies]


def size_of(message: Message) -> int:
    return len(message.topic) + len(message.payload) + _HEADER_BYTES


class Broker:
    """The address and credentials, read once so that a mistake in them stops the start."""

    def __init__(self, config: MqttConfig) -> None:
        address = urlsplit(config.url or "")
        self.host = address.hostname or ""
        self.port = address.port or (8883 if address.scheme == "mqtts" else 1883)
        self.tls = _tls_context(config) if address.scheme == "mqtts" else None
        self.username = (
            os.environ.get("EDGEFACE_MQTT_USERNAME")
            or config.username
            or unquote(address.username or "")
        )
        self.password = (
            os.environ.get("EDGEFACE_MQTT_PASSWORD")
            or (config.password_file and read_secret(config.password_file))
            or unquote(address.password or "")
        )
        if self.password and not self.username:
            raise EdgefaceError("The broker's password needs a user name: set mqtt.username.")

    def __str__(self) -> str:
        return f"The broker {self.host}:{self.port}"


def _tls_context(config: MqttConfig) -> ssl.SSLContext:
    file = config.ca_file
    try:
        context = ssl.create_default_context(cafile=file)
        if file := config.cert_file:
            context.load_cert_chain(file, config.key_file, password="")
    except OSError as error:
        raise EdgefaceError(f"Cannot load the certificate {file} or its key: {error}.") from error
    return context
