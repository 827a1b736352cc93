"""Keeps the doors of one site alike, through retained records on their broker.

A door reads every record when it connects, merges them, and publishes whatever the broker then lacks.
Doors also compare summaries, and read everything again if a difference lasts.
"""

import hashlib
import math
import secrets
import threading
import time
from collections import deque

import msgspec

from edgeface.admin.actor import DAEMON
from edgeface.admin.doors import DoorAdmin
from edgeface.admin.editor import Editor
from edgeface.config import Config, read_secret
from edgeface.errors import EdgefaceError
from edgeface.faults import Faults
from edgeface.mqtt.broker import size_of
from edgeface.mqtt.door_news import DoorNews
from edgeface.mqtt.link import Feature, Link
from edgeface.mqtt.old_doors import OldDoors
from edgeface.mqtt.site import FOLDERS, Site, site_secret
from edgeface.mqtt.site_log import SiteLog
from edgeface.mqtt.topics import LEAST_KEY_CHARACTERS, Message
from edgeface.store.database import Database
from edgeface.store.format_1 import ON_A_SITE
from edgeface.sync.records import Record, read_record, urgency
from edgeface.sync.replica import Replica
from edgeface.system.worker import Worker

SUMMARY_EVERY_S = 5.0
_POLL_S = 0.2
_FOLDER_PATIENCE_S = 20.0
_LONGEST_PAUSE_S = 3600
_MOST_IN_MEMORY = 2000
_BATCH = 100


class Sync(Feature):
    """Carries the replica's records over the main station's link, on a worker."""

    def __init__(self, config: Config, link: Link, faults: Faults) -> None:
        assert config.mqtt.site_key_file
        secret = site_secret(read_secret(config.mqtt.site_key_file, LEAST_KEY_CHARACTERS))
        prefix = config.mqtt.topic_prefix
        self._site = Site(secret, topic_prefix=prefix)
        self._link = link
        self._faults = faults
        self._database = Database(config.data_dir)
        self._replica = Replica(self._database)
        self._doors = DoorAdmin(Editor(config, self._database, DAEMON))
        self._old_doors = OldDoors(Site(secret, 1, prefix), self._database, link.send, faults)
        self._early: list[Record] = []
        self._ours: dict[str, bytes] = {}  # Fingerprints by record key: here, and at the broker.
        self._theirs: dict[str, bytes] = {}
        self._keys: dict[str, str] = {}  # By topic.
        self._refused: dict[str, str] = {}  # Why, by topic.
        self._to_send: deque[str] = deque()
        self._revision = -1
        self._must_compare = False
        self._next_folder: int | None = None  # None until the first connection.
        self._marker: tuple[str, float] | None = None
        self._read_at_s = self._summarised_s = -math.inf
        self._pause_s = SUMMARY_EVERY_S
        self._disagreement: tuple[bytes, set[bytes]] = (b"", set())
        self._must_read_all = threading.Event()
        self._news = DoorNews(self._site, link, self._database)
        self.subscriptions = [self._site.summary, self._old_doors.site.summary, self._news.topic]
        # Whatever a failure or a full queue loses, the summaries will show.
        self._worker = Worker(
            "site's sync", self._step, faults, "sync", batch=_BATCH, most=_MOST_IN_MEMORY
        )
        self._worker.start()
        self._log = SiteLog(config, self._site, link.send, faults)
        link.features += [self, self._log]

    def connected(self) -> None:
        self._must_read_all.set()
        self._worker.wake()

    def received(self, message: Message) -> None:
        is_log = message.topic.startswith(self._site.log)
        if message.topic == self._news.topic:
            self._news.heard.append(message)
            self._worker.wake()
        elif message.topic.startswith(self._old_doors.site.prefix) and not is_log:
            self._worker.put(message)

    def close(self) -> None:
        self._log.close()
        self._worker.close(finish=False)
        self._database.close()

    def _step(self, messages: list[Message]) -> float:
        if self._must_read_all.is_set():
            self._must_read_all.clear()
            self._theirs, self._next_folder, self._marker = {}, 0, None
            self._to_send.clear()
            self._old_doors.connected()
            self._news.connected()
            if not self._database.setting(ON_A_SITE):
                self._database.set_setting(ON_A_SITE, True)
        self._news.exchange()
        self._take_in(messages)
        if self._next_folder is None:
            return _POLL_S
        if self._next_folder < FOLDERS or self._marker:
            self._read_on(self._next_folder)
        elif not len(self._worker):
            self._doors.join_site()
            self._compare()
            self._send_some()
            if not self._to_send:
                self._old_doors.tend(may_clear=not (self._refused or self._link.backlog))
        return 0.01 if self._to_send else _POLL_S

    def _read_on(self, number: int) -> None:
        """A marker sent after subscribing comes back behind the folder's retained records."""
        if self._marker is None:
            folder = self._site.folder(number)
            self._marker = f"{folder}marker-{secrets.token_hex(8)}", time.monotonic()
            self._link.subscribe(folder + "+")
            self._link.subscribe(self._old_doors.site.folder(number) + "+")
            self._link.send(Message(self._marker[0], b"."))
            self._next_folder, self._must_compare = number + 1, True
            self._read_at_s = time.monotonic()
        elif time.monotonic() - self._marker[1] > _FOLDER_PATIENCE_S:
            root = self._site.prefix.rsplit("/", 3)[0]
            self._faults.report(
                "sync", f"The broker passes no site records. Allow {root}/# in its ACL."
            )
            self._must_read_all.set()

    def _take_in(self, messages: list[Message]) -> None:
        records: list[Record] = []
        for message in messages:
            if self._marker and message.topic == self._marker[0]:
                self._marker = None
            elif message.topic == self._site.summary:
                self._heed_summary(self._site.unseal(message))
            else:
                self._refused.pop(message.topic, None)
                is_old = not message.topic.startswith(self._site.prefix)
                try:
                    records += (self._old_doors.read if is_old else self._read)(message)
                except EdgefaceError as error:
                    self._refused[message.topic] = str(error)
        if records:
            self._early = self._replica.merge(self._early + records)[-_MOST_IN_MEMORY:]
            self._refused |= {self._site.topic(k): why for k, why in self._replica.refused.items()}
            if any(r.kind == "erased" or (r.photo and not r.photo.jpeg) for r in records):
                self._database.scrub()
        if messages:
            self._tell_health()

    def _read(self, message: Message) -> list[Record]:
        """The record, if it may hold news."""
        content = self._site.unseal(message)
        if content is None:  # Whatever belongs on that topic is sent again, be it nothing.
            key = self._keys.get(message.topic, "")
            if key and message.payload:
                self._theirs[key], self._must_compare = b"forged", True
            elif self._theirs.pop(key, None) is not None:
                self._must_compare = True
            return []
        record = read_record(content)
        fingerprint = record.fingerprint()
        self._must_compare |= self._theirs.get(record.key) != fingerprint
        self._keys[message.topic], self._theirs[record.key] = record.key, fingerprint
        return [] if self._is_current and self._ours.get(record.key) == fingerprint else [record]

    @property
    def _is_current(self) -> bool:
        return self._revision == self._database.revision()

    def _compare(self) -> None:
        if self._is_current and not self._must_compare:
            return
        self._revision, self._must_compare = self._database.revision(), False
        self._ours = self._replica.fingerprints()
        stale = [key for key, ours in self._ours.items() if self._theirs.get(key) != ours]
        stale += [
            record.key
            for record in map(Record, self._theirs.keys() - self._ours.keys())
            if record.kind in ("person", "photo") and self._replica.is_gone(record.id)
        ]
        self._to_send = deque(sorted(stale, key=urgency))

    def _send_some(self) -> None:
        while self._to_send and self._link.backlog < _BATCH:
            key = self._to_send.popleft()
            topic, record = self._site.topic(key), self._replica.record(key)
            if record and record.fingerprint() == self._ours.get(key):
                self._publish(self._site.seal(topic, msgspec.msgpack.encode(record), retain=True))
                self._keys[topic], self._theirs[key] = key, record.fingerprint()
            elif record is None:
                self._link.send(Message(topic, b"", retain=True))
                self._theirs.pop(key, None)
        if not self._to_send and time.monotonic() - self._summarised_s > SUMMARY_EVERY_S:
            self._summarised_s = time.monotonic()
            self._link.send(self._site.seal(self._site.summary, self._summary(), retain=False))

    def _publish(self, message: Message) -> None:
        if self._link.limits.fit(message):
            self._link.send(message)
        else:
            self._refused[message.topic] = f"the broker must take {size_of(message):,} bytes for it"
            self._tell_health()

    def _tell_health(self) -> None:
        why = next(iter(self._refused.values()), "").rstrip(".")
        self._faults.set("sync", why and f"One of the site's records was passed over: {why}.")

    def _summary(self) -> bytes:
        return hashlib.sha256(msgspec.msgpack.encode(self._ours, order="sorted")).digest()

    def _heed_summary(self, theirs: bytes | None) -> None:
        if theirs is None or not self._is_current or theirs == (ours := self._summary()):
            return
        if self._disagreement[0] != ours or len(self._disagreement[1]) > _BATCH:
            self._disagreement, self._pause_s = (ours, set()), SUMMARY_EVERY_S
        # The same difference twice over is not just a record on its way.
        if theirs in self._disagreement[1] and time.monotonic() - self._read_at_s > self._pause_s:
            self._pause_s = min(self._pause_s * 2, _LONGEST_PAUSE_S)
            self._must_read_all.set()
        self._disagreement[1].add(theirs)
