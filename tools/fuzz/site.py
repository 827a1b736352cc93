"""A small site for damaged input to meet, and a check that it still works."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime
from pathlib import Path
from random import Random

import msgspec

from edgeface import Config, Edgeface, EdgefaceError
from edgeface.access.policy import Credential
from edgeface.access.rules import Rules
from edgeface.admin.actor import DAEMON
from edgeface.admin.reports import attendance, events_csv
from edgeface.admin.service import Admin
from edgeface.demo.scene import photo_path
from edgeface.events import new_event
from edgeface.gallery.gallery import Gallery
from edgeface.matchers.base import Matcher
from edgeface.store.audit import Audit
from edgeface.store.database import FILE_NAME, Database
from edgeface.store.groups import Groups
from edgeface.store.history import EventFilter, History
from edgeface.sync.replica import Replica

Attempt = Callable[[Random], None]  # Tries one input.


def config_of(folder: Path) -> Config:
    return Config(device="porch", data_dir=folder)


def admin_of(database: Database) -> Admin:
    return Admin(config_of(database.folder), database, DAEMON)


def small_site(folder: Path) -> Database:
    """A small site with a little of everything."""
    with Edgeface(config_of(folder)) as app:
        five = app.enroll("Five", photo_path(5, 1)).person
        app.enroll("Six", photo_path(6, 1))
        app.set_group("Staff", "Mon-Fri 08:00-18:00")
        app.update("Five", groups=["Staff"], valid_until=date(2031, 1, 31))
    database = Database(folder, survive_power_loss=False)
    event = new_event("porch", "identified", person=five.id, name="Five", score=0.9)
    History(database).append([event], unsent=False)
    return database


@contextmanager
def copy_of(database: Database) -> Iterator[Database]:
    with database.scratch() as folder:
        database.query("VACUUM INTO ?", str(folder / FILE_NAME))
        with closing(Database(folder, survive_power_loss=False)) as copy:
            yield copy


def assert_works(database: Database, matcher: Matcher) -> None:
    """Here even an EdgefaceError is a failure."""
    try:
        admin, history = admin_of(database), History(database)
        rules = Rules(database, admin.doors.own_id, lambda: datetime.now(UTC))
        for person in rules.people.all():
            rules.decide(person.id, {Credential.FACE})
            msgspec.json.encode(person.public())
        admin.groups.describe(Groups(database).all())
        list(Audit(database).oldest_first())
        attendance(admin.config, database, EventFilter())
        list(events_csv((event for _, event in history.oldest_first(EventFilter())), None))
        msgspec.msgpack.encode(list(Replica(database).records()))
        Gallery(database, [matcher]).complete()
    except EdgefaceError as error:
        raise AssertionError(f"accepted, and then: {error}") from error
