"""Carries the site's log and audit between its doors. The broker retains none of it."""

import contextlib
import math
import time
from collections.abc import Callable

import msgspec

from edgeface.config import Config
from edgeface.faults import Faults
from edgeface.mqtt.link import Feature
from edgeface.mqtt.site import Site
from edgeface.mqtt.topics import Message
from edgeface.store.database import Database, StorageError
from edgeface.sync.logs import Batch, Logs, Request
from edgeface.system.worker import Worker

POSITIONS_EVERY_S = 30.0
_POLL_S = 0.5
_ANSWER_S = 10.0
_MOST_WAITING = 200


class _Hello(msgspec.Struct, tag="Hello"):
    """A door has connected, so all say how far they are."""


_decode = msgspec.msgpack.Decoder(Batch | Request | _Hello).decode


class SiteLog(Feature):
    """News goes to all doors. One that finds a gap asks the source, a batch at a time."""

    def __init__(
        self, config: Config, site: Site, send: Callable[[Message], None], faults: Faults
    ) -> None:
        self._site = site
        self._send = send
        self._database = Database(config.data_dir, survive_power_loss=False)
        self._logs = Logs(config, self._database)
        self._asked: dict[tuple[str, str], tuple[Request, float]] = {}  # By source and kind.
        self._is_new = False
        self._told_s = -math.inf
        self.subscriptions = [site.log, f"{site.log}/{site.blind(self._logs.name)}"]
        self._worker = Worker("site's log", self._step, faults, "sync", most=_MOST_WAITING)
        self._worker.start()

    def connected(self) -> None:
        self._is_new = True
        self._worker.wake()

    def received(self, message: Message) -> None:
        if message.topic in self.subscriptions:
            self._worker.put(message)

    def close(self) -> None:
        self._worker.close(finish=False)
        with contextlib.closing(self._database), contextlib.suppress(StorageError):
            self._tell_news()

    def _step(self, messages: list[Message]) -> float:
        for content in filter(None, map(self._site.unseal, messages)):
            with contextlib.suppress(msgspec.MsgspecError):  # As from a later release.
                self._heed(_decode(content))
        if self._is_new:
            self._is_new = False
            self._publish(_Hello())
        self._tell_news()
        return _POLL_S

    def _tell_news(self) -> None:
        if is_due := time.monotonic() - self._told_s > POSITIONS_EVERY_S:
            self._told_s = time.monotonic()
        for batch in self._logs.news(even_if_none=is_due):
            self._publish(batch)

    def _heed(self, heard: Batch | Request | _Hello) -> None:
        if isinstance(heard, _Hello):  # This door hears its own, too.
            self._asked, self._told_s = {}, -math.inf
        elif isinstance(heard, Request):
            if heard.source == self._logs.name:
                self._publish(self._logs.answer(heard), heard.reader)
        elif heard.source != self._logs.name and (request := self._logs.take(heard)):
            self._ask(request)

    def _ask(self, request: Request) -> None:
        last, asked_s = self._asked.get((request.source, request.kind), (None, -math.inf))
        if request != last or time.monotonic() - asked_s > _ANSWER_S:
            self._asked[request.source, request.kind] = request, time.monotonic()
            self._publish(request, request.source)

    def _publish(self, content: msgspec.Struct, to: str | None = None) -> None:
        topic = f"{self._site.log}/{self._site.blind(to)}" if to else self._site.log
        self._send(self._site.seal(topic, msgspec.msgpack.encode(content), retain=False))
