"""Files that a release wrote, holding three of the demo's faces. They are never made again."""

import shutil
from contextlib import closing
from datetime import date
from pathlib import Path

from edgeface import Edgeface
from edgeface.admin.accounts import administrator_with
from edgeface.demo.scene import photo_path
from edgeface.passwords import check_secret
from edgeface.store.database import FILE_NAME, Database
from edgeface.store.groups import Groups
from edgeface.store.people import People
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
