"""Backups, taken and restored whole while the daemon runs.

The file is one line of header, a salt and a nonce, then a copy of the database and a check of it all:
its SHA-256, or with a passphrase the tag of AES-256-GCM.
"""

import contextlib
import hashlib
import os
import secrets
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from edgeface.errors import EdgefaceError
from edgeface.passwords import SALT_BYTES, derive_key
from edgeface.store import schema
from edgeface.store.database import FILE_NAME, Database
from edgeface.store.doors import MAIN_DOOR
from edgeface.store.format_1 import IS_BACKUP, SCOPE
from edgeface.store.integrity import DAMAGE, damage_in

FORMAT = 2
LEAST_PASSPHRASE_CHARACTERS = 8
_MAGIC = b"edgeface backup"
_NONCE_BYTES, _TAG_BYTES, _HASH_BYTES = 12, 16, 32
_CHUNK_BYTES = 1 << 20
# Each table comes after those that it refers to.
_PARTS = """SELECT type, name, sql FROM main.sqlite_master WHERE name NOT LIKE 'sqlite_%'
    ORDER BY name != 'people', rowid"""
_SAVED = {
    "samples": "WHERE origin != 'learned'",
    "templates": "WHERE sample IN (SELECT id FROM main.samples WHERE origin != 'learned')",
    "pictures": "WHERE false",
}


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
        _copy(database, folder / FILE_NAME)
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


@contextlib.contextmanager
def open_backup(
    database: Database, path: Path, passphrase: str | None = None
) -> Iterator[Database]:
    """A checked copy of the database in it, in the present format."""
    with database.scratch() as folder, contextlib.ExitStack() as stack:
        _unpack(path, passphrase, folder / FILE_NAME)
        try:
            _prepare_migration(folder / FILE_NAME, database)
            copy = stack.enter_context(contextlib.closing(Database(folder, is_copy=True)))
            damage = damage_in(copy)
        except (*DAMAGE, sqlite3.Error, TypeError, AttributeError) as error:
            damage = str(error.__cause__ or error)
        if damage:
            raise EdgefaceError(
                f"{path} cannot be restored. The database was damaged when it was saved "
                f"({damage[:200]!a}). Nothing was changed."
            )
        yield copy


def _prepare_migration(copy: Path, database: Database) -> None:
    """A backup of format 1 must get the ids that this door's own data got."""
    with contextlib.closing(sqlite3.connect(copy)) as connection, connection:
        if connection.execute("PRAGMA user_version").fetchone() == (1,):
            settings = {key: database.setting(key) for key in (MAIN_DOOR, SCOPE)} | {IS_BACKUP: 1}
            connection.executemany("REPLACE INTO settings VALUES (?, ?)", settings.items())


def _copy(database: Database, target: Path) -> None:
    """Learned views and the review list stay on the door that saw them."""
    with database.attached(target, "copy"):
        for pragma in (
            "journal_mode = OFF",
            "synchronous = OFF",
            f"application_id = {schema.APPLICATION_ID}",
            f"user_version = {schema.VERSION}",
        ):
            database.query(f"PRAGMA copy.{pragma}")
        with database.reading() as connection:
            parts = database.query(_PARTS)
            for kind, name, sql in parts:
                if name not in schema.ONLY_FOR_SEARCHING:
                    connection.execute(sql.replace(f"{kind.upper()} ", f"{kind} copy.", 1))
            for table in (name for kind, name, _ in parts if kind == "table"):
                rows = f"SELECT * FROM main.{table} {_SAVED.get(table, '')}"
                connection.execute(f"INSERT INTO copy.{table} {rows}")
