"""Everything that the daemon does with a broker, behind a few calls that never block."""

import hashlib
import socket
from collections.abc import Callable

from edgeface.config import Config, read_secret
from edgeface.events import Emit
from edgeface.faults import Faults
from edgeface.mqtt.commands import Commands
from edgeface.mqtt.connection import Broker
from edgeface.mqtt.home_assistant import MOST_PERSON_SENSORS, HomeAssistant
from edgeface.mqtt.link import Link
from edgeface.mqtt.outbox import Outbox
from edgeface.mqtt.topics import FRESH_S, Message, Topics
from edgeface.store.database import Database
from edgeface.store.history import History
from edgeface.store.journal import Entry, Journal
from edgeface.store.people import People

_LEAST_KEY_CHARACTERS = 16


class Publisher:
    def __init__(
        self,
        config: Config,
        database: Database,
        journal: Journal,
        emit: Emit,
        faults: Faults,
        unlock: Callable[[], None],
    ) -> None:
        settings, device = config.mqtt, config.device
        broker = Broker(settings)
        self._people = People(database)
        self._emit = emit
        self._topics = Topics(device)
        self._outbox = Outbox(journal.unsent(), journal.mark_sent)
        self._erased: frozenset[str] = frozenset()
        self.link = Link(broker, _client_id(config), self._topics, self._outbox, faults)
        self._commands = self._home_assistant = None
        if settings.command_key_file:
            key = read_secret(settings.command_key_file, _LEAST_KEY_CHARACTERS)
            self._commands = Commands(device, key, database, self.link.send, unlock)
            self.link.features.append(self._commands)
        if settings.home_assistant:
            seen = History(database).last_seen()
            self._home_assistant = HomeAssistant(
                device, settings.snapshots, self.link.send, faults, seen
            )
            self.link.features.append(self._home_assistant)
        self._sync = None
        if settings.site_key_file:
            from edgeface.mqtt.sync import Sync

            key = read_secret(settings.site_key_file, _LEAST_KEY_CHARACTERS)
            self._sync = Sync(config.data_dir, key, self.link, faults)
            self.link.features.append(self._sync)
        self.people_changed()

    def publish(self, entry: Entry) -> None:
        dropped = self._outbox.add(entry)
        self.link.wake()
        if self._home_assistant:
            self._home_assistant.observe(entry.event)
        if dropped:
            self._emit("gap", reason="outbox", count=dropped)

    def publish_snapshot(self, jpeg: bytes) -> None:
        self.link.send(Message(self._topics.snapshot, jpeg, expiry_s=FRESH_S))

    def set_occupied(self, is_occupied: bool) -> None:
        if self._home_assistant:
            self._home_assistant.set_occupied(is_occupied)

    def people_changed(self) -> None:
        erased = self._people.erased_ids()
        if erased != self._erased:
            self._outbox.forget(erased)
            self._erased = erased
        if self._home_assistant:
            self._home_assistant.set_people(self._people.earliest(MOST_PERSON_SENSORS + 1), erased)

    def close(self, patience_s: float) -> None:
        if self._commands:
            self._commands.close()
        if self._sync:
            self._sync.close()
        self.link.close(patience_s)


def _client_id(config: Config) -> str:
    """The same on each start, so that the broker ends a dead session before the new one begins."""
    place = f"{socket.gethostname()} {config.data_dir.absolute()}".encode(errors="replace")
    return f"edgeface-{config.device}-{hashlib.sha256(place).hexdigest()[:6]}"
