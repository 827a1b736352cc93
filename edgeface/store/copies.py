"""What the data folder keeps of people beside the database, and how erasure reaches it.

Two automatic backups take turns by the day. Each is a database that is brought up to date row by
row, so that a large gallery costs no more writing than a small one.
"""

import contextlib
import hashlib
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

import msgspec

from edgeface.store.database import FILE_NAME, Database, StorageError
from edgeface.store.people import People, Person
from edgeface.store.schema import ONLY_FOR_SEARCHING

BACKUPS = ("backups/even-days", "backups/odd-days")
SET_ASIDE = "damaged"
_ERASURES = "erasures"  # Beside the file set aside: a fingerprint of those that it had seen.
FITTED_ON = "fitted-on.json"
# Caches, and pictures that were promised a short life.
NOT_KEPT = ("templates", "pictures")
# Rows of these never change, so a few columns tell them apart without reading the rest.
_KEYS = {"samples": ("id", "person", "digest"), "events": ("seq", "id"), "audit": ("seq", "id")}


def backup_folder(data_dir: Path, day: date) -> Path:
    return data_dir / BACKUPS[day.toordinal() % 2]


def existing_backups(data_dir: Path) -> list[Path]:
    """Their folders, the newest first."""
    files = [file for name in BACKUPS if (file := data_dir / name / FILE_NAME).exists()]
    return [file.parent for file in sorted(files, key=lambda file: -file.stat().st_mtime)]


def tables_kept(database: Database) -> dict[str, list[str]]:
    """The columns of each."""
    sql = "SELECT name FROM main.sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
    columns = "SELECT name FROM pragma_table_info(?, 'main')"
    return {
        table: [f'"{name}"' for (name,) in database.query(columns, table)]
        for (table,) in database.query(sql)
        if table not in NOT_KEPT
    }


def bring_up_to_date(backup: Database, database: Database) -> None:
    """Whole or not at all."""
    backup.query("PRAGMA foreign_keys = OFF")  # A changed row is deleted, and then added.
    with _beside(backup, database) as connection:
        for index in ONLY_FOR_SEARCHING:
            connection.execute(f"DROP INDEX IF EXISTS main.{index}")
        for table, columns in tables_kept(backup).items():
            same = " AND ".join(f"new.{c} IS old.{c}" for c in _KEYS.get(table, columns))
            # The origin lies behind the picture, so it is asked last.
            is_kept = "origin != 'learned'" if table == "samples" else "1"
            names = ", ".join(columns)
            connection.execute(
                f"""DELETE FROM main.{table} AS old
                    WHERE NOT EXISTS (SELECT 1 FROM live.{table} AS new WHERE {same})"""
            )
            connection.execute(
                f"""REPLACE INTO main.{table} ({names}) SELECT {names} FROM live.{table} AS new
                    WHERE NOT EXISTS (SELECT 1 FROM main.{table} AS old WHERE {same})
                    AND (SELECT {is_kept})"""
            )
    backup.scrub()


def note_fitted_on(bundle: Path, people: Iterable[Person]) -> None:
    """A model can hold faces, so it goes when one of these is erased."""
    faces = {person.id: person.face_erasures for person in people if person.samples}
    (bundle / FITTED_ON).write_bytes(msgspec.json.encode(faces))


def note_set_aside(folder: Path, database: Database) -> None:
    (folder / _ERASURES).write_bytes(_erasures_in(database))


def delete_set_aside(data_dir: Path) -> None:
    for path in (data_dir / SET_ASIDE).glob(f"{FILE_NAME}*"):
        path.unlink(missing_ok=True)


def forget_erased(database: Database) -> None:
    """What cannot be edited is deleted. It may be repeated, and needs no record of what is new."""
    for folder in existing_backups(database.folder):
        try:
            with contextlib.closing(Database(folder, is_copy=True)) as backup:
                is_clean = _forget_in(backup, database)
        except StorageError:
            is_clean = False
        if not is_clean:
            shutil.rmtree(folder)
    seen = database.folder / SET_ASIDE / _ERASURES
    if seen.parent.exists() and not (seen.exists() and seen.read_bytes() == _erasures_in(database)):
        delete_set_aside(database.folder)
    for note in database.folder.glob(f"models/*/{FITTED_ON}"):
        if not _are_all_here(note, People(database)):
            shutil.rmtree(note.parent)


@contextlib.contextmanager
def _beside(backup: Database, database: Database) -> Iterator[sqlite3.Connection]:
    """A write to the backup, which can read the database as `live`."""
    uri = f"{database.path.absolute().as_uri()}?mode=ro"
    with backup.attached(uri, "live"), backup.writing() as connection:
        yield connection


def _forget_in(backup: Database, database: Database) -> bool:
    with _beside(backup, database) as connection:
        for person_id, rights in backup.query(
            "SELECT * FROM live.erased EXCEPT SELECT * FROM erased"
        ):
            People(backup).delete(person_id, rights)
        connection.execute(
            """DELETE FROM main.samples WHERE id IN (SELECT id FROM main.samples
                WHERE digest NOT IN (SELECT digest FROM live.samples))"""
        )
    return backup.scrub()


def _erasures_in(database: Database) -> bytes:
    marks = database.query(
        "SELECT person, '', 0 FROM erased UNION ALL SELECT * FROM deleted_photos ORDER BY 1, 2"
    )
    return hashlib.sha256(msgspec.json.encode(marks)).hexdigest().encode()


def _are_all_here(note: Path, people: People) -> bool:
    try:
        faces = msgspec.json.decode(note.read_bytes(), type=dict[str, int])
    except msgspec.MsgspecError:
        return False
    return all(
        (person := people.with_id(person_id)) and person.face_erasures <= erasures
        for person_id, erasures in faces.items()
    )
