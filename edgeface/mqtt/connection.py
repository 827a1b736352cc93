"""One connection to the broker, driven by its caller's thread and never reused.

paho resends its own queue after a reconnect, with the expiry wound back, so old events would
arrive looking fresh. A client that dies with its connection cannot do that.
"""

import contextlib
import math
import select
import socket
import ssl
import struct
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from edgeface.mqtt.broker import Broker, BrokerError, Limits
from edgeface.mqtt.topics import Message

MOST_PACKET_BYTES = 256_000  # The broker is asked to send nothing larger.
TOO_LARGE = "Packet too large"
_CONNECT_S = 4.0
_KEEPALIVE_S = 10
_USUAL_WINDOW = 20
# What a refusal of the connection says that the broker lacks.
_LACKS: dict[str, dict[str, Any]] = {
    "Unsupported protocol version": {"speaks_5": False},
    "Retain not supported": {"retains": False},
    "QoS not supported": {"acknowledges": False},
}


class _UnansweredError(BrokerError):
    pass


class HungUpError(_UnansweredError):
    """The broker closed the connection."""


class _RefusedError(BrokerError):
    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


def connect(broker: Broker, client_id: str, will: Message | None) -> "Connection":
    """Asks for the most each time, and then for less where the broker shows that it must."""
    try:
        return _negotiate(broker, client_id, will, Limits())
    except _UnansweredError:
        # Some brokers of 3.1.1 hang up on MQTT 5, or never answer it. So does any that is down,
        # which is why MQTT 5 is given up only if it fails again just after 3.1.1 has worked.
        older = Limits(speaks_5=False)
        Connection(broker, client_id, None, older).close()
    try:
        return _negotiate(broker, client_id, will, Limits())
    except _UnansweredError:
        return Connection(broker, client_id, will, older)


def _negotiate(
    broker: Broker, client_id: str, will: Message | None, limits: Limits
) -> "Connection":
    try:
        return Connection(broker, client_id, will, limits)
    except _RefusedError as refusal:
        lesser = replace(limits, **_LACKS.get(refusal.reason, {}))
        if lesser == limits:
            raise
    return _negotiate(broker, client_id, will, lesser)


class Connection:
    """Made by `connect`. Every message gets an answer, whatever its QoS."""

    def __init__(
        self, broker: Broker, client_id: str, will: Message | None, limits: Limits
    ) -> None:
        self._broker = broker
        self.limits = limits
        self.window = _USUAL_WINDOW  # How many messages may await their answer at once.
        self._accepted: ReasonCode | None = None
        self._farewell = ""
        self._unacknowledged: set[int] = set()
        self._answers: list[tuple[int, str | None]] = []
        self._inbox: list[Message] = []
        protocol = paho.MQTTv5 if limits.speaks_5 else paho.MQTTv311
        client = self._client = paho.Client(
            CallbackAPIVersion.VERSION2, client_id, protocol=protocol, reconnect_on_failure=False
        )
        client.connect_timeout = _CONNECT_S
        client.max_inflight_messages = 0  # `window` does that, and keeps both QoS in one order.
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_publish, client.on_message = self._on_publish, self._on_message
        client.on_unsubscribe = self._on_unsubscribe
        if broker.username:
            client.username_pw_set(broker.username, broker.password or None)
        if broker.tls:
            client.tls_set_context(broker.tls)
        if will:
            retain = will.retain and limits.retains
            client.will_set(will.topic, will.payload, int(limits.acknowledges), retain)
        try:
            self._open()
        except BaseException:
            self.abort()
            raise

    def publish(self, message: Message) -> int:
        """Returns the number that its answer will carry."""
        limits, visit = self.limits, message.visit
        properties = self._properties(
            PacketTypes.PUBLISH,
            MessageExpiryInterval=message.expiry_s,
            UserProperty=visit and ("visit", visit),
        )
        # Without expiry, only QoS 0 keeps a message from waiting for a subscriber who is away.
        qos = int(limits.acknowledges and (limits.speaks_5 or not message.expiry_s))
        retain = message.retain and limits.retains
        with self._failures():
            sent = self._client.publish(message.topic, message.payload, qos, retain, properties)
            self._check(sent.rc)
            if qos:
                self._unacknowledged.add(sent.mid)
                return sent.mid
            # Packets are taken in order, so the answer to any later one shows that this has come.
            result, number = self._client.unsubscribe(f"{message.topic}/nothing")
            self._check(result)
        return number or 0

    def subscribe(self, topic: str) -> None:
        qos = int(self.limits.acknowledges)
        # Otherwise the live copy of a retained message could not be told from an ordinary one.
        options = SubscribeOptions(qos, retainAsPublished=True) if self.limits.speaks_5 else None
        with self._failures():
            self._check(self._client.subscribe(topic, 0 if options else qos, options)[0])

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
        self._client.on_publish = self._client.on_message = self._client.on_unsubscribe = None

    def _open(self) -> None:
        properties = self._properties(PacketTypes.CONNECT, MaximumPacketSize=MOST_PACKET_BYTES)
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
                raise _UnansweredError(f"{self._broker} does not answer. Is that its MQTT port?")
            self.exchange(0.1)

    def _check(self, result: int) -> None:
        if self._accepted is not None and self._accepted.is_failure:
            reason = str(self._accepted)
            is_login = reason in ("Not authorized", "Bad user name or password")
            hint = " Check the user name and password." if is_login else ""
            raise _RefusedError(f"{self._broker} refused the connection: {reason}.{hint}", reason)
        if result != paho.MQTT_ERR_SUCCESS or self._client.socket() is None:
            hint = " Check mqtt:// against mqtts://." if self._accepted is None else ""
            raise HungUpError(f"{self._broker} closed the connection{self._farewell}.{hint}")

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

    def _on_connect(self, _c: Any, _u: Any, _f: Any, reason: ReasonCode, stated: Any) -> None:
        self._accepted = reason
        self.window = min(getattr(stated, "ReceiveMaximum", _USUAL_WINDOW), _USUAL_WINDOW)
        self.limits = replace(
            self.limits,
            retains=self.limits.retains and getattr(stated, "RetainAvailable", 1) != 0,
            acknowledges=self.limits.acknowledges and getattr(stated, "MaximumQoS", 1) != 0,
            packet_bytes=getattr(stated, "MaximumPacketSize", math.inf),
        )

    def _on_disconnect(self, _c: Any, _u: Any, flags: Any, reason: ReasonCode, _p: Any) -> None:
        if flags.is_disconnect_packet_from_server and reason.is_failure:
            self._farewell = f": {reason}"

    def _on_publish(self, _c: Any, _u: Any, number: int, reason: ReasonCode, _p: Any) -> None:
        if number in self._unacknowledged:  # paho also calls this once QoS 0 has been written.
            self._unacknowledged.remove(number)
            self._answers.append((number, str(reason) if reason.is_failure else None))

    def _on_unsubscribe(self, _c: Any, _u: Any, number: int, _r: Any, _p: Any) -> None:
        self._answers.append((number, None))

    def _on_message(self, _c: Any, _u: Any, message: paho.MQTTMessage) -> None:
        self._inbox.append(Message(message.topic, bytes(message.payload), bool(message.retain)))

    def _properties(self, packet: int, **values: object) -> Properties | None:
        if not self.limits.speaks_5:
            return None
        properties = Properties(packet)  # type: ignore[no-untyped-call]
        for name, value in values.items():
            if value is not None:
                setattr(properties, name, value)
        return properties
