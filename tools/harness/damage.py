"""Damages each page of a small door's database and of its log in turn, and sees how it comes back."""

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from edgeface import Config, Edgeface
from edgeface.access.policy import Mode
from edgeface.demo.scene import photo_path
from edgeface.events import new_event
from edgeface.store import copies
from edgeface.store.database import FILE_NAME, Database
from edgeface.store.history import History
from edgeface.store.own_doors import OwnDoors
from edgeface.store.tables import tables_of

PAGE_BYTES = 4096
LOG = f"{FILE_NAME}-wal"


@dataclass(frozen=True)
class Contents:
    """What a repair must bring back."""

    rights: object
    photos: frozenset[str]
    events: frozenset[str]

    @classmethod
    def of(cls, folder: Path) -> "Contents":
        with contextlib.closing(Database(folder)) as database:
            things = [sorted(table.fingerprints()) for table in tables_of(database).values()]
            erased = database.query("SELECT * FROM erased ORDER BY 1")
            photos, events = (
                frozenset(row[0] for row in database.query(f"SELECT {selection}"))
                for selection in ("digest FROM samples", "id FROM events WHERE type = 'test'")
            )
            return cls((things, erased, OwnDoors(database).main_id), photos, events)


def back_up(database: Database, days_ago: int = 0) -> None:
    folder = copies.backup_folder(database.folder, date.today() - timedelta(days=days_ago))
    with contextlib.closing(Database(folder, is_copy=True)) as backup:
        copies.bring_up_to_date(backup, database)


def as_after_a_power_cut(config: Config, target: Path, locked_down: bool = True) -> Contents:
    """Since its backup: one erased, and then, still in the log, a photo, a suspension and a lockdown."""
    with Edgeface(config) as app:
        database = app.admin.database
        for name, subject in (("Member", 5), ("Suspended", 6), ("Erased", 10)):
            for number in (1, 2):
                app.enroll(name, photo_path(subject, number))
        History(database).append([new_event(config.device, "test") for _ in range(100)], False)
        back_up(database)
        app.remove("Erased")
        app.enroll("Member", photo_path(5, 3))
        app.update("Suspended", suspended=True)
        app.admin.doors.set_mode(Mode.LOCKDOWN if locked_down else Mode.NORMAL, config.device)
        History(database).append([new_event(config.device, "test") for _ in range(3)], False)
        shutil.copytree(config.data_dir, target, ignore=shutil.ignore_patterns("*-shm"))
    return Contents.of(config.data_dir)


def each_page(folder: Path, names: tuple[str, ...] = (FILE_NAME, LOG)) -> Iterator[tuple[str, int]]:
    for name in names:
        yield from ((name, start) for start in range(0, (folder / name).stat().st_size, PAGE_BYTES))


def overwrite(path: Path, start: int, content: bytes = bytes(PAGE_BYTES)) -> None:
    with path.open("r+b") as file:
        file.seek(start)
        file.write(content[: path.stat().st_size - start])
