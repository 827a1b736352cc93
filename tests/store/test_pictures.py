"""The review list's pictures: opt-in, capped, expiring, erased, and in no backup."""

from datetime import UTC, datetime, timedelta

import pytest

from edgeface.events import timestamp
from edgeface.store import pictures as store
from edgeface.store.pictures import Pictures
from tools.harness.stage import STRANGER, portrait
from tools.harness.waiting import eventually

NOW = datetime.now(UTC)
CONTENT = b"a picture that can be searched for"


def add(database, visit, person=None, days_ago=0):
    Pictures(database).add(
        visit, timestamp(NOW - timedelta(days=days_ago)), "porch", person, CONTENT
    )


def visits(database):
    return [picture.visit for picture in Pictures(database).newest(100, None, unknown_only=False)]


def is_on_disk(config):
    return any(
        CONTENT in path.read_bytes() for path in config.data_dir.rglob("*") if path.is_file()
    )


def test_they_are_capped_and_expire_even_after_a_wrong_clock(database, monkeypatch):
    monkeypatch.setattr(store, "MOST_PICTURES", 4)
    for visit, days_ago in (
        ("capped", 0),
        ("old", 3.1),
        ("future", -400),
        ("recent", 2.9),
        ("new", 0),
    ):
        add(database, visit, days_ago=days_ago)
    assert Pictures(database).expire(NOW, 3) == 2
    assert visits(database) == ["new", "recent"]


@pytest.mark.parametrize("erasure", ["erase", "erase_face"])
def test_they_go_with_their_person(members, admin, config, database, erasure):
    add(database, "before", members["Five"].id)
    assert is_on_disk(config)
    getattr(admin.people, erasure)("Five")
    add(database, "on its way", members["Five"].id)
    assert visits(database) == [] and not is_on_disk(config)


def test_no_backup_holds_one(admin, database, tmp_path):
    add(database, "stranger")
    admin.back_up(tmp_path / "backup")
    assert CONTENT not in (tmp_path / "backup").read_bytes()


def test_by_default_none_is_taken_and_old_ones_are_deleted(config, database, start_daemon):
    add(database, "from when it was on")
    running = start_daemon(config)
    running.stage.show(portrait(STRANGER))
    running.await_event("unknown")
    eventually(lambda: not is_on_disk(config))
    running.stop()
    assert Pictures(database).is_empty()
