"""What the installer asks before it switches. `tools.boot` runs the installer itself."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from edgeface import EdgefaceError
from edgeface.config import DoorConfig
from edgeface.doctor.upgrade import try_upgrade
from edgeface.store.database import FILE_NAME
from tools.harness.damage import PAGE_BYTES, overwrite


@pytest.fixture
def released(config, sface):
    """0.2.0's data, in which Five has no PIN and the other is suspended."""
    path = shutil.copyfile(Path("tests/store/released/1.db"), config.data_dir / FILE_NAME)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE people SET pin_hash = NULL")
    return path


@pytest.mark.parametrize(
    ("door", "has_screen", "losing"),
    [
        (DoorConfig(), False, [["Five"]]),
        (DoorConfig(), True, []),
        (DoorConfig(led_pin=22), False, []),
        (DoorConfig(liveness=False), False, []),
        (None, False, []),
    ],
)
def test_it_names_who_would_lose_access_and_changes_nothing(
    door, has_screen, losing, config, released
):
    before = released.read_bytes()
    assert [loss.names for loss in try_upgrade(config.changed(door=door), has_screen)] == losing
    assert released.read_bytes() == before
    assert {path.name for path in config.data_dir.iterdir()} == {FILE_NAME, "models"}


def test_damaged_data_stops_it(config, released):
    overwrite(released, 3 * PAGE_BYTES, bytes(8 * PAGE_BYTES))
    before = released.read_bytes()
    with pytest.raises(EdgefaceError):
        try_upgrade(config, False)
    assert released.read_bytes() == before
