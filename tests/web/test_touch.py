"""Every job of a station with no network, at 800 x 480, by touch alone."""

import csv
import os
import re
import time
from datetime import datetime

import openpyxl
import pytest
import time_machine
from playwright.sync_api import expect

from edgeface.admin.timesheets import present
from edgeface.config import WebConfig
from edgeface.config.checkin import CheckinConfig
from edgeface.events import Event
from edgeface.store.clock import Clock
from edgeface.store.history import History
from edgeface.store.people import People
from tests.support.offline import Hardware
from tests.support.web import Client, sees
from tools.harness.crowd import Walker
from tools.harness.hall import Hall
from tools.harness.stage import EMPTY, FIVE, STRANGER, TEN, portrait
from tools.harness.waiting import free_port

ZONE, PASSWORD = "Pacific/Auckland", "Pa55 word!"
CONSENT = "I agree that <b>my face</b> is kept here."
UNTOUCHABLE = """[...document.querySelectorAll("button")].filter((button) => {
    const box = button.getBoundingClientRect();
    const is_outside = box.right > innerWidth || (box.bottom > innerHeight && !button.closest(".list"));
    return box.width && (is_outside || Math.min(box.width, box.height) < 40);
}).map((button) => button.textContent)"""


class Finger:
    def __init__(self, page):
        self.page = page

    def tap(self, *labels):
        """Once the page is no longer busy, as its buttons say."""
        for label in labels:
            exact = not isinstance(label, re.Pattern)
            self.page.get_by_role("button", name=label, exact=exact).first.tap()
        return self

    def open(self, label):
        return self.tap(re.compile(f"^{label}"))

    def type(self, text):
        """A key is looked for under Shift, and then on the other layouts."""
        for character in [*text, "OK"]:
            label, spots = character.replace(" ", "Space"), self._spots()
            for key in ("⇧", "⇧", "abc", "#+=", "åéñ"):
                if label not in spots and key in spots:
                    self.page.touchscreen.tap(*spots[key])
                    spots = self._spots()
            self.page.touchscreen.tap(*spots[label])
        return self

    def sees(self, text, shot=None):
        sees(self.page, text)
        assert self.page.evaluate(UNTOUCHABLE) == []
        if shot and (folder := os.environ.get("SCREENSHOTS")):
            self.page.screenshot(path=f"{folder}/touch-{shot}.png")
        return self

    def log_in(self):
        return self.tap("Administration").sees("Log in").type(PASSWORD).sees("Enrol someone")

    def _spots(self):
        return self.page.evaluate(
            """Object.fromEntries([...document.querySelectorAll(".keyboard button")].map((key) => {
                const box = key.getBoundingClientRect();
                return [key.textContent, [box.x + box.width / 2, box.y + box.height / 2]];
            }))"""
        )


@pytest.fixture
def hardware(monkeypatch, tmp_path):
    monkeypatch.setattr(Clock, "_ntp_agrees", lambda _: False)
    monkeypatch.setattr(Clock, "_rtc_agrees", lambda _: False)
    with time_machine.travel("2027-03-01T09:00+13:00", tick=False) as traveller:
        hardware = Hardware(monkeypatch, tmp_path, traveller.move_to)
        hardware.at = lambda text: traveller.move_to(datetime.fromisoformat(f"2027-{text}+13:00"))
        yield hardware


@pytest.fixture
def station(admin, hardware, serve, open_page):
    admin.accounts.set_password(PASSWORD)
    running = serve(timezone=ZONE, checkin=CheckinConfig(consent=CONSENT))
    running.finger = Finger(open_page(running.url, has_touch=True))
    return running


def test_checking_in_and_out(sface, members, config, hardware, open_page):
    web = WebConfig(f"127.0.0.1:{(port := free_port())}")
    hall = Hall(config.changed(timezone=ZONE, checkin=CheckinConfig(), web=web))
    finger = Finger(open_page(f"http://127.0.0.1:{port}", has_touch=True))

    def correct(label):
        hall.wait(0.7)
        with finger.page.expect_response(re.compile("choice")):
            finger.tap(label)
        hall.wait()

    try:
        hall.see(Walker(FIVE, "Five")).until_decided()
        finger.sees("You are checked in").sees("09:00").sees("The clock is not set", "in")
        hall.see().wait(2)
        hardware.at("03-01 13:30")
        hall.see(Walker(FIVE, "Five")).until_decided()
        finger.sees("You are checked out").sees("13:30 · 4 h 30 min today", "out")
        correct("I am arriving")
        finger.sees("You are checked in")
        correct("Undo")
        finger.sees("Nothing was recorded", "undone")
        hall.see(Walker(STRANGER)).wait(1)
        finger.sees("One moment", "stranger")
        expect(finger.page.get_by_role("button")).to_have_text(["Administration"])
    finally:
        hall.stop()
    assert hall.log == [
        f"Five checked_{what}" for what in ("in face", "out face", "in corrected", "in undone")
    ]


def test_enrolling_and_asking_to(station, admin):
    finger, people = station.finger, People(admin.database)
    finger.sees("Look at the camera", "idle").tap("Enrol").sees(CONSENT, "consent")
    finger.tap("I agree").sees("Your name").type("Zoë Ng")
    station.stage.show(portrait(TEN))
    finger.sees("Take my picture").tap("Take my picture").sees("once an administrator", "sent")
    station.stage.show(EMPTY)
    assert (people.get("Zoë Ng").pending, people.get("Zoë Ng").consent.text) == (True, CONSENT)

    finger.tap("OK", "Administration").sees("Log in", "login").type("x").sees(
        "not the password", "wrong"
    )
    finger.type(PASSWORD).sees("1 waiting", "menu").open("Requests").tap("Zoë Ng")
    finger.sees("Waits for approval", "request").tap("Approve").sees("Enrolled")
    finger.tap("Back", "Back").open("Enrol someone").sees("Name").type("Five")
    station.stage.show(portrait(FIVE))
    expect(finger.page.locator("img")).to_have_js_property("naturalWidth", 640)
    finger.sees("Only they", "camera").tap("Take pictures").sees("Is this Five?", "pictures")
    finger.tap("Save").sees("they need a PIN", "person").tap("Set PIN").sees("New PIN", "pin")
    finger.type("2580").sees("PIN: set").tap("Suspend").sees("Suspended")
    assert [(p.name, p.pending, p.suspended, bool(p.samples)) for p in people.all()] == [
        ("Five", False, True, True),
        ("Zoë Ng", False, False, True),
    ]
    assert station.of("identified", "denied", "checked_in") == []


def test_the_clock_a_correction_and_the_stick(station, admin, hardware):
    ada = admin.people.add("Ada", cards=["1"])
    monday = Event(1, "e", "checked_in", "2027-02-28T20:00:00.000Z", "porch", person=ada.id)
    History(admin.database).append([monday], unsent=False)
    admin.people.add("Bo", cards=["2"])
    station.daemon.main.door.present_card("2")
    station.await_event("checked_in")
    finger = station.finger.log_in().open("On site").sees("since 09:00", "present")
    finger.tap("Back").open("Set the clock").tap("day +1", "hour -1", "minute +10", "minute -1")
    finger.sees("Tue 2", "clock").tap("Set").sees("The clock says Tue 2 Mar 2027 08:09")
    assert Clock(admin.database).trusted_by() == "an administrator"
    finger.sees("moved with it: 1")
    assert [(p.name, p.since[:13]) for p in present(station.daemon.config, admin.database)] == [
        ("Bo", "2027-03-02T08")
    ]

    finger.tap("OK").open("Timesheets").sees("missing check-out", "month").open("Ada")
    finger.sees("09:00 to", "days").open("Mon 1 Mar").tap("Add an entry", *["hour +1"] * 3)
    finger.sees("Check-out", "entry").tap("Save").sees("Ada: 3.00 h")
    finger.open("Mon 1 Mar").open("Check-in").tap(*["minute +10"] * 3, "Save").sees("Ada: 2.50 h")

    hardware.sticks = 0
    finger.tap("Back", "To a USB stick", "CSV").sees("Put a USB stick in, and try", "no-stick")
    hardware.sticks = 1
    finger.tap("CSV").sees("take the stick out", "written").tap("OK", "To a USB stick")
    finger.tap("Spreadsheet", "OK", "Back").open("Backup").sees("Passphrase", "backup")
    finger.type("12345678").type("12345678").sees("take the stick out")
    files = {path.suffix: path for path in hardware.stick.iterdir()}
    assert next(csv.DictReader(files[".csv"].read_text().splitlines()))["hours"] == "2.5"
    assert openpyxl.load_workbook(files[".xlsx"])["Totals"]["D2"].value == 2.5
    with admin.restoring(files[".edgeface"], "12345678") as backup:
        assert backup.plan().people == 2 and not hardware.is_mounted


def test_left_alone_it_logs_out_and_returns_to_the_kiosk(station):
    page = station.finger.page
    page.clock.install(time=time.time())
    with page.expect_response(re.compile("touch/session")) as login:
        station.finger.log_in()
        call = Client(station.port, login.value.json()["token"])
    assert call("GET", "/api/people")[0] == 200 and page.context.cookies() == []
    page.clock.fast_forward(61_000)
    sees(page, "Look at the camera")
    assert call("GET", "/api/people")[0] == 401
    for job in ("clock", "timesheet", "backup"):
        assert call("POST", f"/kiosk/touch/{job}", {})[0] == 401
    assert call("POST", "/kiosk/touch/request", {"name": "A", "consent": "older"})[0] == 409
    assert call("POST", "/kiosk/touch/hold", {}, X_Forwarded_For="192.0.2.1")[0] == 403
