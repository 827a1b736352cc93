"""Remote commands. Each is signed, so that being able to publish is not enough to give one."""

import contextlib
import hashlib
import hmac
import logging
import secrets
import time
from collections.abc import Callable
from typing import Any

import msgspec

from edgeface.access.policy import Mode, mode_of
from edgeface.admin.actor import Actor
from edgeface.admin.service import Admin
from edgeface.config import Config, PlainWord
from edgeface.errors import EdgefaceError
from edgeface.faults import Faults
from edgeface.mqtt.link import Feature
from edgeface.mqtt.topics import Message, Topics
from edgeface.store.database import Database
from edgeface.store.doors import Doors
from edgeface.store.people import People
from edgeface.store.urgency import urgently
from edgeface.system.worker import Worker

MOST_BYTES = 4096
FRESH_S = 10
MOST_PER_SECOND = 20
_REPLY_EXPIRY_S = 60
_PAGE = 500
DOOR_COMMANDS = ("unlock", "lock", "lockdown", "release", "normal")
_KEY_HOLDER, _HOME_ASSISTANT = Actor("command key", "mqtt"), Actor("Home Assistant", "mqtt")

log = logging.getLogger(__name__)


class Command(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: PlainWord
    time: int  # Seconds since 1970.
    command: PlainWord
    person: str = ""
    signature: str = ""

    def sign(self, key: str, device: str) -> str:
        return hmac.new(key.encode(), self._text(device).encode(), hashlib.sha256).hexdigest()

    def sign_as_home_assistant(self, key: str, device: str) -> str:
        """Its templates can hash text but not bytes, so HMAC's two passes are made in hexadecimal."""
        own, text = home_assistant_key(key, device), self._text(device)
        for _ in range(2):
            text = hashlib.sha256(f"{own}\n{text}".encode()).hexdigest()
        return text

    def _text(self, device: str) -> str:
        return "\n".join([device, self.id, str(self.time), self.command, self.person])


def home_assistant_key(key: str, device: str) -> str:
    """It works one station's DOOR_COMMANDS, and can neither list nor change people."""
    return hmac.new(
        key.encode(), f"Home Assistant at {device}".encode(), hashlib.sha256
    ).hexdigest()


def signed_command(key: str, device: str, command: str, person: str = "") -> bytes:
    """The payload to publish on the device's `command` topic, within ten seconds."""
    plain = Command(secrets.token_hex(16), int(time.time()), command, person)
    return msgspec.json.encode(msgspec.structs.replace(plain, signature=plain.sign(key, device)))


class _IgnoredError(Exception):
    pass


class Commands(Feature):
    """Checks each command on the link's thread, and carries it out on a worker."""

    def __init__(
        self,
        config: Config,
        key: str,
        database: Database,
        send: Callable[[Message], None],
        unlock: Callable[[Actor], None],
        faults: Faults,
    ) -> None:
        self._device, self._key = config.device, key
        self._topics = Topics(config)
        self._database = database
        self._people = People(database)
        self._config = config
        self._send = send
        self._unlock = unlock
        self._second = 0
        self._counts = {"ignored": 0, "accepted": 0}
        self._worker = Worker("command worker", self._obey_all, faults, "broker")
        self.start = self._worker.start
        self.subscriptions = [self._topics.command]

    def received(self, message: Message) -> None:
        if message.topic != self._topics.command:
            return
        try:
            job = self._authenticate(message)
            if self._count("accepted") > MOST_PER_SECOND:
                raise _IgnoredError(f"more than {MOST_PER_SECOND} came in one second")
            self._worker.put(job)
        except _IgnoredError as why:
            if (count := self._count("ignored")) <= MOST_PER_SECOND:
                more = " More in this second are not logged." if count == MOST_PER_SECOND else ""
                log.warning("A command was ignored: %s.%s", why, more)

    def close(self) -> None:
        self._worker.close(finish=False)

    def _count(self, kind: str) -> int:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._counts = second, dict.fromkeys(self._counts, 0)
        self._counts[kind] += 1
        return self._counts[kind]

    def _authenticate(self, message: Message) -> tuple[Command, Actor]:
        if message.retain:
            raise _IgnoredError("it is retained")
        if len(message.payload) > MOST_BYTES:
            raise _IgnoredError(f"it is larger than {MOST_BYTES} bytes")
        try:
            command = msgspec.json.decode(message.payload, type=Command)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise _IgnoredError(f"it is malformed ({str(error)[:100]!a})") from error
        signatures = {_KEY_HOLDER: command.sign(self._key, self._device)}
        if command.command in DOOR_COMMANDS:
            signatures[_HOME_ASSISTANT] = command.sign_as_home_assistant(self._key, self._device)
        for actor, expected in signatures.items():
            if hmac.compare_digest(command.signature.encode(), expected.encode()):
                return command, actor
        raise _IgnoredError("its signature is wrong")

    def _obey_all(self, jobs: list[tuple[Command, Actor]]) -> None:
        for command, actor in jobs:
            # Noting that a command is used up is a write too.
            is_urgent = command.command in DOOR_COMMANDS
            with urgently(self._database) if is_urgent else contextlib.nullcontext():
                self._obey(command, Admin(self._config, self._database, actor))

    def _obey(self, command: Command, admin: Admin) -> None:
        reply: dict[str, Any] = {"id": command.id, "command": command.command}
        try:
            self._use_up(command)
            reply |= {"ok": True} | self._perform(command, admin)
            log.info("The command %s was carried out.", command.command)
        except _IgnoredError as why:
            log.warning("A command was ignored: %s.", why)
            return
        except EdgefaceError as error:
            reply |= {"ok": False, "error": str(error)}
            log.warning("The command %s failed.", command.command)
        self._send(
            Message(self._topics.reply, msgspec.json.encode(reply), expiry_s=_REPLY_EXPIRY_S)
        )

    def _use_up(self, command: Command) -> None:
        """Kept on disk: a restart, even with the clock wound back, must not allow a replay."""
        key = f"commands:{self._device}"
        with self._database.writing():
            seen: dict[str, int] = msgspec.json.decode(self._database.setting(key) or "{}")
            horizon = max(seen.values(), default=0) - 2 * FRESH_S
            if abs(command.time - int(time.time())) > FRESH_S or command.time < horizon:
                raise _IgnoredError("it is stale, or a clock is wrong")
            if command.id in seen:
                raise _IgnoredError("it is a repeat")
            seen = {id: at for id, at in seen.items() if at >= horizon} | {command.id: command.time}
            self._database.set_setting(key, msgspec.json.encode(seen))

    def _perform(self, command: Command, admin: Admin) -> dict[str, Any]:
        match command.command:
            case "list":
                found = self._people.all(search=command.person, limit=_PAGE)
                people = [{"person": p.id, "name": p.name, "suspended": p.suspended} for p in found]
                return {"people": people, "total": self._people.count(command.person)}
            case "suspend" | "resume":
                suspended = command.command == "suspend"
                return {"person": admin.people.change(command.person, suspended=suspended).id}
            case "remove":
                return {"person": admin.people.erase(command.person).id}
            case "unlock":
                self._unlock(admin.actor)
                return {}
            case "lock":
                self._end_release(admin)
                return {}
            case "lockdown" | "release" | "normal":
                if command.person not in ("", "site"):
                    raise EdgefaceError('`person` must be "site" for all doors, or else empty.')
                where = None if command.person else self._device
                doors = admin.doors.set_mode(Mode(command.command), where)
                return {"doors": {door.name: mode_of(door) for door in doors}}
        known = ", ".join(("list", "suspend", "resume", "remove", *DOOR_COMMANDS))
        raise EdgefaceError(f"The commands are {known}.")

    def _end_release(self, admin: Admin) -> None:
        """Unlike `normal`, it leaves a lockdown as it is. A pulse ends by itself."""
        with self._database.writing():
            door = admin.doors.here()
            admin.save(Doors(self._database), door.changed(released=False), ["released"])
