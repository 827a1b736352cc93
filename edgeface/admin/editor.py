"""Makes a change, its stamp and its audit entry one transaction."""

import contextlib
import secrets
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec

from edgeface.admin.actor import Actor
from edgeface.config import Config
from edgeface.errors import ConflictError, EdgefaceError, NotAllowedError
from edgeface.events import timestamp
from edgeface.store.audit import Audit, AuditEntry
from edgeface.store.database import Database, StorageError
from edgeface.store.doors import Doors
from edgeface.store.groups import Groups
from edgeface.store.people import Person
from edgeface.store.table import Table
from edgeface.store.thing import Thing, as_json, convert

T = TypeVar("T", bound=Thing)


class Editor:
    """What each part of the administration service works with."""

    def __init__(self, config: Config, database: Database, actor: Actor) -> None:
        self.config = config
        self.database = database
        self.actor = actor

    def require_everything(self) -> None:
        if self.actor.role != "everything":
            raise NotAllowedError(f'"{self.actor.name}" may manage people, and nothing else.')

    def save(self, table: Table[T], thing: T, restate: Collection[str] = ()) -> T:
        """Read the thing and save it inside one `Database.writing`, to lose no other edit."""
        if not isinstance(thing, Person):
            self.require_everything()
        with self.database.writing():
            before = table.with_id(thing.id)
            try:
                saved = table.save(thing, restate)
            except msgspec.ValidationError as error:
                raise EdgefaceError(f"That cannot be stored: {error}.") from error
            if changes := self.changes_between(before, saved):
                verb = "remove" if saved.removed else "change" if before else "add"
                self.note(f"{thing.KIND}.{verb}", saved, changes)
        return saved

    def changes_between(self, before: T | None, after: T) -> dict[str, tuple[Any, Any]]:
        """The old and the new value of each field that differs, fit to be shown."""
        start = before or type(after)(after.id, "")
        return {name: self._change(name, start, after) for name in after.differences(start)}

    def note(
        self,
        action: str,
        subject: Thing | None = None,
        changes: Mapping[str, tuple[Any, Any]] | None = None,
    ) -> None:
        """Add to the audit. Also for what changes nothing: logins, exports and backups."""
        entry = AuditEntry(
            secrets.token_hex(16),
            timestamp(datetime.now(UTC)),
            self.config.device,
            self.actor.name,
            self.actor.via,
            action,
            subject.id if subject else None,
            subject.name if subject else None,
            dict(changes or {}),
        )
        Audit(self.database).append(entry)

    def note_if_possible(
        self, action: str, changes: Mapping[str, tuple[Any, Any]] | None = None
    ) -> None:
        """For what must work on a full disk too: logging in, unlocking, and getting the data out."""
        with contextlib.suppress(StorageError):
            self.note(action, changes=changes)

    def _change(self, name: str, before: Thing, after: Thing) -> tuple[Any, Any]:
        old, new = getattr(before, name), getattr(after, name)
        if name in after.SECRETS:
            return "set" if old else None, ("changed" if old else "set") if new else None
        return self._shown(name, old), self._shown(name, new)

    def _shown(self, name: str, value: Any) -> Any:
        if name == "cards":  # A whole number is enough to copy a card.
            return [f"…{card[-3:]}" for card in value]
        if name in ("group_ids", "default_groups", "doors", "released_by"):
            table: Table[Any] = (Groups if "group" in name else Doors)(self.database)
            return [getattr(table.with_id(each, even_removed=True), "name", each) for each in value]
        return as_json(value)


def checked_changes(changes: Mapping[str, Any], kind: Any) -> dict[str, Any]:
    """`kind` is a TypedDict. Dates may come as text, and tuples as lists."""
    for key in changes.keys() - kind.__annotations__.keys():
        raise EdgefaceError(f"{key} is not one of: {', '.join(kind.__annotations__)}.")
    try:
        return dict(convert(changes, kind))
    except msgspec.ValidationError as error:
        raise EdgefaceError(f"The change is malformed: {error}.") from error


def check_unchanged(thing: Thing, now: Mapping[str, Any], was: Mapping[str, Any] | None) -> None:
    """`was` is what the maker of a change saw, as JSON. An old page must not undo a newer edit."""
    if stale := [key for key, value in (was or {}).items() if as_json(now.get(key)) != value]:
        fields = ", ".join(key.replace("_", " ") for key in stale)
        raise ConflictError(
            f'Someone else has changed "{thing.name}" meanwhile ({fields}). '
            "Nothing was saved. Look at it again."
        )
