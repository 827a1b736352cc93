"""Chromium on a phone, by keyboard: rules, the live pages, the log and backups."""

from datetime import datetime
from zoneinfo import ZoneInfo

import cv2
from playwright.sync_api import expect

from edgeface.config import DoorConfig
from edgeface.store.doors import Doors
from edgeface.store.groups import Groups
from tests.support.web import fill, looks_right, press, sees, tick
from tools.harness.stage import FIVE, STRANGER, portrait


def test_groups_doors_and_holidays(app, database, serve, open_admin):
    app.add("Ada")
    app.set_group("Staff", "Mon-Fri 08:00-18:00")
    running = serve(door=DoorConfig())
    page = open_admin(running, "/groups/new")
    fill(page, Name="staff", The_same="Tue 9:00-5:00")
    sees(page, "runs overnight, into the next day: 20 hours. For the afternoon, write 17:00.")
    press(page, "Add group")
    sees(page, 'There is already a group "Staff"')
    fill(page, Name="Cleaner", To="17:00")
    tick(page, "Sat")
    expect(page.get_by_label("The same, in words")).to_have_value("Tue, Sat 09:00-17:00")
    press(page, "Add group")
    fill(page, Find_someone="ada")
    press(page, "Add: Ada")
    sees(page, "Ada is in the group.")
    fill(page, Name="Cleaners")
    press(page, "Save")
    expect(page.get_by_role("heading", name="Cleaners")).to_be_visible()
    looks_right(page, "group")
    press(page, "Remove the group", confirm=True)
    sees(page, "still has members")
    assert app.person("Ada").groups == ("All hours at porch", "Cleaners")
    assert [group.schedule for group in Groups(database).all()] == [
        "always",
        "Tue, Sat 09:00-17:00",
        "Mon-Fri 08:00-18:00",
    ]

    page.goto(f"{running.url}/admin/doors")
    press(page, "Lock down: porch", confirm=True)
    sees(page, "Lockdown: porch.")
    looks_right(page, "doors")
    press(page, "Back to normal: porch", confirm=True)
    sees(page, "Back to normal.")
    press(page, "porch")
    tick(page, "A member number")
    press(page, "Add hours")
    tick(page, "Mon")
    fill(page, From="09:00", To="12:00")
    press(page, "Save")
    sees(page, "Saved.")
    looks_right(page, "door")
    door = Doors(database).get("porch")
    assert (door.accepts, door.unlock_schedule, door.locked_down) == (
        ("card", "face"),
        "Mon 09:00-12:00",
        False,
    )

    page.goto(f"{running.url}/admin/holidays")
    fill(page, Day="2099-12-25", Name="Christmas")
    press(page, "Add holiday")
    sees(page, "Christmas")
    looks_right(page, "holidays")
    press(page, "Remove: Fri 25 Dec 2099", confirm=True)
    sees(page, "No holiday is coming.")
    page.goto(f"{running.url}/admin/audit")
    sees(page, "Name: Cleaner → Cleaners")
    looks_right(page, "audit")


def test_the_pages_follow_a_camera_and_a_daemon_that_die(members, serve, open_admin):
    running = serve(timezone="Pacific/Kiritimati")
    overview, camera = open_admin(running), open_admin(running, "/camera")
    sees(overview, "Healthy")
    expect(camera.locator("#view img")).to_be_visible()
    running.stage.show(portrait(FIVE))
    sees(overview, "Five is in view")
    seen = datetime.fromisoformat(running.await_event("identified").time)
    sees(overview.locator("#latest"), f"{seen.astimezone(ZoneInfo('Pacific/Kiritimati')):%H:%M:%S}")
    sees(overview, "1 by members")

    running.stage.is_hung = True
    running.daemon.main.faults.report("camera", "The cable is out.")
    sees(overview, "Camera: The cable is out.")
    expect(overview.get_by_text("Healthy")).to_have_count(0)
    sees(camera, "No picture from the camera")
    expect(camera.locator("#view img")).to_be_hidden()
    running.stage.is_hung = False
    running.daemon.main.faults.clear("camera")
    sees(overview, "Healthy")
    sees(overview.locator("#latest"), "The cable is out.")

    running.stop()
    sees(overview, "edgeface does not answer.")
    expect(overview.get_by_text("Healthy")).to_be_hidden()
    press(overview, "Log out")
    sees(overview.locator("#toast"), "edgeface does not answer. Check the connection")


def test_aiming_collects_no_refusals_and_names_the_rotation(serve, open_admin, monkeypatch):
    monkeypatch.setattr("edgeface.runtime.view._BORROWED_FOR_S", 600)  # However slow the machine.
    running = serve(door=DoorConfig())
    page = open_admin(running, "/camera")
    sees(page, "No relay is set")
    expect(page.get_by_text("Test the relay")).to_have_count(0)
    press(page, "Start aiming")
    sees(page, "Stand where visitors will stand.")
    running.stage.show(cv2.rotate(portrait(STRANGER), cv2.ROTATE_90_CLOCKWISE))
    sees(page, "The picture is on its side. Set rotate to 270")
    running.stage.show(portrait(STRANGER))
    expect(page.locator("#advice .good")).to_have_count(3)
    looks_right(page, "camera")
    assert running.of("unknown", "denied") == []
    page.close()
    monkeypatch.setattr("edgeface.runtime.view._BORROWED_FOR_S", 1)
    running.await_event("unknown")


def test_the_clock_is_confirmed_only_as_it_was_shown(serve, open_admin, monkeypatch):
    monkeypatch.setattr("edgeface.store.clock.kernel_is_synchronised", lambda: False)
    monkeypatch.setattr(
        "edgeface.store.clock.EARLIEST", datetime.fromisoformat("2020-01-01T00:00Z")
    )
    monkeypatch.setattr(
        "edgeface.admin.service.EARLIEST", datetime.fromisoformat("2020-01-01T00:00Z")
    )
    page = open_admin(serve(), "/system")
    press(page, "Confirm: the clock")
    with monkeypatch.context() as jump:
        jump.setattr(
            "edgeface.store.clock.Clock.now", lambda _: datetime.fromisoformat("2040-01-02T03:04Z")
        )
        page.locator("dialog[open] .primary").press("Enter")
        sees(page, "The clock says Monday 2040-01-02 03:04 UTC now. Nothing was confirmed.")
    page.reload()
    looks_right(page, "system")
    press(page, "Confirm: the clock", confirm=True)
    sees(page, "vouched for by an administrator")


def test_the_log_filters_loosely_and_exports_what_it_shows(app, serve, open_admin):
    people = [app.add(name) for name in ("Zoë Adams", "Zoe Brown")]
    running = serve()
    for person in people:
        for type in ("identified", "left"):
            running.daemon.main.emit(type, person=person.id, visit=person.id)
    page = open_admin(running, "/log")
    expect(page.locator(".event")).to_have_count(4)
    looks_right(page, "log")
    fill(page, Person="zoe")
    sees(page, "Whom do you mean?")
    fill(page, Person="adams zoe")
    expect(page.locator(".event")).to_have_count(2)
    page.get_by_label("Type").select_option("left")
    expect(page.locator(".event")).to_have_count(1)
    for label in ("Export these events", "Export today's attendance"):
        with page.expect_download() as download:
            press(page, label)
        [_, row] = download.value.path().read_text().splitlines()
        assert "Zoë Adams" in row
    page.route("**/admin/log*", lambda route: route.abort())  # The page stays as it was.
    app.remove("Zoë Adams")
    press(page, "Export these events")
    sees(page.locator("#toast"), "Nobody is enrolled as")


def test_a_backup_is_protected_or_warned_of_and_restored(app, serve, open_admin):
    app.add("Ada")
    page = open_admin(serve(), "/backup")
    press(page, "Download unprotected")
    sees(page, "whoever gets the file can see every member's face")
    press(page, "Cancel")
    fill(page, Passphrase="pässphrase 100%", The_same="pässphrase 100%")
    with page.expect_download() as download:
        press(page, "Download")
    app.update("Ada", suspended=True)
    app.add("Later")
    page.get_by_label("Backup file").set_input_files(download.value.path())
    press(page, "Check the backup")
    sees(page, "This file is encrypted, and no passphrase was given.")
    fill(page, Its_passphrase="pässphrase 100%")
    press(page, "Check the backup")
    sees(page, "Later is dropped")
    sees(page, 'Person "Ada" is suspended')
    looks_right(page, "backup")
    assert len(app.people()) == 2
    press(page, "Restore")
    sees(page, "The backup is restored.")
    assert [(person.name, person.suspended) for person in app.people()] == [("Ada", True)]
