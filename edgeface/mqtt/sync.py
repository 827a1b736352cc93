"""Keeps the doors of one site alike, through retained records on their broker.

A door reads every record when it connects, merges them, and publishes whatever the broker then lacks.
Doors also compare summaries, and read everything again if a difference lasts.
"""

import hashlib
import logging
import math
import secrets
import threading
import time
from collections import deque
from pathlib import Path

import msgspec

from edgeface.errors import EdgefaceError, explain
from edgeface.faults import Faults
from edgeface.mqtt.link import Link
from edgeface.mqtt.site import FOLDERS, Site
from edgeface.mqtt.topics import Message
from edgeface.store.database import Database
from edgeface.store.records import Record, read_record
from edgeface.store.shared import Shared

SUMMARY_EVERY_S = 5.0
_POLL_S = 0.2
_FOLDER_PATIENCE_S = 20.0
_LONGEST_PAUSE_S = 3600
_MOST_IN_MEMORY = 2000
_BATCH = 100

log = logging.getLogger(__name__)


class Sync:
    def __init__(self, data_dir: Path, key: str, link: Link, faults: Faults) -> None:
        self._site = Site(key)
        self._link = link
        self._faults = faults
        self._database = Database(data_dir)
        self._shared = Shared(self._database)
        self._inbox: deque[Message] = deque(maxlen=_MOST_IN_MEMORY)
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
        self._wake = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="sync", daemon=True)
        self._thread.start()
        self.subscriptions = [self._site.summary]

    def connected(self) -> None:
        self._must_read_all.set()
        self._wake.set()

    def received(self, message: Message) -> None:
        if message.topic.startswith(self._site.prefix):
            self._inbox.append(message)
            self._wake.set()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join()
        self._database.close()

    def _run(self) -> None:
        while not self._closing:
            self._wake.wait(0 if self._inbox else 0.01 if self._to_send else _POLL_S)
            self._wake.clear()
            try:
                self._step()
            except Exception as error:  # Whatever was missed, the summaries will show.
                log.debug("Syncing failed.", exc_info=True)
                self._faults.report("sync", explain(error, "Merging the site's records"))
                time.sleep(_POLL_S)

    def _step(self) -> None:
        if self._must_read_all.is_set():
            self._must_read_all.clear()
            self._theirs, self._next_folder, self._marker = {}, 0, None
            self._to_send.clear()
        self._shared.note_local_edits()
        self._take_in()
        if self._next_folder is None:
            return
        if self._next_folder < FOLDERS or self._marker:
            self._read_on(self._next_folder)
        elif not self._inbox:
            self._compare()
            self._send_some()

    def _read_on(self, number: int) -> None:
        """A marker sent after subscribing comes back behind the folder's retained records."""
        if self._marker is None:
            folder = self._site.folder(number)
            self._marker = f"{folder}marker-{secrets.token_hex(8)}", time.monotonic()
            self._link.subscribe(folder + "+")
            self._link.send(Message(self._marker[0], b"."))
            self._next_folder, self._must_compare = number + 1, True
            self._read_at_s = time.monotonic()
        elif time.monotonic() - self._marker[1] > _FOLDER_PATIENCE_S:
            self._faults.report(
                "sync", "The broker passes no site records. Allow edgeface-site/# in its ACL."
            )
            self._must_read_all.set()

    def _take_in(self) -> None:
        records = []
        for _ in range(min(len(self._inbox), _BATCH)):
            message = self._inbox.popleft()
            if self._marker and message.topic == self._marker[0]:
                self._marker = None
                self._tell_health()
            elif message.topic == self._site.summary:
                self._heed_summary(self._site.unseal(message))
            elif record := self._read(message):
                records.append(record)
        if records:
            self._early = self._shared.merge(self._early + records)[-_MOST_IN_MEMORY:]
            for key, why in self._shared.refused.items():
                self._refuse(self._site.topic(key), why)
            self._tell_health()
            if any(record.erased for record in records):
                self._database.scrub()

    def _refuse(self, topic: str, why: str) -> None:
        self._refused[topic] = why.rstrip(".")
        self._tell_health()

    def _tell_health(self) -> None:
        if why := next(iter(self._refused.values()), None):
            self._faults.report("sync", f"One of the site's records was passed over: {why}.")
        else:
            self._faults.clear("sync")

    def _read(self, message: Message) -> Record | None:
        """The record, if it may hold news."""
        content = self._site.unseal(message)
        if self._refused.pop(message.topic, None):
            self._tell_health()
        if content is None:  # Whatever belongs on that topic is sent again, be it nothing.
            key = self._keys.get(message.topic, "")
            if key and message.payload:
                self._theirs[key], self._must_compare = b"forged", True
            elif self._theirs.pop(key, None):
                self._must_compare = True
            return None
        try:
            record = read_record(content)
        except EdgefaceError as error:
            self._refuse(message.topic, str(error))
            return None
        fingerprint = record.fingerprint()
        self._must_compare |= self._theirs.get(record.key) != fingerprint
        self._keys[message.topic], self._theirs[record.key] = record.key, fingerprint
        return None if self._is_current and self._ours.get(record.key) == fingerprint else record

    @property
    def _is_current(self) -> bool:
        return self._revision == self._database.revision()

    def _compare(self) -> None:
        if self._is_current and not self._must_compare:
            return
        self._revision, self._must_compare = self._database.revision(), False
        self._ours = self._shared.fingerprints()
        stale = [key for key, ours in self._ours.items() if self._theirs.get(key) != ours]
        gone = Record("", erased=True).fingerprint()
        stale += [
            key
            for key in self._theirs.keys() - self._ours.keys()
            if self._ours.get(f"person/{key.split('/')[1]}") == gone
        ]
        # Erasures go first, and people before their samples.
        self._to_send = deque(sorted(stale, key=lambda key: (self._ours.get(key) != gone, key)))

    def _send_some(self) -> None:
        while self._to_send and self._link.backlog < _BATCH:
            key = self._to_send.popleft()
            topic, record = self._site.topic(key), self._shared.record(key)
            if record and record.fingerprint() == self._ours.get(key):
                self._link.send(self._site.seal(topic, msgspec.msgpack.encode(record), retain=True))
                self._keys[topic], self._theirs[key] = key, record.fingerprint()
            elif record is None:
                self._link.send(Message(topic, b"", retain=True))
                self._theirs.pop(key, None)
        if not self._to_send and time.monotonic() - self._summarised_s > SUMMARY_EVERY_S:
            self._summarised_s = time.monotonic()
            self._link.send(self._site.seal(self._site.summary, self._summary(), retain=False))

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
