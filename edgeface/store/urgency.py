"""Lets a lockdown pass a long write. The import or restore is undone, and then starts again."""

import contextlib
import fcntl
import sqlite3
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from edgeface.store.database import Database
from edgeface.system.files import create_private

_FILE = ".urgent"  # Locked by whoever waits to change a mode, in any process.
_STEPS_BETWEEN_LOOKS = 200_000

T = TypeVar("T")


class _GaveWayError(Exception):
    pass


@contextlib.contextmanager
def urgently(database: Database) -> Iterator[None]:
    """Long writes give way to the writes inside."""
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):  # Then it waits its turn.
            create_private(database.folder / _FILE)
            fcntl.flock(held.enter_context((database.folder / _FILE).open()), fcntl.LOCK_SH)
        yield


def giving_way(database: Database, write: Callable[[], T]) -> T:
    """Runs one whole transaction, as often as `give_way` stops it."""
    while True:
        with contextlib.suppress(_GaveWayError):
            return write()
        while _is_wanted(database):
            time.sleep(0.01)


def give_way(database: Database) -> None:
    """Call it often, inside `giving_way`."""
    if _is_wanted(database):
        raise _GaveWayError


def execute_giving_way(database: Database, sql: str) -> None:
    """For one statement that may itself take long."""
    with database.writing() as connection:
        connection.set_progress_handler(lambda: _is_wanted(database), _STEPS_BETWEEN_LOOKS)
        try:
            connection.execute(sql)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname == "SQLITE_INTERRUPT":
                raise _GaveWayError from error
            raise
        finally:
            connection.set_progress_handler(None, 0)


def _is_wanted(database: Database) -> bool:
    try:
        with (database.folder / _FILE).open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
