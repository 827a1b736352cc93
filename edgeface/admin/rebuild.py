"""Makes a new database from all that is left: the damaged one, the automatic backups and the ledger.

People and rules merge as they do between doors, so an old copy cannot give back what was taken away.
"""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from edgeface.errors import EdgefaceError
from edgeface.store import ledger
from edgeface.store.copies import tables_kept
from edgeface.store.database import Database, StorageError
from edgeface.store.edits import decode_fields, fingerprint_of
from edgeface.store.integrity import DAMAGE
from edgeface.store.ledger import Entry, Mark
from edgeface.store.people import TRACES, People
from edgeface.store.salvage import Salvage
from edgeface.store.samples import SharedPhoto
from edgeface.store.tables import TABLES
from edgeface.sync.records import Record, checked
from edgeface.sync.replica import Replica

_KINDS = {table.TABLE: kind for kind, table in TABLES.items()}
_RIGHTS = {*_KINDS, "erased", "merged"}
_MERGED = {*_RIGHTS, "samples", "deleted_photos", "person_keys"}  # Not copied row by row.
_PHOTO = "person, digest, version, jpeg, points, origin, added, face_erasures"


class Rebuild:
    """Fills an empty database. `entries` are the ledger's, or None if it is not whole."""

    def __init__(
        self, new: Database, old: Salvage, backups: Sequence[Salvage], entries: list[Entry] | None
    ) -> None:
        self._new, self._old, self._backups = new, old, backups
        self._entries, self._has_ledger = entries or [], entries is not None
        marks = [value for key, value in old.rows("settings", "key, value") if key == ledger.MARK]
        marks += [entry.value for entry in self._listed(ledger.MARK)]
        # Else a database from elsewhere was put in this one's place, and its people stay.
        self._is_listed = self._has_ledger and len({Mark.read(m).lineage for m in marks}) == 1
        self._is_listed &= len(marks) > 1 or bool(old.incomplete)
        self._replica, self._people = Replica(new), People(new)
        self._taken: set[tuple[str, bytes]] = set()
        self._is_any_refused = False
        self._people_in_old: set[str] = set()
        self._photos_in_old: set[str] = set()

    def run(self, with_old_logs: bool) -> None:
        self._new.query("PRAGMA foreign_keys = OFF")  # Their people come later.
        with self._new.writing():
            self._copy_plain_tables(with_old_logs)
        self._new.query("PRAGMA foreign_keys = ON")
        with self._new.revising():
            self._merge_rights()
            self._merge_photos()
            self._drop_again()
            for table, row, *_ in self._new.query("PRAGMA foreign_key_check"):
                self._new.query(f"DELETE FROM {table} WHERE rowid = ?", row)

    @property
    def found_anything(self) -> bool:
        return bool(self._taken)

    def knows_all_revocations(self, old_is_current: bool) -> bool:
        is_old_whole = old_is_current and not self._old.incomplete & _RIGHTS
        return (self._has_ledger or is_old_whole) and not self._is_any_refused

    def lost_photos(self) -> list[str]:
        """For each, the id of its person."""
        sql = "SELECT digest FROM samples UNION SELECT digest FROM deleted_photos"
        known = {digest for (digest,) in self._new.query(sql)}
        return [
            entry.owner
            for entry in self._listed("samples")
            if entry.detail not in known and self._people.with_id(entry.owner)
        ]

    def old_holds_the_erased(self) -> bool:
        photos = {digest for (digest,) in self._new.query("SELECT digest FROM deleted_photos")}
        return bool(self._people_in_old & self._people.erased_ids() or self._photos_in_old & photos)

    def _copy_plain_tables(self, with_old_logs: bool) -> None:
        """A backup adds only to logs and settings: elsewhere its rows may have been deleted on purpose."""
        for table, columns in tables_kept(self._new).items():
            if table in _MERGED:
                continue
            names, slots = ", ".join(columns), ", ".join("?" * len(columns))
            sources = [self._old] if with_old_logs else []
            sources += self._backups if table in (*TRACES, "settings") else []
            with self._new.writing() as connection:
                fresh = connection.execute(f"SELECT {names} FROM {table}").fetchall()
                connection.execute(f"DELETE FROM {table}")
                for rows in (*(source.rows(table, names) for source in sources), fresh):
                    sql = f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({slots})"
                    connection.executemany(sql, rows)
        for entry in self._listed("settings"):
            self._new.set_setting(entry.owner, entry.value)
        # How far the site's logs were exchanged is forgotten, so that what was lost comes again.
        self._new.query("DELETE FROM settings WHERE key = ? OR key GLOB 'log[_:]*'", ledger.MARK)
        self._new.set_setting("revision", 1)

    def _merge_rights(self) -> None:
        for person_id, rights in self._marks("erased", "person, dropped_with"):
            if rights is None:
                self._take(f"erased/{person_id}")
        # No fingerprint covers an id, and a garbled one would be a double whom nobody can suspend.
        owners = {entry.owner for entry in self._entries} if self._is_listed else None
        for source in (self._old, *self._backups):
            for table, kind in _KINDS.items():
                for thing_id, fingerprint, edits in source.rows(table, "id, fingerprint, edits"):
                    is_sound = isinstance(edits, bytes) and fingerprint == fingerprint_of(edits)
                    if not is_sound:
                        source.incomplete.add(table)
                    elif owners is None or thing_id in owners:
                        self._take(f"{kind}/{thing_id}", edits)
                    if source is self._old and kind == "person":
                        self._people_in_old.add(thing_id)
        for entry in self._entries:
            if kind := _KINDS.get(entry.source, ""):
                self._is_any_refused |= not self._take(f"{kind}/{entry.owner}", entry.value)
        for one, other in self._marks("merged", "person, twin"):
            self._take(f"merged/{one}/{other}")

    def _merge_photos(self) -> None:
        deleted = [(e.owner, e.detail, e.value) for e in self._listed("deleted_photos")]
        for person_id, digest, version in [*deleted, *self._old.rows("deleted_photos", "*")]:
            self._take(f"photo/{person_id}/{digest}", photo=SharedPhoto(version))
        listed = {entry.detail for entry in self._listed("samples")}
        for source in (self._old, *self._backups):
            for person_id, digest, *row in source.rows("samples", _PHOTO):
                photo = SharedPhoto(*row)
                if source is self._old:
                    self._photos_in_old.add(digest)
                elif self._has_ledger and digest not in listed:
                    continue
                if photo.origin in ("photo", "camera"):
                    self._take(f"photo/{person_id}/{digest}", photo=photo)

    def _drop_again(self) -> None:
        """Those whom a restore left out. Only the latest word on them counts."""
        marks = [(entry.owner, entry.value) for entry in self._listed("erased")]
        erased = self._people.erased_ids()
        for person_id, rights in marks if self._has_ledger else self._old.rows("erased", "*"):
            if rights is not None and person_id not in erased:
                self._people.delete(person_id, rights)

    def _marks(self, table: str, columns: str) -> Iterator[tuple[Any, ...]]:
        for entry in self._listed(table):
            yield entry.owner, entry.detail or entry.value
        for source in (self._old, *self._backups):
            yield from source.rows(table, columns)

    def _listed(self, table: str) -> Iterator[Entry]:
        return (entry for entry in self._entries if entry.source == table)

    def _take(self, key: str, edits: bytes = b"{}", photo: SharedPhoto | None = None) -> bool:
        seen = key, fingerprint_of(edits + repr(photo and photo.version).encode())
        if seen in self._taken:
            return True
        with contextlib.suppress(_RefusedError), self._new.attempting():
            try:
                self._replica.take(checked(Record(key, decode_fields(edits), photo)))
            except StorageError:
                raise
            except (*DAMAGE, TypeError) as error:
                raise _RefusedError(error) from error
            self._taken.add(seen)
        return seen in self._taken


class _RefusedError(EdgefaceError):
    """One record is damaged. Another copy of it may not be."""
