"""Modes on the real daemon and the relay's real process, with mock pins."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from gpiozero import Device

from edgeface.access.policy import Mode, mode_of
from edgeface.access.unlock_schedule import opening_from
from edgeface.config import DoorConfig
from edgeface.store.clock import Clock
from edgeface.store.doors import Doors
from tests.support.doors import Door, exchange
from tools.harness.waiting import eventually

LOCKDOWN, RELEASE, CONTACT = 12, 13, 22
WIRED = DoorConfig(
    relay_pin=17, relay_active="high", unlock_s=0.1, lockdown_pin=LOCKDOWN, release_pin=RELEASE
)


def switch(pin, is_on):
    wire = Device.pin_factory.pin(pin)
    wire.drive_low() if is_on else wire.drive_high()


def modes(running):
    return [event.reason for event in running.of("mode_changed")]


def await_modes(running, *expected):
    eventually(lambda: len(modes(running)) >= len(expected))
    assert modes(running) == list(expected)


def verdict(running):
    count = len(running.of("granted", "denied"))
    running.daemon.main.door.present_card("7")
    return eventually(lambda: running.of("granted", "denied")[count:])[0].reason


def test_a_release_holds_the_relay_through_a_restart_and_raises_no_alarm(
    history, config, app, start_daemon
):
    config = config.changed(door=WIRED.changed(contact_pin=CONTACT))
    app.set_mode("release")
    running = start_daemon(config)
    await_modes(running, "release")
    switch(CONTACT, True)
    running.await_event("door_closed")
    switch(CONTACT, False)
    running.await_event("door_opened")
    running.stop()
    assert history()[-2:] == [1, 0] and not running.of("door_forced")

    running = start_daemon(config)
    eventually(lambda: history()[-1] == 1)
    app.set_mode("normal")
    eventually(lambda: history()[-1] == 0)
    await_modes(running, "normal")


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
def test_a_held_relay_drops_when_the_daemon_dies_or_freezes(history, app, tmp_path, ending):
    app.set_mode("release")
    file = tmp_path / "door.toml"
    file.write_text('device = "porch"\n[door]\nrelay_pin = 17\nrelay_active = "high"')
    line = [sys.executable, "-m", "tests.support.emitter", file, "0", "0"]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as daemon:
        try:
            eventually(lambda: history()[-1:] == [1], 90)
            os.kill(daemon.pid, ending)
            eventually(lambda: history()[-1] == 0)
        finally:
            daemon.kill()


def test_inputs_latch_a_lockdown_and_release_only_while_on(history, config, app, start_daemon):
    app.add("A", cards=["7"])
    running = start_daemon(config.changed(door=WIRED.changed(unlock_s=60)))
    assert verdict(running) == "card" and history() == [0, 1]
    switch(LOCKDOWN, True)
    await_modes(running, "lockdown")
    eventually(lambda: history() == [0, 1, 0] and app.admin.doors.here().locked_down)

    app.set_mode("normal")  # The switch is still on.
    assert verdict(running) == "lockdown"
    eventually(lambda: app.admin.doors.here().locked_down)
    switch(LOCKDOWN, False)
    switch(RELEASE, True)
    eventually(lambda: history()[-1] == 1 and app.admin.doors.here().released_by)
    switch(RELEASE, False)
    await_modes(running, "lockdown", "release", "lockdown")
    eventually(lambda: history()[-1] == 0)
    app.set_mode("normal")
    await_modes(running, "lockdown", "release", "lockdown", "normal")


def test_inputs_act_while_the_database_is_busy(history, config, app, start_daemon):
    app.add("A", cards=["7"])
    running = start_daemon(config.changed(door=WIRED))
    rules = running.daemon.main.door.rules
    with closing(sqlite3.connect(config.data_dir / "edgeface.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        switch(LOCKDOWN, True)
        eventually(lambda: mode_of(rules.door()) == Mode.LOCKDOWN)
        switch(LOCKDOWN, False)
        switch(RELEASE, True)
        eventually(lambda: history() == [0, 1])
        switch(RELEASE, False)
        eventually(lambda: history()[-1] == 0)
        assert mode_of(rules.door()) == Mode.LOCKDOWN
    eventually(lambda: app.admin.doors.here().locked_down)


def test_an_input_that_goes_off_ends_only_its_own_release(tmp_path):
    a, b, c = site = [Door(tmp_path, name) for name in "abc"]

    def after(door, lockdown=False, release=False):
        door.admin.doors.follow_inputs(door.admin.doors.own_id(), lockdown, release, is_site=True)
        exchange(*site)
        return [mode_of(each) for each in Doors(c.database).all()]

    exchange(*site)
    c.admin.doors.set_mode(Mode.RELEASE, "c")
    c.admin.doors.set_mode(Mode.LOCKDOWN, "b")
    assert after(a, release=True) == after(b, release=True) == after(a) == ["release"] * 3
    assert after(b) == ["normal", "lockdown", "release"]
    assert after(a, lockdown=True) == after(a) == ["lockdown", "lockdown", "release"]
    after(a, release=True)
    c.admin.doors.remove("a")  # It died with its input on.
    assert after(c) == ["lockdown", "release"]
    for door in site:
        door.close()


def test_a_door_that_is_removed_while_it_runs_enters_itself_again(config, admin, start_daemon):
    start_daemon(config.changed(door=DoorConfig()))
    doors = Doors(admin.database)
    admin.save(doors, admin.doors.here().changed(removed=True))
    assert eventually(doors.all)[0].name == "porch"


def test_unlocked_hours_wait_for_a_member_and_rest_on_holidays(
    history, config, app, start_daemon, monkeypatch
):
    now = datetime.now(UTC)
    monkeypatch.setattr(Clock, "local_time", lambda _: now)
    app.add("A", cards=["7"])
    app.admin.doors.change("porch", unlock_schedule="always")
    config = config.changed(door=WIRED)
    running = start_daemon(config)
    running.daemon.main.unlock(app.admin.actor)  # Nobody is in for that.
    eventually(lambda: history() == [0, 1, 0])
    assert not modes(running)
    verdict(running)
    await_modes(running, "unlocked")
    running.stop()

    running = start_daemon(config)
    eventually(lambda: history()[-1] == 1)
    app.set_mode("lockdown")
    await_modes(running, "lockdown")
    app.set_mode("normal")
    await_modes(running, "lockdown", "normal")
    verdict(running)
    await_modes(running, "lockdown", "normal", "unlocked")
    app.admin.doors.add_holiday(now.date())
    await_modes(running, "lockdown", "normal", "unlocked", "normal")
    assert verdict(running) == "card"
    eventually(lambda: history()[-1] == 0)
    assert modes(running)[-1] == "normal"


@pytest.mark.parametrize(
    ("hours", "granted", "minutes"),
    [
        ("Mon-Fri 08:00-18:00", "03-01 07:59", 0),
        ("Mon-Fri 08:00-18:00", "03-01 17:30", 30),
        ("Mon 08:00-12:00; Mon 13:00-18:00", "03-01 11:00", 60),
        ("Thu 22:00-02:00", "03-04 23:00", 60),  # Friday is a holiday.
        ("always", "03-05 12:00", 0),
        ("always", "03-01 12:00", 24 * 60),
        ("Sun 01:00-04:00", "03-28 01:00", 120),  # The clocks go forward.
    ],
)
def test_how_long_a_grant_unlocks(hours, granted, minutes):
    local = datetime.fromisoformat(f"2027-{granted}").replace(tzinfo=ZoneInfo("Europe/Oslo"))
    opening = opening_from(local, hours, lambda day: day == date(2027, 3, 5))
    assert opening.until_s - opening.since_s == minutes * 60
