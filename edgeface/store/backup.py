"""Backups, taken and restored whole while the daemon runs.

The file is one line of header, a salt and a nonce, then a copy of the database and a check of it all:
its SHA-256, or with a passphrase the tag of AES-256-GCM.
"""

import contextlib
import hashlib
import os
import secrets
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from edgeface.errors import EdgefaceError
from edgeface.passwords import SALT_BYTES, derive_key
from edgeface.store.database import FILE_NAME, Database
from edgeface.store.history import EVENT_COLUMNS
from edgeface.store.integrity import damage_in
from edgeface.store.people import People, new_person

FORMAT = 1
LEAST_PASSPHRASE_CHARACTERS = 8
_MAGIC = b"edgeface backup"
_NONCE_BYTES, _TAG_BYTES, _HASH_BYTES = 12, 16, 32
_CHUNK_BYTES = 1 << 20


def _cipher(passphrase: str, seed: bytes) -> Cipher[modes.GCM]:
    key = derive_key(passphrase, seed[:SALT_BYTES])
    return Cipher(algorithms.AES(key), modes.GCM(seed[SALT_BYTES:]))


def write_backup(database: Database, out: IO[bytes], passphrase: str | None = None) -> None:
    if passphrase is not None and len(passphrase) < LEAST_PASSPHRASE_CHARACTERS:
        raise EdgefaceError(
            f"A passphrase needs at least {LEAST_PASSPHRASE_CHARACTERS} characters."
        )
    seed = secrets.token_bytes(SALT_BYTES + _NONCE_BYTES)
    header = b"%s %d %s\n%s" % (_MAGIC, FORMAT, b"encrypted" if passphrase else b"plain", seed)
    checksum = hashlib.sha256(header)
    sealer = _cipher(passphrase, seed).encryptor() if passphrase else None
    with database.scratch() as folder:
        database.query("VACUUM INTO ?", str(folder / FILE_NAME))
        copy = (folder / FILE_NAME).open("rb")
    with copy:  # Already unlinked, so a kill leaves no second copy of anyone behind.
        out.write(header)
        while chunk := copy.read(_CHUNK_BYTES):
            checksum.update(chunk)
            out.write(sealer.update(chunk) if sealer else chunk)
    out.write(sealer.finalize() + sealer.tag if sealer else checksum.digest())


def save_backup(database: Database, path: Path, passphrase: str | None = None) -> None:
    with tempfile.NamedTemporaryFile(prefix=".backup-", dir=path.parent, delete=False) as partial:
        try:
            write_backup(database, partial.file, passphrase)
            partial.flush()
            os.fsync(partial.fileno())
            Path(partial.name).replace(path)
        finally:
            Path(partial.name).unlink(missing_ok=True)


def is_encrypted(path: Path) -> bool:
    """Raises unless the file begins as a backup that this release can read."""
    with path.open("rb") as file:
        words = file.readline(100).split()
    if len(words) != 4 or b" ".join(words[:2]) != _MAGIC or not words[2].isdigit():
        raise EdgefaceError(f"{path} is not an edgeface backup.")
    if int(words[2]) > FORMAT:
        raise EdgefaceError(f"{path} was made by a newer edgeface. Upgrade this one.")
    return words[3] == b"encrypted"


def _unpack(path: Path, passphrase: str | None, target: Path) -> None:
    encrypted = is_encrypted(path)
    if encrypted and not passphrase:
        raise EdgefaceError(f"{path} is encrypted, and no passphrase was given.")
    with path.open("rb") as file, target.open("wb") as out:
        line, seed = file.readline(), file.read(SALT_BYTES + _NONCE_BYTES)
        remaining = path.stat().st_size - file.tell() - (_TAG_BYTES if encrypted else _HASH_BYTES)
        checksum, is_sound = hashlib.sha256(line + seed), remaining > 0
        opener = (
            _cipher(passphrase, seed).decryptor() if passphrase and encrypted and is_sound else None
        )
        while remaining > 0 and (chunk := file.read(min(remaining, _CHUNK_BYTES))):
            remaining -= len(chunk)
            checksum.update(chunk)
            out.write(opener.update(chunk) if opener else chunk)
        try:
            if opener:
                opener.finalize_with_tag(file.read())
            else:
                is_sound = is_sound and file.read() == checksum.digest()
        except InvalidTag:
            is_sound = False
    if not is_sound:
        cause = (
            "The passphrase is wrong, or it is damaged"
            if encrypted
            else "It is damaged or cut short"
        )
        raise EdgefaceError(f"{path} cannot be restored. {cause}. Nothing was changed.")


@dataclass(frozen=True)
class Restore:
    """A checked backup, and what restoring it would do."""

    people: int
    dropped: list[str]  # Enrolled here, and not in the backup.
    erased: list[str]  # In the backup, and erased here since. By id.
    _database: Database
    _copy: Database

    def apply(self, with_erased: bool = False) -> None:
        """Replace people and rules. The journal loses nothing: it gains the events that it lacks."""
        for person_id in self.erased:
            if with_erased:  # Under a new id, since an erasure is for ever on the other doors.
                self._renumber(person_id)
            People(self._copy).delete(person_id)
        self._database.query("ATTACH ? AS backup", str(self._copy.path))
        try:
            with self._database.revising() as connection:
                for statement in _RESTORE:
                    connection.execute(statement)
        finally:
            self._database.query("DETACH backup")
        self._database.scrub()

    def _renumber(self, person_id: str) -> None:
        new_id = new_person("?").id
        with self._copy.writing() as connection:
            connection.execute("PRAGMA defer_foreign_keys = ON")
            for table, column in (
                ("people", "id"),
                ("samples", "person"),
                ("templates", "person"),
                ("events", "person"),
            ):
                connection.execute(
                    f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (new_id, person_id)
                )


_RESTORE = (
    *(f"DELETE FROM main.{table}" for table in ("people", "groups", "shared")),
    *(
        f"INSERT INTO main.{table} SELECT * FROM backup.{table}"
        for table in ("people", "groups", "shared")
    ),
    # Samples get new numbers, so that no running daemon mistakes one for a sample it knows.
    """INSERT INTO main.samples (person, digest, points, jpeg)
        SELECT person, digest, points, jpeg FROM backup.samples ORDER BY id""",
    """INSERT INTO main.templates SELECT new.id, model, new.person, vector FROM backup.templates
        JOIN backup.samples AS old ON old.id = sample
        JOIN main.samples AS new ON (new.person, new.digest) = (old.person, old.digest)""",
    "INSERT OR IGNORE INTO main.erased SELECT * FROM backup.erased",
    "INSERT OR IGNORE INTO main.settings SELECT * FROM backup.settings WHERE key = 'admin_password'",
    f"""INSERT INTO main.events ({EVENT_COLUMNS}) SELECT {EVENT_COLUMNS} FROM backup.events AS old
        WHERE NOT EXISTS (SELECT 1 FROM main.events WHERE time = old.time AND id = old.id) ORDER BY seq""",
    """UPDATE main.events SET person = NULL, name = NULL, score = NULL
        WHERE person IN (SELECT person FROM main.erased)""",
)


@contextlib.contextmanager
def open_backup(database: Database, path: Path, passphrase: str | None = None) -> Iterator[Restore]:
    with database.scratch() as folder:
        _unpack(path, passphrase, folder / FILE_NAME)
        with contextlib.closing(Database(folder)) as copy:  # Opening it migrates an older one.
            if damage := damage_in(copy):
                raise EdgefaceError(
                    f"{path} cannot be restored. The database was damaged when it was saved "
                    f"({damage[:200]!a}). Nothing was changed."
                )
            saved, here = {person.id for person in People(copy).all()}, People(database)
            erased = sorted(saved & here.erased_ids())
            dropped = [person.name for person in here.all() if person.id not in saved]
            yield Restore(len(saved) - len(erased), dropped, erased, database, copy)
