"""Finds damage to the database, replaces it with a rebuilt one, and says what was lost."""

import contextlib
import itertools
import logging
import os
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from edgeface.admin.actor import DAEMON
from edgeface.admin.editor import Editor
from edgeface.config import Config
from edgeface.store import copies, ledger
from edgeface.store.database import (
    FILE_NAME,
    SUSPECT,
    DamagedError,
    Database,
    StorageError,
    scratch_in,
)
from edgeface.store.doors import Doors
from edgeface.store.ledger import UNREADABLE, Ledger, Mark
from edgeface.store.own_doors import OwnDoors
from edgeface.store.salvage import Salvage, frames_written
from edgeface.system import files

NOTICE_DAYS = 3
_NOTICE = "notice.txt"
_LOST_CHANGES = "it had lost its latest changes"
_LOCKED_DOWN = (
    "Its ledger was lost too, so recent suspensions may be, and the door is in lockdown. "
    "Check the people, then end the lockdown."
)
_ONLY_THE_LOG = (
    "The database's last writes were lost, as when power fails. People and rules are whole, "
    "but the newest entries of the log may be missing."
)
_PATIENCE_S = 600
_MOST_IDS = 5

log = logging.getLogger(__name__)


def open_database(config: Config) -> Database:
    """For a command: repaired first if it is known to be damaged, but not searched for damage."""
    with contextlib.suppress(DamagedError), ExitStack() as failing:
        database = failing.enter_context(closing(Database(config.data_dir)))
        if not (config.data_dir / SUSPECT).exists() and not database.is_behind():
            failing.pop_all()
            return database
    if lost := mend(config):
        log.warning("%s", lost)
    return Database(config.data_dir)


def mend(
    config: Config,
    *,
    is_thorough: bool = True,
    is_alone: bool = False,
    may_start_empty: bool = False,
    on_damage: Callable[[], None] = lambda: None,
) -> str | None:
    """Check the database, and repair it if need be. Returns the notice of that repair.

    `is_alone` says that nothing else writes to it, so that its write-ahead log can be judged.
    """
    folder, started = config.data_dir, time.time()
    was_in_use = (folder / SUSPECT).exists()
    if is_cut := is_alone and _is_log_cut(folder):
        on_damage()
    cause, notice = _diagnose(folder, is_thorough or was_in_use or is_cut), None
    if is_cut and not cause and _has_lost_what_is_kept(folder):
        cause = _LOST_CHANGES
    if cause or is_cut:
        on_damage()
        try:
            (folder / copies.SET_ASIDE).mkdir(mode=0o700, exist_ok=True)
            with files.locked(folder / copies.SET_ASIDE, _PATIENCE_S):
                if started < _noticed_at(folder) <= time.time():  # Another process was first.
                    return read_notice(folder)
                if cause:
                    is_cut = is_cut or cause == _LOST_CHANGES
                    notice = _repair(config, cause, is_cut, was_in_use, may_start_empty)
                else:  # As a cut in power may leave it. There is nothing to rebuild.
                    _write_notice(folder, notice := _ONLY_THE_LOG)
        except OSError as error:
            raise StorageError(
                f"The database in {folder} is damaged, and cannot be repaired: {error.strerror}."
            ) from error
        finally:
            files.hand_over(folder)
    with contextlib.suppress(OSError):
        (folder / SUSPECT).unlink(missing_ok=True)
    return notice


def find_damage(database: Database) -> str | None:
    """Reads everything. A ledger that turns out to be damaged itself is deleted, to be written again."""
    from edgeface.store.integrity import damage_in

    if database.is_behind():
        return _LOST_CHANGES
    return damage_in(database) or _differs_from_ledger(database)


def read_notice(folder: Path) -> str | None:
    """Of the latest repair. After some days it goes, with the file that was set aside."""
    with contextlib.suppress(OSError):
        if abs(time.time() - _noticed_at(folder)) < NOTICE_DAYS * 86_400:
            return (folder / copies.SET_ASIDE / _NOTICE).read_text(errors="replace")
        if _noticed_at(folder):
            dismiss(folder)
    return None


def dismiss(folder: Path) -> None:
    shutil.rmtree(folder / copies.SET_ASIDE, ignore_errors=True)


def _noticed_at(folder: Path) -> float:
    with contextlib.suppress(OSError):
        return (folder / copies.SET_ASIDE / _NOTICE).stat().st_mtime
    return 0.0


def _diagnose(folder: Path, is_thorough: bool) -> str | None:
    try:
        with closing(Database(folder)) as database:
            if is_thorough or database.is_behind():
                return find_damage(database)
    except DamagedError as error:
        return str(error.__cause__ or error)
    return None


def _is_log_cut(folder: Path) -> bool:
    if not (written := frames_written(folder / FILE_NAME)):
        return False
    try:
        with closing(Database(folder)) as database:
            [(is_busy, accepted, _)] = database.query("PRAGMA wal_checkpoint")
    except DamagedError:
        return True
    return bool(not is_busy and accepted < written)


def _has_lost_what_is_kept(folder: Path) -> bool:
    """Or may have: without a ledger, nothing says that the lost writes changed no rights."""
    with closing(Database(folder)) as database:
        [(newest,)] = database.query("SELECT coalesce(max(time), '') FROM events")
        if not database.is_recorded():
            return True
    for backup in copies.existing_backups(folder):
        with closing(Salvage(backup / FILE_NAME)) as saved:
            if _last_in(saved) > newest:
                return True
    return False


def _differs_from_ledger(database: Database) -> str | None:
    """A page from an earlier day is sound in itself. Only the ledger can tell."""
    book = Ledger(database.folder)
    with database.reading() as connection:
        mark, ours = database.mark(), {hash(entry) for entry in ledger.entries_of(connection)}
    if not mark.lineage or book.mark() != mark:
        return None
    try:
        differing = [e for e in book.entries() if e.source != ledger.MARK and hash(e) not in ours]
    except UNREADABLE:
        with contextlib.suppress(OSError), files.locked(database.folder, _PATIENCE_S):
            if not database.is_behind():
                book.delete()
        return None
    return "it differs from its ledger" if differing and book.mark() == mark else None


def _repair(
    config: Config, cause: str, is_cut: bool, was_in_use: bool, may_start_empty: bool
) -> str:
    from edgeface.admin.rebuild import Rebuild
    from edgeface.store.integrity import damage_in

    folder, book, entries = config.data_dir, Ledger(config.data_dir), None
    with contextlib.suppress(*UNREADABLE):
        entries = list(book.entries()) or None
    mark = next((Mark.read(e.value) for e in entries or () if e.source == ledger.MARK), Mark())
    backups = [each / FILE_NAME for each in copies.existing_backups(folder)]
    # A row of a log has no checksum, so a garbled one shows only when the whole is checked.
    for with_old_logs, usable in ((True, backups), (False, backups), (True, []), (False, [])):
        with ExitStack() as parts:
            room = parts.enter_context(scratch_in(folder))
            new = parts.enter_context(closing(Database(room, is_copy=True)))
            old, *sources = (
                parts.enter_context(closing(Salvage(path)))
                for path in (folder / FILE_NAME, *usable)
            )
            rebuild = Rebuild(new, old, sources, entries)
            rebuild.run(with_old_logs)
            if damage_in(new):
                continue
            if not (rebuild.found_anything or entries or may_start_empty):
                break
            lost = _photos_lost(rebuild.lost_photos(), bool(entries))
            if is_cut or was_in_use or not with_old_logs or old.incomplete & {"events", "audit"}:
                lost.append(_log_lost("" if is_cut or not usable else _last_in(sources[0])))
            if rebuild.found_anything and not rebuild.knows_all_revocations(not is_cut):
                _lock_down(config, new)
                lost.insert(0, _LOCKED_DOWN)
            notice = f"The database was damaged ({_plain(cause)}), and has been repaired. " + (
                " ".join(lost) or "Nothing was lost."
            )
            Editor(config, new, DAEMON).note("repair", changes={"outcome": (None, notice)})
            new.set_setting(ledger.MARK, str(mark))
            copies.delete_set_aside(folder)
            copies.note_set_aside(folder / copies.SET_ASIDE, new)
            _write_notice(folder, notice)
            keeps_old = not rebuild.old_holds_the_erased()
            old.close()
            new.close()
            _replace(folder, new.path, keeps_old)
        with closing(Database(folder)) as repaired:
            if not repaired.is_behind():  # Else it was changed meanwhile, and is repaired again.
                repaired.rewrite_ledger()
                repaired.scrub()
        return notice
    raise DamagedError(
        f"The database in {folder} is damaged ({_plain(cause)}), and there is nothing to repair it from.",
        cli_hint="Run: edgeface restore FILE",
    )


def _plain(cause: str) -> str:
    return ascii(cause.removeprefix("*** in database main ***\n")[:80])[1:-1]


def _photos_lost(owners: list[str], is_known: bool) -> list[str]:
    """By id: this goes to the system's log, which erasure cannot reach."""
    if not is_known:
        return ["Photos may be missing."]
    ids = sorted(set(owners))
    shown = ", ".join(itertools.chain(ids[:_MOST_IDS], ["..."] if ids[_MOST_IDS:] else []))
    return [f"Photos lost: {len(owners)}, of the people with the ids {shown}."] if owners else []


def _last_in(backup: Salvage) -> str:
    return str(max((time for (time,) in backup.rows("events", "time")), key=str, default=""))


def _log_lost(safe_until: str) -> str:
    since = f"since {safe_until[:16].replace('T', ' ')} UTC " if safe_until else ""
    return f"Entries of the log and the audit {since}may be missing."


def _lock_down(config: Config, new: Database) -> None:
    editor, doors, own = Editor(config, new, DAEMON), Doors(new), OwnDoors(new)
    for door_id in {own.main_id, *(door.id for door in own.known().values())}:
        door = doors.with_id(door_id, even_removed=True) or doors.kind(door_id, config.device)
        closed = door.changed(locked_down=True, released=False)
        editor.save(doors, closed, restate=["locked_down", "released"])


def _write_notice(folder: Path, notice: str) -> None:
    (path := folder / copies.SET_ASIDE / _NOTICE).write_text(notice)
    files.sync(path)


def _replace(folder: Path, new: Path, keeps_old: bool) -> None:
    """There is a database at every instant, so a cut in power only means another repair."""
    files.sync(new)
    with files.locked(folder, _PATIENCE_S):
        for name in (FILE_NAME, f"{FILE_NAME}-wal") if keeps_old else ():
            with contextlib.suppress(OSError):
                os.link(folder / name, folder / copies.SET_ASIDE / name)
        for ending in ("-wal", "-shm"):
            (folder / f"{FILE_NAME}{ending}").unlink(missing_ok=True)
        files.sync(folder)
        new.replace(folder / FILE_NAME)
        files.sync(folder)
    files.hand_over(folder)
