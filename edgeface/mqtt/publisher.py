"""Everything that one station does with a broker, behind a few calls that never block."""

import hashlib
import socket
from collections.abc import Callable

from edgeface.admin.actor import Actor
from edgeface.arrays import Picture
from edgeface.config import Config, read_secret
from edgeface.events import Emit
from edgeface.faults import Faults
from edgeface.mqtt.broker import Broker
from edgeface.mqtt.commands import Commands
from edgeface.mqtt.discovery import MOST_PERSON_SENSORS
from edgeface.mqtt.home_assistant import HomeAssistant
from edgeface.mqtt.link import Link
from edgeface.mqtt.namesakes import Namesakes
from edgeface.mqtt.outbox import Outbox
from edgeface.mqtt.snapshots import Snapshots
from edgeface.mqtt.topics import LEAST_KEY_CHARACTERS, Topics
from edgeface.store.database import Database
from edgeface.store.history import History
from edgeface.store.journal import Entry, Journal
from edgeface.store.people import People


class Publisher:
    """Each station has a connection of its own, since a connection has only one last will."""

    def __init__(
        self,
        config: Config,
        database: Database,
        journal: Journal,
        emit: Emit,
        faults: Faults,
        unlock: Callable[[Actor], None],
    ) -> None:
        settings, self._device = config.mqtt, config.device
        broker, topics = Broker(settings), Topics(config)
        self._people = People(database)
        self._emit = emit
        self._outbox = Outbox(journal.unsent(config.device), journal.mark_sent)
        self._erased: frozenset[str] = frozenset()
        self._snapshots = Snapshots(topics)
        self.link = Link(
            broker,
            _client_id(config),
            topics,
            self._outbox,
            faults,
            self._snapshots.messages_before,
        )
        self.link.features.append(Namesakes(config, self.link, faults))
        self._commands = self._home_assistant = None
        if settings.command_key_file:
            key = read_secret(settings.command_key_file, LEAST_KEY_CHARACTERS)
            self._commands = Commands(config, key, database, self.link.send, unlock, faults)
            self.link.features.append(self._commands)
        if settings.home_assistant:
            earliest = self._people.earliest(MOST_PERSON_SENSORS)
            seen = History(database).last_seen(config.device, earliest)
            self._home_assistant = HomeAssistant(config, self.link, faults, seen)
            self.link.features.append(self._home_assistant)
        self.people_changed()

    def start(self) -> None:
        if self._commands:
            self._commands.start()
        self.link.start()

    def publish(self, entry: Entry) -> None:
        """Takes every station's events: a fault that they share is announced by the main one."""
        is_own = entry.event.device == self._device
        dropped = self._outbox.add(entry) if is_own else 0
        if is_own:
            self.link.wake()
        if self._home_assistant and (is_own or entry.event.type in ("fault", "recovered")):
            self._home_assistant.observe(entry.event)
        if dropped:
            self._emit("gap", reason="outbox", count=dropped)

    def hold_snapshot(self, visit_id: str, picture: Picture) -> None:
        """Call it just before that visit's verdict is emitted."""
        self._snapshots.hold(visit_id, picture)

    def set_occupied(self, is_occupied: bool) -> None:
        self.set_state("presence", "ON" if is_occupied else "OFF")

    def set_state(self, name: str, value: str) -> None:
        """Of one of Home Assistant's entities. It is sent only if it differs."""
        if self._home_assistant:
            self._home_assistant.set_state(name, value)

    def people_changed(self) -> None:
        erased = self._people.erased_ids()
        if erased != self._erased:
            self._outbox.forget(erased)
            self._erased = erased
        if self._home_assistant:
            names = self._people.earliest(MOST_PERSON_SENSORS + 1)
            self._home_assistant.set_people(names, erased | self._people.merged_ids())

    def close(self, patience_s: float) -> None:
        if self._commands:
            self._commands.close()
        self.link.close(patience_s)


def _client_id(config: Config) -> str:
    """The same on each start, so that the broker ends a dead session before the new one begins."""
    place = f"{socket.gethostname()} {config.data_dir.absolute()}".encode(errors="replace")
    return f"edgeface-{config.device}-{hashlib.sha256(place).hexdigest()[:6]}"
