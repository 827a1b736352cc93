import threading
from contextlib import closing, contextmanager

import pytest

from edgeface import EdgefaceError
from edgeface.access.policy import Mode
from edgeface.admin.actor import Actor
from edgeface.admin.service import Admin
from edgeface.config import CameraConfig, DoorConfig, MqttConfig, StationConfig
from edgeface.hardware.lock import Lock
from edgeface.runtime.daemon import Daemon
from edgeface.store import own_doors
from edgeface.system.instance import Instance
from tools.harness.stage import FIVE, SIX, Stage, portrait
from tools.harness.waiting import eventually

OWNER = Actor("owner", "python")


def station(source="/dev/video-that-is-missing", door=None):
    return StationConfig(CameraConfig(source=source), door)


@contextmanager
def running(config, sources):
    events, stop = [], threading.Event()
    with Daemon(config, events.append, sources) as daemon:
        thread = threading.Thread(target=daemon.run, args=[stop])
        thread.start()
        try:
            yield (
                daemon,
                lambda *types: {(e.device, e.name or e.reason) for e in events if e.type in types},
            )
        finally:
            stop.set()
            for source in sources.values():
                source.is_hung = False
            thread.join()


def test_live_cameras_share_a_daemon_and_a_dead_one_holds_up_no_other(
    config, members, broker, subscribe
):
    watcher, stages = subscribe(broker), {name: Stage() for name in ("porch", "yard", "hung")}
    further = {name: station() for name in ("yard", "hung", "dead")}
    stages["hung"].is_hung = True
    with running(config.changed(stations=further, mqtt=broker.settings()), stages) as (
        daemon,
        seen,
    ):
        stages["porch"].show(portrait(FIVE))
        stages["yard"].show(portrait(SIX))
        eventually(lambda: seen("identified") == {("porch", "Five"), ("yard", "Six")})
        eventually(lambda: seen("fault") == {("dead", "camera")})
        assert [name for name, each in daemon.stations.items() if each.faults.active] == ["dead"]
        assert daemon.stations["yard"].state.nearest.person == members["Six"].id
        [heard] = eventually(
            lambda: watcher.records("yard/event") + watcher.records("yard/backlog")
        )
        assert (heard["device"], heard["name"]) == ("yard", "Six")
        eventually(lambda: len({m.topic for m in watcher.on("/config")}) == 4)
    assert watcher.settle().payloads("yard/status") == [b"online", b"offline"]


def test_a_remote_unlock_passes_through_the_decision_of_its_own_door(config, admin):
    config = config.changed(door=DoorConfig(), stations={"back": station(door=DoorConfig())})
    with running(config, {"porch": Stage(), "back": Stage()}) as (daemon, seen):
        admin.doors.set_mode(Mode.LOCKDOWN, "back")
        daemon.main.unlock(OWNER)
        with pytest.raises(EdgefaceError, match="lockdown"):
            daemon.stations["back"].unlock(OWNER)
        expected = {("porch", "administrator"), ("back", "lockdown")}
        eventually(lambda: seen("granted", "denied") == expected)


def test_a_failed_read_of_a_pin_is_a_fault_that_clears(config, monkeypatch):
    with running(config.changed(door=DoorConfig()), {"porch": Stage()}) as (daemon, _):
        with monkeypatch.context() as broken:
            broken.setattr(Lock, "step", lambda *_: 1 / 0)
            eventually(lambda: "pins failed" in daemon.main.faults.active.get("door", ""))
        eventually(lambda: "pins failed" not in daemon.main.faults.active.get("door", ""))


@pytest.fixture
def ids(config, database):
    """Of the doors, as a daemon that starts with these settings would find them."""

    def ids(**settings):
        doors = Admin(config.changed(**settings), database, OWNER).doors.register()
        return [door.id for door in doors.values()]

    return ids


def test_a_renamed_station_is_the_same_door_but_one_with_another_camera_is_not(ids, admin):
    before = ids(stations={"back": station("rtsp://one")})
    admin.people.add("A")
    assert ids(device="lobby", stations={"yard": station("rtsp://one")}) == before
    assert admin.people.change("A").groups == ("All hours at lobby",)
    assert ids(device="lobby", stations={"vault": station("rtsp://two")})[1] not in before


def test_a_second_daemon_on_one_data_folder_is_another_door(ids, config):
    first = ids()
    with closing(Instance(config)):
        second = ids(device="vault", camera=CameraConfig(source="rtsp://two"))
    assert first != second and (ids(device="vault"), ids()) == (second, first)


def test_a_card_copied_for_another_door_of_the_site_is_another_door(ids, monkeypatch, tmp_path):
    on_a_site = {"mqtt": MqttConfig(site_key_file=tmp_path / "key")}
    monkeypatch.setattr(own_doors, "_machine", lambda: "one board")
    first = ids(**on_a_site)
    monkeypatch.setattr(own_doors, "_machine", lambda: "a board that replaces it")
    assert ids(**on_a_site) == first
    monkeypatch.setattr(own_doors, "_machine", lambda: "another board")
    assert ids(device="vault", **on_a_site) != first
