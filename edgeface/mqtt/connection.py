"""One connection to the broker, driven by its caller's thread and never reused.

paho resends its own queue after a reconnect, with the expiry wound back, so old events would
arrive looking fresh. A client that dies with its connection cannot do that.
"""

import contextlib
import os
import select
import socket
import ssl
import struct
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from edgeface.config import MqttConfig, read_secret
from edgeface.errors import EdgefaceError
from edgeface.mqtt.topics import Message

MOST_PACKET_BYTES = 256_000  # The broker is asked to send nothing larger.
_CONNECT_S = 4.0
_KEEPALIVE_S = 10
_USUAL_WINDOW = 20


class BrokerError(EdgefaceError):
    """The connection failed. A new one may work."""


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


class Connection:
    def __init__(self, broker: Broker, client_id: str, will: Message | None) -> None:
        self._broker = broker
        self.window = _USUAL_WINDOW  # How many messages may await their answer at once.
        self._accepted: ReasonCode | None = None
        self._farewell = ""
        self._answers: list[tuple[int, str | None]] = []
        self._inbox: list[Message] = []
        client = self._client = paho.Client(
            CallbackAPIVersion.VERSION2, client_id, protocol=paho.MQTTv5, reconnect_on_failure=False
        )
        client.connect_timeout = _CONNECT_S
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_publish, client.on_message = self._on_publish, self._on_message
        if broker.username:
            client.username_pw_set(broker.username, broker.password or None)
        if broker.tls:
            client.tls_set_context(broker.tls)
        if will:
            client.will_set(will.topic, will.payload, qos=1, retain=will.retain)
        try:
            self._open()
        except BaseException:
            self.abort()
            raise

    def publish(self, message: Message) -> int:
        """Returns the number that its answer will carry."""
        properties = _properties(PacketTypes.PUBLISH, MessageExpiryInterval=message.expiry_s)
        with self._failures():
            sent = self._client.publish(
                message.topic, message.payload, 1, message.retain, properties
            )
            self._check(sent.rc)
        return sent.mid

    def subscribe(self, topic: str) -> None:
        # Otherwise the live copy of a retained message could not be told from an ordinary one.
        options = SubscribeOptions(qos=1, retainAsPublished=True)
        with self._failures():
            self._check(self._client.subscribe(topic, options=options)[0])

    def exchange(
        self, timeout_s: float, wake: socket.socket | None = None
    ) -> tuple[list[tuple[int, str | None]], list[Message]]:
        """Wait for traffic. Returns (number, why refused or None) for each answer, and the inbox."""
        with self._failures():
            link: Any = self._client.socket()
            buffered = isinstance(link, ssl.SSLSocket) and link.pending()
            readers = [link, wake] if wake else [link]
            writers = [link] if self._client.want_write() else []
            readable, writable, _ = select.select(
                readers, writers, [], 0 if buffered else timeout_s
            )
            if buffered or link in readable:
                self._check(self._client.loop_read())
            if writable:
                self._check(self._client.loop_write())
            self._check(self._client.loop_misc())
        answers, inbox, self._answers, self._inbox = self._answers, self._inbox, [], []
        return answers, inbox

    def close(self) -> None:
        """A clean goodbye, after which the broker does not send the will."""
        with contextlib.suppress(OSError):
            self._client.disconnect()
        self.abort()

    def abort(self) -> None:
        if link := self._client.socket():
            link.close()
        # These would keep the client alive in a cycle until the next collection.
        self._client.on_connect = self._client.on_disconnect = None
        self._client.on_publish = self._client.on_message = None

    def _open(self) -> None:
        properties = _properties(PacketTypes.CONNECT, MaximumPacketSize=MOST_PACKET_BYTES)
        with self._failures():
            self._client.connect(
                self._broker.host, self._broker.port, _KEEPALIVE_S, properties=properties
            )
            link: Any = self._client.socket()
            self._check(paho.MQTT_ERR_SUCCESS)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # Closing, or being killed, must throw away what a stalled network has not yet taken.
            link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        deadline_s = time.monotonic() + _CONNECT_S
        while self._accepted is None:
            if time.monotonic() > deadline_s:
                raise BrokerError(f"{self._broker} does not answer. Is that its MQTT port?")
            self.exchange(0.1)

    def _check(self, result: int) -> None:
        if self._accepted is not None and self._accepted.is_failure:
            raise BrokerError(
                f"{self._broker} refused the connection: {self._accepted}. "
                "Check the user name and password, and that it speaks MQTT 5."
            )
        if result != paho.MQTT_ERR_SUCCESS or self._client.socket() is None:
            hint = " Check mqtt:// against mqtts://." if self._accepted is None else ""
            raise BrokerError(f"{self._broker} closed the connection{self._farewell}.{hint}")

    @contextlib.contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except ssl.SSLCertVerificationError as error:
            raise BrokerError(
                f"{self._broker} has a bad certificate: {error.verify_message.rstrip('.')}. "
                "Check mqtt.ca_file, the host name and this machine's clock."
            ) from error
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise BrokerError(f"{self._broker} cannot be reached: {cause}.") from error

    def _on_connect(self, _c: Any, _u: Any, _f: Any, reason: ReasonCode, limits: Any) -> None:
        self._accepted = reason
        self.window = min(getattr(limits, "ReceiveMaximum", _USUAL_WINDOW), _USUAL_WINDOW)

    def _on_disconnect(self, _c: Any, _u: Any, flags: Any, reason: ReasonCode, _p: Any) -> None:
        if flags.is_disconnect_packet_from_server and reason.is_failure:
            self._farewell = f": {reason}"

    def _on_publish(self, _c: Any, _u: Any, number: int, reason: ReasonCode, _p: Any) -> None:
        self._answers.append((number, str(reason) if reason.is_failure else None))

    def _on_message(self, _c: Any, _u: Any, message: paho.MQTTMessage) -> None:
        self._inbox.append(Message(message.topic, bytes(message.payload), bool(message.retain)))


def _properties(packet: int, **values: int | None) -> Properties:
    properties = Properties(packet)  # type: ignore[no-untyped-call]
    for name, value in values.items():
        if value is not None:
            setattr(properties, name, value)
    return properties
