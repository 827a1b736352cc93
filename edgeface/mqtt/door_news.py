"""Carries doors' records ahead of all others, so that a lockdown waits for no catching up.

These copies are not retained. The usual ones follow, and make up for any that are lost.
"""

import contextlib
from collections import deque

import msgspec

from edgeface.errors import EdgefaceError
from edgeface.mqtt.link import Link
from edgeface.mqtt.site import Site
from edgeface.mqtt.topics import Message
from edgeface.store.database import Database
from edgeface.store.doors import Doors
from edgeface.store.urgency import urgently
from edgeface.sync.records import read_record
from edgeface.sync.replica import Replica


class DoorNews:
    """`heard` may be added to from any thread. The rest is for the sync's worker."""

    def __init__(self, site: Site, link: Link, database: Database) -> None:
        self.topic = f"{site.prefix}doors"
        self.heard: deque[Message] = deque(maxlen=Doors.MOST)
        self._site, self._link, self._database = site, link, database
        self._doors, self._replica = Doors(database), Replica(database)
        self._told: dict[str, bytes] = {}  # Fingerprints, by the door's id.

    def connected(self) -> None:
        self._told = {}

    def exchange(self) -> None:
        now = dict(self._doors.fingerprints())
        for door_id, _ in now.items() - self._told.items():
            content = msgspec.msgpack.encode(self._replica.record(f"door/{door_id}"))
            if self._link.limits.fit(message := self._site.seal(self.topic, content, retain=False)):
                self._link.send(message)
        self._told = now
        while self.heard:
            # What is wrong with a record is reported when its retained copy comes.
            with contextlib.suppress(EdgefaceError):
                self._take(self.heard.popleft())

    def _take(self, message: Message) -> None:
        content = self._site.unseal(message)
        record = read_record(content) if content else None
        if record and record.kind == "door" and record.fingerprint() != self._told.get(record.id):
            with urgently(self._database):
                self._replica.merge([record])
            if not self._replica.refused:  # Else two doors would answer each other for ever.
                self._told[record.id] = record.fingerprint()  # Only a merge that differs is news.
