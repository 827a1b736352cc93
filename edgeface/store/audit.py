"""The table of who changed what, and when."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec

from edgeface.events import timestamp
from edgeface.store.checkins import Checkins
from edgeface.store.database import Database
from edgeface.store.people import People

MOST_ENTRIES = 1_000_000
_PAGE = 2000


class AuditEntry(msgspec.Struct, frozen=True):
    """One change, login, export or backup. It never holds a secret."""

    id: str
    time: str
    device: str
    actor: str
    via: str  # The interface: cli, web, api, mqtt, python, or daemon for its own doing.
    action: str  # Such as person.change.
    subject: str | None  # The id of what was changed.
    name: str | None  # Its name then. Gone, with the changes, once a person is erased.
    changes: dict[str, tuple[Any, Any]]  # The old and the new value of each field.


AUDIT_COLUMNS = ", ".join(AuditEntry.__struct_fields__)


class Audit:
    """Appends and searches. Entries are in time order, whenever they were written."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, entry: AuditEntry) -> None:
        with self._database.writing() as connection:
            entry = self._as_kept(entry)
            *plain, changes = msgspec.structs.astuple(entry)
            connection.execute(
                f"INSERT OR IGNORE INTO audit ({AUDIT_COLUMNS}) VALUES ({'?, ' * len(plain)}?)",
                (*plain, msgspec.json.encode(changes).decode()),
            )
            connection.execute(
                "DELETE FROM audit WHERE seq <= (SELECT max(seq) FROM audit) - ?", (MOST_ENTRIES,)
            )
            Checkins(self._database).take_correction(entry)

    def newest(
        self, limit: int, before: str | None = None, subject: str | None = None
    ) -> list[AuditEntry]:
        """`before` is the id of the last entry of the previous page."""
        return self._page("DESC", limit, before, subject, None)

    def oldest_first(
        self, subject: str | None = None, since: datetime | None = None
    ) -> Iterator[AuditEntry]:
        after = None
        while page := self._page("ASC", _PAGE, after, subject, since):
            yield from page
            after = page[-1].id

    def _as_kept(self, entry: AuditEntry) -> AuditEntry:
        """Another door's line can arrive after its person was merged or erased here."""
        if not entry.subject:
            return entry
        if subject := People(self._database).id_to_keep(entry.subject):
            return msgspec.structs.replace(entry, subject=subject)
        return msgspec.structs.replace(entry, name=None, changes={})

    def _page(
        self, order: str, limit: int, past: str | None, subject: str | None, since: datetime | None
    ) -> list[AuditEntry]:
        beyond = "<" if order == "DESC" else ">"
        terms = {
            f"(time, seq) {beyond} (SELECT time, seq FROM audit WHERE id = ?)": past,
            "subject = ?": subject,
            "time >= ?": since and timestamp(since),
        }
        given = {term: value for term, value in terms.items() if value}
        rows = self._database.query(
            f"SELECT {AUDIT_COLUMNS} FROM audit WHERE {' AND '.join(given) or 1} "
            f"ORDER BY time {order}, seq {order} LIMIT ?",
            *given.values(),
            limit,
        )
        return [read_entry(row) for row in rows]


def read_entry(row: tuple[Any, ...]) -> AuditEntry:
    values = dict(zip(AuditEntry.__struct_fields__, row, strict=True))
    return msgspec.convert(values | {"changes": msgspec.json.decode(row[-1])}, AuditEntry)
