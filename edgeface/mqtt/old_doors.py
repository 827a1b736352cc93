"""What a site of format 1 left at the broker, and the doors that still run it."""

import math
import time
from collections.abc import Callable

import msgspec

from edgeface.faults import Faults
from edgeface.mqtt.site import Site
from edgeface.mqtt.topics import Message
from edgeface.store.database import Database
from edgeface.sync.format_1 import NOTICE, OldRecord, closings, read_old_record
from edgeface.sync.records import Record

GONE_AFTER_S = 20.0  # Such a door sends a summary every 5 s.
_REMAINS = (
    "A door of this site still runs edgeface 0.2.0 or earlier. It knows no new people, and no "
    "lockdowns or holidays. It refuses anyone who has lost a right since. Upgrade it."
)


class OldDoors:
    """Old records are taken in, closed while an old door reads them, and then cleared away."""

    def __init__(
        self, site: Site, database: Database, send: Callable[[Message], None], faults: Faults
    ) -> None:
        self.site = site
        self._database = database
        self._send = send
        self._faults = faults
        self._held: dict[str, OldRecord] = {}  # By topic, without their pictures.
        self._heard_s = self._listening_since_s = -math.inf
        self._closed_at = -1  # The revision.

    def connected(self) -> None:
        self._held, self._listening_since_s = {}, time.monotonic()

    def read(self, message: Message) -> list[Record]:
        """Raises EdgefaceError for a malformed record."""
        content = self.site.unseal(message)
        if message.topic == self.site.summary:
            self._heard_s = time.monotonic() if content else self._heard_s
            return []
        self._held.pop(message.topic, None)
        if content is None:
            return []
        old, records = read_old_record(content)
        self._held[message.topic], self._closed_at = msgspec.structs.replace(old, sample=None), -1
        return records

    def tend(self, may_clear: bool) -> None:
        """`may_clear` once all that was read is merged, and published in the present format."""
        remains = time.monotonic() - self._heard_s < GONE_AFTER_S
        self._faults.set("sync", _REMAINS if remains else None, "old door")
        if remains and self.site.topic(NOTICE.key) not in self._held:
            self._publish(NOTICE)
        if self._held and self._closed_at != self._database.revision():
            self._close_outdated()
        if may_clear and not remains and time.monotonic() - self._listening_since_s > GONE_AFTER_S:
            for topic in list(self._held)[:100]:
                self._clear(topic)

    def _close_outdated(self) -> None:
        with self._database.writing():
            outdated = list(closings(self._database, list(self._held.values())))
            self._closed_at = self._database.revision()
        for old in outdated:
            self._publish(old)
        erased = {old.key.split("/")[1] for old in self._held.values() if old.erased}
        for topic, old in list(self._held.items()):
            if old.key.startswith("sample/") and old.key.split("/")[1] in erased:
                self._clear(topic)

    def _publish(self, old: OldRecord) -> None:
        topic = self.site.topic(old.key)
        self._send(self.site.seal(topic, msgspec.msgpack.encode(old), retain=True))
        self._held[topic] = old

    def _clear(self, topic: str) -> None:
        self._send(Message(topic, b"", retain=True))
        del self._held[topic]
