"""The one way to change people and rules. Interfaces only parse and present."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING

from edgeface.admin.accounts import AccountAdmin
from edgeface.admin.actor import Actor
from edgeface.admin.doors import DoorAdmin
from edgeface.admin.editor import Editor
from edgeface.admin.groups import GroupAdmin
from edgeface.admin.people import PeopleAdmin
from edgeface.config import Config
from edgeface.errors import EdgefaceError
from edgeface.store.clock import EARLIEST, Clock
from edgeface.store.database import Database

if TYPE_CHECKING:
    from edgeface.admin.restore import Restore


class Admin(Editor):
    """Acts for one actor, and audits all that it does. It is cheap: make one for each request."""

    def __init__(self, config: Config, database: Database, actor: Actor) -> None:
        super().__init__(config, database, actor)
        self.doors = DoorAdmin(self)
        self.people = PeopleAdmin(self, self.doors)
        self.groups = GroupAdmin(self, self.doors)
        self.accounts = AccountAdmin(self)

    def note_export(self, what: str) -> None:
        self.note_if_possible("export", {"what": (None, what)})

    def confirm_clock(self) -> None:
        self.require_everything()
        clock = Clock(self.database, self.config.timezone)
        now = f"{clock.now():%Y-%m-%d %H:%M %Z}"
        if clock.now() < EARLIEST:
            raise EdgefaceError(
                f"The clock says {now}, which is past. Set it first.", cli_hint="Use: sudo date -s"
            )
        with self.database.writing():
            clock.confirm()
            self.note("clock.confirm", changes={"time": (None, now)})

    def back_up(self, target: Path | IO[bytes], passphrase: str | None = None) -> None:
        from edgeface.store import backup  # Its library takes 7 MB.

        self.require_everything()
        if isinstance(target, Path):
            backup.save_backup(self.database, target, passphrase)
        else:
            backup.write_backup(self.database, target, passphrase)
        self.note_if_possible("backup", {"encrypted": (None, bool(passphrase))})

    @contextlib.contextmanager
    def restoring(self, path: Path, passphrase: str | None = None) -> Iterator["Restore"]:
        """A checked backup. Nothing changes until its `apply`."""
        from edgeface.admin.restore import Restore
        from edgeface.store.backup import open_backup

        self.require_everything()
        with open_backup(self.database, path, passphrase) as copy:
            yield Restore(self, copy)
