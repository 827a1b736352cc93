import csv
import io
import shutil
from datetime import UTC, date, datetime, time, timedelta

import pytest
import time_machine

from edgeface.admin.timesheets import present
from edgeface.cli import main
from edgeface.config import DoorConfig
from edgeface.config.checkin import CheckinConfig
from edgeface.errors import EdgefaceError
from edgeface.store.clock import Clock
from edgeface.store.database import StorageError
from edgeface.store.history import History
from tools.harness.crowd import Walker
from tools.harness.hall import Hall
from tools.harness.stage import FIVE, SIX, STRANGER
from tools.harness.waiting import eventually


@pytest.fixture
def start(monkeypatch):
    started = []
    monkeypatch.setattr(Clock, "_ntp_agrees", lambda _: True)
    monkeypatch.setattr(Clock, "_rtc_agrees", lambda _: False)
    monkeypatch.setattr("tools.harness.members.REACTION_SPREAD", 0.1)
    yield lambda config: started.append(Hall(config)) or started[-1]
    for hall in started:
        hall.stop()


@pytest.fixture
def at():
    """Stops the clock at a time in the site's zone."""
    with time_machine.travel("2027-03-01T00:00Z", tick=False) as traveller:
        yield lambda text: traveller.move_to(datetime.fromisoformat(f"2027-{text}-08:00"))


def choose(hall, choice, token=None, after_s=0.7):
    token = token or hall.station.state.receipt.token
    hall.wait(after_s).station.send(lambda now_s: hall.station.checkin.choose(token, choice, now_s))
    return hall.wait()


def settled(hall):
    """The listener hears of an event once the journal has it."""
    eventually(lambda: hall.emitted[-1] in hall.running.events)


@pytest.mark.parametrize(
    ("zone", "monday", "night_h"),
    [
        ("America/Los_Angeles", date(2027, 3, 8), 7),
        ("Europe/Oslo", date(2027, 10, 25), 9),
        ("Australia/Lord_Howe", date(2027, 3, 29), 8.5),
    ],
)
def test_a_fortnight(
    sface, members, admin, config, start, monkeypatch, tmp_path, capfd, zone, monday, night_h
):
    config = config.changed(timezone=zone, checkin=CheckinConfig())
    (tmp_path / "default.toml").write_text(f'device = "porch"\ntimezone = "{zone}"\n[checkin]')
    admin.people.change("Five", cards=["5"])
    admin.people.add("Nurse", cards=["7"])
    admin.people.change("Six", suspended=True)

    def on(day, clock):
        return datetime.combine(monday + timedelta(day), time.fromisoformat(clock), config.zone)

    def run(*arguments):
        assert main(["timesheet", *arguments]) == 0
        return capfd.readouterr().out.removeprefix("\ufeff")

    with time_machine.travel(on(0, "08:00").timestamp(), tick=False) as clock:
        hall = start(config)

        def come(day, time_of_day, who):
            hall.camera.skip((on(day, time_of_day) - datetime.now(UTC)).total_seconds())
            clock.move_to(on(day, time_of_day).timestamp())
            if isinstance(who, str):
                return hall.card(who)
            return hall.see(who).until_decided().see().wait(2)

        come(0, "09:00", Walker(FIVE, "Five"))
        come(0, "09:00:40", "5")  # Walking past twice.
        come(0, "09:05", Walker(SIX, "Six"))
        come(0, "17:30", "5")
        come(1, "03:00", Walker(FIVE))  # A photo.
        come(1, "09:00", "5")  # And forgets to check out, twice.
        come(2, "14:00", "5")
        choose(come(3, "05:45", "5"), "in")  # Taken for leaving.
        come(3, "13:15", "5")
        for day in (2, 5):  # The clocks change in the second night.
            come(day, "22:05", "7")
            come(day + 1, "06:05", "7")
        come(7, "09:00", "5")

        # The power fails: all that survives is what the card holds now. No network sets the clock.
        settled(hall)
        shutil.copytree(config.data_dir, card := tmp_path / "card", symlinks=True)
        refusals = [line for line in hall.log if "denied" in line]
        hall.stop()
        monkeypatch.setenv("EDGEFACE_DATA_DIR", str(card))
        monkeypatch.setattr(Clock, "_ntp_agrees", lambda _: False)
        hall = start(config.changed(data_dir=card))
        come(7, "16:00", "5")
        monkeypatch.setattr(Clock, "_ntp_agrees", lambda _: True)
        come(13, "18:00", "5")
        come(13, "23:45", "5")
        settled(hall)
        run("add", "Five", "out", f"{on(1, '17:00'):%F %R}", "--note", "forgot")
        sheet = run("--csv", "--since", str(monday), "--until", str(monday + timedelta(13)))

    assert refusals == ["Six denied suspended", "Five denied not_live"]
    assert [
        (name, (date.fromisoformat(day) - monday).days, came[:5], left[:5], float(hours), notes)
        for day, name, _, came, left, _, hours, notes, _ in list(csv.reader(io.StringIO(sheet)))[1:]
    ] == [
        ("Five", 0, "09:00", "17:30", 8.5, ""),
        ("Five", 1, "09:00", "17:00", 8, "corrected"),
        ("Five", 2, "14:00", "", 0, "missing_check_out"),
        ("Five", 3, "05:45", "13:15", 7.5, ""),
        ("Five", 7, "09:00", "16:00", 7, "clock_untrusted"),
        ("Five", 13, "18:00", "23:45", 5.75, ""),
        ("Nurse", 2, "22:05", "06:05", 8, "overnight"),
        ("Nurse", 5, "22:05", "06:05", night_h, "overnight"),
    ]


def test_only_the_person_just_checked_in_can_correct_it(sface, members, config, start):
    hall = start(config.changed(checkin=CheckinConfig(liveness=False)))
    five = hall.see(Walker(FIVE)).until_decided().wait(7).station.state.receipt
    assert five.choices == ("out", "undo")
    choose(hall.see().wait(0.5).see(Walker(STRANGER)).wait(0.5), "out", five.token)
    hall.see().wait(2).see(Walker(SIX)).until_decided()
    choose(hall, "out", five.token)
    six = hall.station.state.receipt
    choose(hall.see().wait(2), "undo", six.token)
    assert hall.log == ["Five checked_in face", "Six checked_in face"]

    assert hall.see(Walker(FIVE)).until_decided().station.state.receipt.is_repeat
    choose(choose(hall, "undo"), "out", after_s=0.2)  # A double tap.
    hall.see().wait(2).see(Walker(FIVE)).until_decided()
    assert hall.log[2:] == ["Five checked_out undone"]
    assert hall.station.state.receipt.choices == ("in", "out")


def test_leaving_after_hours_is_allowed_and_arriving_is_not(admin, config, start, at):
    admin.groups.add("Days", "mon-fri 08:00-17:00")
    admin.people.add("Ada", cards=["1"], groups=["Days"])
    hall = start(config.changed(checkin=CheckinConfig()))
    for time_of_day in ("09:00", "18:00", "19:00"):
        at(f"03-01 {time_of_day}")
        if hall.card("1").station.state.receipt:
            receipt = hall.station.state.receipt
    assert hall.log == [
        "Ada checked_in card",
        "Ada checked_out card",
        "Ada denied outside_schedule",
    ]
    assert (receipt.worked_s, receipt.choices) == (9 * 3600, ("undo",))
    with pytest.raises(EdgefaceError, match=r"no \[door]"):
        hall.station.unlock(admin.actor)


def test_entries_alternate_while_the_disk_is_full(admin, config, start, at, hours, monkeypatch):
    def fail(*_, **__):
        raise StorageError("The disk is full.")

    admin.people.add("Ada", cards=["1"])
    hall = start(config.changed(checkin=CheckinConfig()))
    with monkeypatch.context() as patch:
        patch.setattr(History, "append", fail)
        for time_of_day in ("09:00", "12:00", "13:00", "17:00"):
            at(f"03-01 {time_of_day}")
            hall.card("1")
    assert hall.station.state.receipt.worked_s == 7 * 3600
    hall.stop()
    assert hours() == [("Ada", "03-01", "09:00:00", "17:00:00", 7, "")]


def test_an_entrance_and_an_exit_add_up(admin, config, database, start, at, hours):
    entrance = start(config.changed(door=DoorConfig(counts_as="entrance")))
    way_out = start(config.changed(device="back", door=DoorConfig(counts_as="exit")))
    admin.groups.add("All", "always", ["all"])
    admin.people.add("Ada", cards=["1"], groups=["All"])
    at("03-01 09:00")
    settled(entrance.card("1").card("1"))
    assert entrance.log == ["Ada granted card", "Ada checked_in card", "Ada granted card"]
    assert [each.name for each in present(config, database)] == ["Ada"]
    at("03-01 17:00")
    settled(way_out.card("1"))
    assert (hours()[0][2:], present(config, database)) == (("09:00:00", "17:00:00", 8, ""), [])
