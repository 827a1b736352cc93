"""A failing card: the door comes back, says what was lost, and gives nobody their access back."""

import random
import shutil
import threading
from contextlib import closing

import pytest

from edgeface import Edgeface, EdgefaceError
from edgeface.admin.repair import mend, read_notice
from edgeface.config import DoorConfig
from edgeface.demo.scene import photo_path
from edgeface.runtime import daemon, memory_copy, safekeeping
from edgeface.runtime.serve import serve
from edgeface.store import copies
from edgeface.store.database import FILE_NAME, DamagedError, Database
from edgeface.store.doors import Doors
from edgeface.store.ledger import Ledger
from edgeface.store.people import People
from tools.harness.damage import (
    LOG,
    PAGE_BYTES,
    Contents,
    as_after_a_power_cut,
    back_up,
    each_page,
    overwrite,
)
from tools.harness.stage import FIVE, Stage, portrait
from tools.harness.waiting import eventually


@pytest.fixture
def cut(config, tmp_path):
    """The config of a door whose power was cut, and what it held."""
    before = as_after_a_power_cut(config, tmp_path / "cut")
    return config.changed(data_dir=tmp_path / "cut"), before


@pytest.fixture
def serving(monkeypatch):
    """Returns the daemons that have started, and their events."""
    monkeypatch.setattr(safekeeping, "_WATCH_EVERY_S", 0.05)
    monkeypatch.setattr(memory_copy, "_WATCH_EVERY_S", 0.05)
    stop, threads = threading.Event(), []

    def begin(config):
        daemons, events, stage = [], [], Stage()
        stage.show(portrait(FIVE))

        def start(standby):
            daemons.append(daemon.Daemon(config, events.append, stage, standby=standby))
            return daemons[-1]

        threads.append(threading.Thread(target=serve, args=(config, stop, start)))
        threads[-1].start()
        eventually(lambda: daemons)
        return daemons, events

    yield begin
    stop.set()
    for thread in threads:
        thread.join()


def files_holding(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text in path.read_bytes()]


def test_whichever_page_is_damaged_all_rights_stand_and_any_loss_is_told(cut, tmp_path):
    """A seeded share of the pages. `tools.soak --only pages` takes all, through the daemon."""
    (config, before), rng = cut, random.Random(0)
    pages = list(each_page(config.data_dir))
    for number, (name, start) in enumerate([(FILE_NAME, 0), (LOG, 0), *rng.sample(pages, 40)]):
        folder = shutil.copytree(config.data_dir, tmp_path / str(number))
        overwrite(folder / name, start, rng.choice([bytes, rng.randbytes])(PAGE_BYTES))
        notice = mend(config.changed(data_dir=folder), is_alone=True) or ""
        after = Contents.of(folder)
        assert after.rights == before.rights, (name, start)
        assert len(before.photos - after.photos) == ("Photos lost: 1," in notice), (name, start)
        assert after.events == before.events or "may be missing" in notice, (name, start)
        assert len(after.events) >= 100 and not files_holding(folder, b"Erased")
        assert not mend(config.changed(data_dir=folder), is_alone=True)


def test_a_sound_log_is_not_taken_for_a_damaged_one(cut):
    config, before = cut
    assert not mend(config, is_alone=True) and Contents.of(config.data_dir) == before


def test_a_cut_that_loses_only_events_is_told_and_needs_no_rebuilding(cut):
    config, before = cut
    overwrite(config.data_dir / LOG, (config.data_dir / LOG).stat().st_size - 100, b"?" * 100)
    inode = (config.data_dir / FILE_NAME).stat().st_ino
    assert "log may be missing" in mend(config, is_alone=True)
    assert len(before.events - Contents.of(config.data_dir).events) == 3
    assert (config.data_dir / FILE_NAME).stat().st_ino == inode


def test_a_database_that_lost_its_tail_takes_no_change_until_it_is_repaired(cut):
    config, before = cut
    (config.data_dir / LOG).unlink()
    with closing(Database(config.data_dir)) as database, pytest.raises(DamagedError):
        People(database).save(People(database).get("Suspended").changed(name="Renamed"))
    with Edgeface(config) as app:
        assert app.person("Suspended").suspended
    assert Contents.of(config.data_dir).rights == before.rights


@pytest.mark.parametrize("harm", [lambda path: overwrite(path, 0), lambda path: path.unlink()])
def test_a_restore_over_a_lost_database_brings_back_nobody(
    harm, config, members, app, edgeface, tmp_path
):
    app.admin.back_up(tmp_path / "old")
    app.remove("Five")
    app.update("Six", suspended=True)
    app.close()
    harm(config.data_dir / FILE_NAME)
    assert edgeface("restore", tmp_path / "old", "--yes").status == 0
    with Edgeface(config) as again:
        assert [(p.name, p.suspended, p.samples) for p in again.people()] == [("Six", True, 5)]


def test_a_damaged_ledger_alone_is_written_again(cut):
    config, before = cut
    ledger = Ledger(config.data_dir)
    overwrite(ledger.path, ledger.path.stat().st_size - PAGE_BYTES)
    assert not mend(config, is_alone=True) and Contents.of(config.data_dir) == before
    with Edgeface(config) as app:
        app.add("Another")
        assert app.admin.database.is_recorded() and len(list(ledger.entries())) > 10


def test_without_its_ledger_a_repaired_door_is_locked_down(config, members, app):
    back_up(app.admin.database)
    app.update("Six", suspended=True)
    app.close()
    for name in (FILE_NAME, "ledger.db"):
        overwrite(config.data_dir / name, 0)
    assert "lockdown" in mend(config)
    with closing(Database(config.data_dir)) as database:
        assert [door.locked_down for door in Doors(database).all()] == [True]
        assert People(database).count() == 2


def test_a_file_with_nothing_to_repair_it_from_is_left_alone(config):
    config.data_dir.mkdir()
    (config.data_dir / FILE_NAME).write_bytes(content := b"something else" * 1000)
    with pytest.raises(EdgefaceError, match="nothing to repair it from"):
        mend(config)
    assert (config.data_dir / FILE_NAME).read_bytes() == content


@pytest.mark.parametrize("whole_person", [True, False])
def test_erasure_reaches_every_copy(whole_person, config, members, app):
    folder, picture = config.data_dir, app.admin.database.query("SELECT jpeg FROM samples")[0][0]
    for days_ago in (0, 1):
        back_up(app.admin.database, days_ago)
    [(root,)] = app.admin.database.query("SELECT rootpage FROM sqlite_master WHERE name = 'events'")
    app.close()
    overwrite(folder / FILE_NAME, (root - 1) * PAGE_BYTES)
    assert mend(config)
    for model, name in (("dkpca", "Five"), ("som", "Six")):
        (folder / "models" / model).mkdir(parents=True)
        copies.note_fitted_on(folder / "models" / model, [members[name]])
    assert len(files_holding(folder, picture[700:732])) == 4
    with Edgeface(config) as again:
        again.remove("Five") if whole_person else again.admin.people.erase_face("Five")
        assert not files_holding(folder, picture[700:732])
        assert bool(files_holding(folder, b"Five")) != whole_person
    assert [path.name for path in (folder / "models").iterdir()] == ["som"]
    assert len(copies.existing_backups(folder)) == 2


def test_a_running_door_backs_up_and_repairs_itself(config, members, app, serving):
    app.close()
    before, (daemons, events) = Contents.of(config.data_dir), serving(config)
    eventually(lambda: copies.existing_backups(config.data_dir))
    [backup] = copies.existing_backups(config.data_dir)

    def is_saved():
        with closing(Database(backup, is_copy=True)) as copy:
            return People(copy).count() == 2

    eventually(is_saved)
    eventually(lambda: events)
    daemons[0].shared.database.scrub()
    overwrite(config.data_dir / FILE_NAME, 0, bytes(20 * PAGE_BYTES))
    with pytest.raises(DamagedError):
        Database(config.data_dir)
    eventually(lambda: daemons[1:] and [e.name for e in events if e.type == "identified"][1:])
    assert "has been repaired" in daemons[1].main.faults.active["storage"]
    assert Contents.of(config.data_dir) == before


def test_the_fault_of_a_repair_can_be_dismissed(cut, edgeface, monkeypatch):
    config, _ = cut
    monkeypatch.setenv("EDGEFACE_DATA_DIR", str(config.data_dir))
    (config.data_dir / LOG).unlink()
    assert "Photos lost: 1" in edgeface("repair").out and read_notice(config.data_dir)
    assert "sound" in edgeface("repair", "--dismiss").out and not read_notice(config.data_dir)


def test_on_a_full_disk_a_door_starts_refuses_changes_and_keeps_its_events(
    config, members, app, serving, monkeypatch
):
    with monkeypatch.context() as full:
        for module in (daemon, memory_copy):
            full.setattr(module, "why_unwritable", lambda _: "No space left on device")
        daemons, events = serving(config)
        named = eventually(lambda: [event for event in events if event.name == "Five"])[0]
        assert "No space left" in daemons[0].main.faults.active["storage"]
        with Edgeface(daemons[0].config) as page, pytest.raises(EdgefaceError, match="No space"):
            page.enroll("Ten", photo_path(10, 1))
    eventually(lambda: daemons[1:])
    assert named in app.events() and "storage" not in daemons[1].main.faults.active


def test_a_door_goes_on_without_a_damaged_model_and_a_broker_it_cannot_use(
    config, members, start_daemon, tmp_path
):
    (config.data_dir / "models" / "sface").mkdir(parents=True)
    mqtt = config.mqtt.changed(
        url="mqtt://127.0.0.1:1", username="u", password_file=tmp_path / "no"
    )
    running = start_daemon(config.changed(door=DoorConfig(), mqtt=mqtt))
    running.stage.show(portrait(FIVE))
    assert running.await_event("denied").name == "Five"
    assert running.daemon.main.faults.active.keys() >= {"model", "broker"}
