"""Three real daemons on one broker, set up by the manual's own commands."""

import random
import re
import shutil
import threading
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from edgeface.access.cues import LIGHT_PLANS
from edgeface.access.policy import Mode, owned_by
from edgeface.access.prompt import Step
from edgeface.access.rules import Rules
from edgeface.admin.service import Admin
from edgeface.capture.frame import EndOfVideo, Frame
from edgeface.config import CameraConfig, DoorConfig, StationConfig, load_config
from edgeface.demo.scene import photo_path
from edgeface.runtime.daemon import Daemon
from edgeface.runtime.view import LiveView
from edgeface.store.database import Database
from edgeface.store.own_doors import OwnDoors
from edgeface.store.people import People
from edgeface.sync.replica import Replica
from tests.support.commands import run
from tools.harness.members import Follower
from tools.harness.stage import FIVE, TEN, turning
from tools.harness.waiting import eventually, free_port

MANUAL = Path("docs/site.md").read_text()
DOORS = ("front", "studio", "office")
DAYS = (
    "Mon",
    "Tue",
    "Wed",
    "Thu",
    "Fri",
    "Sat",
    "Sun",
)  # From 1 March 2027. Friday is the holiday.
WEEK = """
    Member 5     Mon 05:59  outside_schedule  outside_schedule  no_access
    Member 5     Mon 06:00  face              face              no_access
    Member 5     Tue 21:59  face              face              no_access
    Member 5     Tue 22:00  outside_schedule  outside_schedule  no_access
    Member 5     Thu 12:00  face              face              no_access
    Member 5     Fri 12:00  holiday           holiday           no_access
    Member 5     Fri 23:00  outside_schedule  outside_schedule  no_access
    Member 5     Sat 07:00  outside_schedule  outside_schedule  no_access
    Member 5     Sun 17:59  face              face              no_access
    Member 6     Mon 12:00  number_and_pin    number_and_pin    no_access
    Member 6     Fri 12:00  holiday           holiday           no_access
    Member 6     Sat 08:00  number_and_pin    number_and_pin    no_access
    Member 6     Sun 18:00  outside_schedule  outside_schedule  no_access
    Manager      Mon 03:00  card              card              face_and_card
    Manager      Fri 12:00  card              card              face_and_card
    Manager      Sun 23:59  card              card              face_and_card
    Cleaner      Mon 21:30  outside_schedule  outside_schedule  outside_schedule
    Cleaner      Tue 00:30  outside_schedule  outside_schedule  outside_schedule
    Cleaner      Tue 21:00  card              card              card_and_pin
    Cleaner      Wed 00:59  card              card              card_and_pin
    Cleaner      Wed 01:00  outside_schedule  outside_schedule  outside_schedule
    Cleaner      Wed 21:30  outside_schedule  outside_schedule  outside_schedule
    Electrician  Tue 14:00  not_yet_valid     no_access         not_yet_valid
    Electrician  Wed 12:59  not_yet_valid     no_access         not_yet_valid
    Electrician  Wed 13:00  card              no_access         card_and_pin
    Electrician  Wed 16:59  card              no_access         card_and_pin
    Electrician  Wed 17:00  expired           no_access         expired
    Electrician  Thu 14:00  expired           no_access         expired
"""


@pytest.fixture
def site(broker, start_daemon, tmp_path, monkeypatch):
    """The running doors by name. Commands act at the front."""
    (tmp_path / "key").write_text("the key that this site shares")
    monkeypatch.delenv("EDGEFACE_DATA_DIR")
    monkeypatch.setenv("EDGEFACE_CONFIG", str(tmp_path / "front.toml"))
    for name in DOORS:
        (tmp_path / f"{name}.toml").write_text(
            f'device = "{name}"\ndata_dir = "{name}"\n[door]\n'
            f'[mqtt]\nurl = "{broker.settings().url}"\nsite_key_file = "key"\n'
        )
    doors = {name: start_daemon(load_config(tmp_path / f"{name}.toml")) for name in DOORS}
    eventually(lambda: len(run("doors list --json").records) == 3)
    return doors


def opened(door):
    return closing(Database(door.daemon.config.data_dir))


def agree(site):
    def fingerprints(door):
        with opened(door) as database:
            return Replica(database).fingerprints()

    eventually(lambda: all(fingerprints(d) == fingerprints(site["front"]) for d in site.values()))


def verdict(door, name, when):
    """On all that the person has to show."""
    with opened(door) as database:
        rules = Rules(database, lambda: OwnDoors(database).main_id, lambda: when)
        person = People(database).get(name)
        return rules.decide(person.id, owned_by(person)).reason


def test_a_week_at_the_manuals_gym(site, tmp_path, monkeypatch):
    shutil.copy(photo_path(FIVE, 1), tmp_path / "member-5.jpg")
    shutil.copy(photo_path(TEN, 1), tmp_path / "manager.jpg")
    monkeypatch.chdir(tmp_path)
    script = "".join(re.findall("```sh\n(.*?)```", MANUAL, re.DOTALL)).replace("\\\n", "")
    for line in filter(None, script.splitlines()):
        run(line.removeprefix("edgeface "), stdin="2580135790\n")
    agree(site)

    expected, found = [], []
    for line in WEEK.strip().splitlines():
        name, when, *reasons = re.split(" {2,}", line.strip())
        moment = datetime.fromisoformat(f"2027-03-0{DAYS.index(when[:3]) + 1} {when[4:]}")
        expected.append((name, when, reasons))
        found.append((name, when, [verdict(site[door], name, moment) for door in DOORS]))
    assert found == expected

    Path("feed.csv").write_text(re.search("```csv\n(.*?)```", MANUAL, re.DOTALL)[1])
    run("people import feed.csv")
    run('people erase-face "Member 5" --yes --config studio.toml')
    agree(site)
    [member] = run('people show "Member 5" --json --config office.toml').records
    assert (member["samples"], member["external_id"]) == (0, "M-105")
    assert verdict(site["studio"], "Member 5", datetime(2027, 3, 1, 12)) == "card"
    assert [key["name"] for key in run("keys list --json --config office.toml").records] == [
        "Billing"
    ]


def test_a_lockdown_reaches_every_door_and_holds_through_an_outage_and_a_restart(
    site, broker, start_daemon
):
    def present(name, count):
        site[name].daemon.main.door.present_card("7")
        return eventually(lambda: site[name].of("granted", "denied")[count - 1 :])[0].reason

    run("groups set Staff always --doors all")
    run("people add Manager --groups Staff --card 7")
    run("door lockdown --site")
    for door in site.values():
        assert door.await_event("mode_changed").reason == "lockdown"
    agree(site)

    broker.stop()
    site["office"].stop()
    site["office"] = start_daemon(site["office"].daemon.config)
    assert [present(name, 1) for name in DOORS] == ["lockdown"] * 3
    broker.start()
    run("people set Manager --number 1")
    agree(site)
    assert [door["mode"] for door in run("doors list --json").records] == ["lockdown"] * 3
    assert not site["office"].of("mode_changed")

    run("door normal --site")
    assert site["office"].await_event("mode_changed").reason == "normal"
    assert present("office", 2) == "card"


@pytest.mark.parametrize(("reach", "mode"), [("--site", "lockdown"), ("", "normal")])
def test_a_door_that_joins_a_locked_down_site_is_locked_down(
    site, start_daemon, tmp_path, reach, mode
):
    run(f"door lockdown {reach}")
    agree(site)
    text = (tmp_path / "front.toml").read_text().replace("front", "shed")
    (tmp_path / "shed.toml").write_text(text)
    site["shed"] = start_daemon(load_config(tmp_path / "shed.toml"))
    agree(site)
    with opened(site["shed"]) as database:
        eventually(lambda: database.setting("has_joined_site"))
    agree(site)
    assert {d["name"]: d["mode"] for d in run("doors list --json").records}["shed"] == mode


def test_a_station_added_during_a_lockdown_is_locked_down_until_told(admin, config, database):
    config = config.changed(door=DoorConfig())
    Admin(config, database, admin.actor).doors.set_mode(Mode.LOCKDOWN, None)
    yard = StationConfig(CameraConfig("/dev/video1"), DoorConfig())
    doors = Admin(config.changed(stations={"yard": yard}), database, admin.actor).doors
    assert doors.register()["yard"].locked_down
    doors.set_mode(Mode.NORMAL, "yard")
    assert not doors.register()["yard"].locked_down


def test_a_lockdown_does_not_wait_for_doors_to_catch_up(site, monkeypatch):
    monkeypatch.setattr("edgeface.mqtt.sync.Sync._send_some", lambda _: None)
    run("people add Latecomer")
    run("door lockdown --site")
    assert site["office"].await_event("mode_changed").reason == "lockdown"
    with opened(site["office"]) as database:
        assert People(database).count() == 0


class Doorstep:
    """Ten seconds of someone who does as the door asks."""

    is_live = False

    def __init__(self):
        self.station, self._time_s, self._member = None, 0, Follower(random.Random(0))

    def now_s(self):
        return self._time_s

    def read(self, not_before_s):
        self._time_s += 1 / 15
        if self._time_s > 10 or self.station.state.prompt.step == Step.GRANTED:
            raise EndOfVideo
        degrees = self._member.follow(self.station.state.prompt, self._time_s)
        return Frame.of(turning(FIVE, 3 * round(degrees / 3)), self._time_s)

    def close(self):
        pass


@pytest.mark.parametrize(
    ("section", "outcome"), [("[door]", "granted"), ("[checkin]", "checked_in")]
)
def test_the_short_ways_to_start(sface, tmp_path, monkeypatch, section, outcome):
    monkeypatch.setattr("edgeface.access.terminal.draw_plan", lambda _: LIGHT_PLANS[0])
    monkeypatch.setattr(LiveView, "has_kiosk", lambda _: section == "[checkin]")
    blocks = re.findall(r"```toml\n(.*?)```", Path("docs/start.md").read_text(), re.DOTALL)
    installed = Path("systemd/config.toml").read_text().replace("8080", str(free_port()))
    added = next(block for block in blocks if block.startswith(section))
    (tmp_path / "default.toml").write_text(installed + added)
    run(f"enroll Resident {photo_path(FIVE, 1)}")
    assert "Can enter now" in run("people show Resident").out
    events, doorstep = [], Doorstep()
    with Daemon(load_config(), events.append, doorstep) as daemon:
        doorstep.station = daemon.main
        daemon.run(threading.Event())
    assert [event.type for event in events] == ["identified", outcome, "left"]
