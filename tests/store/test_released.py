"""Files that a release wrote, holding some of the demo's faces. They are never made again."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from edgeface import Edgeface
from edgeface.admin.accounts import administrator_with
from edgeface.demo.scene import photo_path
from edgeface.passwords import check_secret
from edgeface.store.database import FILE_NAME, Database
from edgeface.store.groups import Groups
from edgeface.store.people import People
from tests.support.doors import MONDAY_NOON, Door, exchange
from tools.harness.stage import FIVE

RELEASED = Path(__file__).parent / "released"


def assert_whole(config):
    with Edgeface(config) as app, closing(Database(config.data_dir)) as database:
        five, six = app.people()
        assert (five.name, five.groups, five.valid_until) == ("Five", ("Staff",), date(2030, 1, 31))
        assert check_secret("0123", five.pin_hash) and (six.name, six.suspended) == ("Sïx", True)
        assert app.identify(photo_path(FIVE, 1))[0].person == five.id
        assert [(event.type, event.name) for event in app.events()] == [
            ("identified", "Five"),
            ("left", "Five"),
            ("identified", None),
            ("left", None),
        ]
        assert [(g.name, g.schedule, g.doors) for g in Groups(database).all()] == [
            ("All hours at every door", "always", ("*",)),
            ("Staff", "Mon-Fri 08:00-18:00", ("*",)),
        ]
        assert len(People(database).erased_ids()) == 1
        assert administrator_with(database, "admin", "a long password")


def test_a_database_of_version_1_opens_whole(config):
    config.data_dir.mkdir()
    shutil.copyfile(RELEASED / "1.db", config.data_dir / FILE_NAME)
    assert_whole(config)


def test_a_backup_of_version_1_restores_whole(config, edgeface):
    done = edgeface("restore", RELEASED / "1.edgeface", "--yes", stdin="correct horse\n")
    assert done.status == 0
    assert_whole(config)


def reasons(door):
    """On a Monday at noon, and that evening."""
    moments = MONDAY_NOON, MONDAY_NOON.replace(hour=20)
    return {p.name: [door.refusal(p.id, now) for now in moments] for p in door.people.all()}


@pytest.fixture
def alone(tmp_path):
    """It was never on a site. Since its backup, Ten was suspended, and a PIN and the password changed."""
    (tmp_path / "porch").mkdir()
    shutil.copyfile(RELEASED / "1-alone.db", tmp_path / "porch" / FILE_NAME)
    return tmp_path / "porch"


ACCESS = {
    "Five": [None, "outside_schedule"],
    "Six": [None, None],
    "Ten": ["suspended", "suspended"],
    "Eleven": [None, None],
}


def test_everyone_keeps_the_door_that_they_had_and_gains_no_other(alone, tmp_path):
    with closing(Door(tmp_path, "porch")) as porch, closing(Door(tmp_path, "vault")) as vault:
        exchange(porch, vault)
        assert reasons(porch) == ACCESS and vault.refusal("Six") == "no_access"
        assert porch.admin.people.add("New").groups == porch.people.get("Six").groups


def test_a_backup_of_version_1_gives_nothing_back_after_the_upgrade(alone, tmp_path):
    with closing(Door(tmp_path, "porch", on_a_site=False)) as door:
        assert len(door.restore(RELEASED / "1-alone.edgeface").restrictions) == 2
        assert reasons(door) == ACCESS and check_secret("2222", door.people.get("Five").pin_hash)
        assert not administrator_with(door.database, "admin", "the old password")
        assert len(Groups(door.database).all()) == 3


@pytest.mark.parametrize("statement", [1, 25, 45, 60])
def test_a_kill_during_the_migration_loses_nothing(alone, tmp_path, statement):
    script = f"""if True:
        import itertools, os, pathlib
        from edgeface.store.database import Database
        query, count = Database.query, itertools.count(-5)
        def dying(self, *arguments):
            if next(count) == {statement}:
                os.kill(os.getpid(), 9)
            return query(self, *arguments)
        Database.query = dying
        Database(pathlib.Path({str(alone)!r}))"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    with closing(sqlite3.connect(alone / FILE_NAME)) as old:
        assert old.execute("PRAGMA user_version").fetchone() == (1,)
    with closing(Door(tmp_path, "porch")) as door:
        assert reasons(door) == ACCESS and {p.samples for p in door.people.all()} == {1}
