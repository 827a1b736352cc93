"""The kiosk in Chromium, on the real daemon. Set SCREENSHOTS to a folder to keep each screen."""

import os
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from edgeface.config import DoorConfig, WebConfig
from tests.support.web import PHONE, Client, sees
from tools.harness.crowd import SteppedCamera, Walker, draw
from tools.harness.stage import FIVE, SIX, STRANGER, Running, portrait
from tools.harness.waiting import free_port

PANEL = {"width": 800, "height": 480}
NAME = "<img src=x> & $& {name} Zoë"
CUT_OFF = """[...document.querySelectorAll("#panel, #pad button")].filter(
    (box) => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight).length"""


def shows(page, text, name):
    sees(page, text)
    for size, viewport in (("phone", PHONE), ("panel", PANEL)):
        page.set_viewport_size(viewport)
        page.evaluate("window.onresize()")
        assert page.evaluate(CUT_OFF) == 0, name
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/kiosk-{name}-{size}.png")


class Doorway:
    """People who know only what the page shows them."""

    def __init__(self, config, open_page, web, door):
        port, self.camera, self.walkers = free_port(), SteppedCamera(), []
        web = WebConfig(f"127.0.0.1:{port}", **web)
        self.running = Running(config.changed(web=web, door=DoorConfig(**door)), self.camera)
        self._call, self.station = Client(port), self.running.daemon.main
        self.page = open_page(f"http://127.0.0.1:{port}", has_touch=True)
        self.page.locator("#pad button").first.wait_for(state="attached")
        self.screen, self.titles, self.fronts = {}, [], []
        self.station.door.output = self._noting_who_is_in_front(self.station.door.output)
        self.wait(0.1)

    def _noting_who_is_in_front(self, output):
        def noting(grant, now_s):
            nearest = max((walker.size for walker in self.walkers), default=0)
            self.fronts.append({w.name for w in self.walkers if w.size == nearest})
            return output(grant, now_s)

        return noting

    @property
    def log(self):
        return [f"{e.name} {e.reason}" for e in self.running.of("granted", "denied")]

    def see(self, *walkers):
        self.walkers = list(walkers)
        return self

    def wait(self, seconds):
        for _ in range(round(seconds * 10)):
            title = self.screen.get("title", "")
            side = re.search("to your (left|right)|a little", title)
            for walker in self.walkers:
                is_asked = side and walker.name and walker.name == self.screen.get("name")
                asked = (side[1] or "either") if is_asked else None
                walker.degrees = walker.follower.obey(asked, self.camera.now_s())
            self.station.door._hasher.submit(int).result()  # Hashing takes none of its time.
            self.camera.show(draw(self.walkers))
            before, self.screen = self.screen, self._call("GET", "/kiosk/state")[1]["screen"]
            if any(before.get(line) != self.screen.get(line) for line in ("title", "name")):
                expect(self.page.locator("#title")).to_have_text(self.screen["title"])
                expect(self.page.locator("#name")).to_have_text(self.screen.get("name", ""))
                self.titles.append(self.screen["title"])
        return self

    def until(self, text, shot=None):
        for _ in range(300):
            if text in str(self.wait(0.1).screen.values()):
                (shows if shot else sees)(self.page, text, *[shot] * bool(shot))
                return self
        raise AssertionError(f"{text} never showed: {self.titles}, {self.log}")

    def tap(self, *labels):
        for label in labels:
            with self.page.expect_response(re.compile("/kiosk/key")):
                self.page.get_by_role("button", name=label, exact=True).tap()
        return self.wait(0.2)


@pytest.fixture
def doorway(sface, members, config, open_page):
    made = []
    yield (
        lambda web=None, **door: made.append(Doorway(config, open_page, web or {}, door)) or made[0]
    )
    for each in made:
        each.running.stop()


def test_without_a_door_it_greets_in_the_sites_zone_and_reconnects(
    members, serve, start_daemon, open_page, tmp_path
):
    (tmp_path / "own.toml").write_text('language = "en_GB"')
    running = serve({"texts_file": tmp_path / "own.toml"}, timezone="Asia/Kathmandu")
    before = datetime.now(ZoneInfo("Asia/Kathmandu"))
    kiosk = open_page(running.url)
    shows(kiosk, "Look at the camera", "idle")
    hour, minute = map(int, kiosk.inner_text("#time").split(":"))
    assert ((hour - before.hour) * 60 + minute - before.minute) % 1440 < 5
    running.stage.show(portrait(FIVE, 6))
    expect(kiosk.locator("#view")).to_have_js_property("naturalWidth", 640)
    shows(kiosk, "Hello, Five", "greeting")
    running.stage.show(portrait(SIX) // 9)
    sees(kiosk, "More light is needed")
    running.stop()
    shows(kiosk, "Reconnecting", "offline")
    start_daemon(running.daemon.config).stage.show(portrait(SIX))
    sees(kiosk, "Hello, Six")


def test_a_stranger_a_queue_and_a_pair(doorway, monkeypatch):
    monkeypatch.setattr("tools.harness.members.REACTION_SPREAD", 0.1)
    door = doorway({"contact": "Ring reception on 204"}, unlock_s=1)
    five, six = Walker(FIVE, "Five", x=530, size=0.55), Walker(SIX, "Six", x=100, size=0.5)
    door.see(Walker(STRANGER), five, six).until("Not recognised", "unknown").wait(1)
    assert door.log == [] and "Ring reception" in door.page.inner_text("#words")

    five.x, five.size = 320, 1
    door.see(five, six).until("Keep still", "still").until("Turn your head to your", "turn")
    door.until("The door is unlocked", "granted").wait(1.2)
    expect(door.page.locator("#note")).to_be_empty()
    six.x, six.size = 320, 1
    door.see(six).until("Welcome, Six").see().wait(2)

    five.x, six.x, door.titles = 205, 435, []
    door.see(five, six).wait(0.5).until("Welcome").wait(2).until("Welcome").wait(1)
    assert len([title for title in door.titles if "Turn" in title]) == 2
    assert door.log[:2] == sorted(door.log[2:]) == ["Five face", "Six face"]
    assert door.fronts == [{"Five"}, {"Six"}, {"Five", "Six"}, {"Five", "Six"}]


def test_a_members_poster_and_a_member_who_walks_away(doorway, monkeypatch):
    monkeypatch.setattr("secrets.choice", lambda plans: plans[0])
    monkeypatch.setattr("tools.harness.members.REACTION_SPREAD", 0.1)
    door, poster = doorway(unlock_s=1), Walker(FIVE, x=90, size=0.6)
    door.see(poster).until("Stay there", "another-try").until("Look at the camera")
    assert door.log == ["Five not_live"] * 2
    door.see(poster, Walker(SIX, "Six")).until("Keep still").see(poster).until("Look at the camera")
    door.see(poster, Walker(FIVE, "Five")).until("Welcome, Five")
    assert (door.log[2:], door.fronts) == (["Five face"], [{"Five"}])


def test_pads_that_are_left_cancelled_and_mistyped(doorway, app):
    app.update("Five", pin="2580", name=NAME)
    app.update("Six", pin="1397")
    door, five, six = doorway(), Walker(FIVE, NAME), Walker(SIX, "Six")
    door.see(five).until("Enter your PIN").tap(*"2580").until("Enter your PIN", "pin")
    assert door.page.inner_text("#name") == NAME and door.page.inner_text("#digits") == "●" * 4
    door.see().wait(0.5).see(Walker(STRANGER)).wait(0.2).page.keyboard.press("Enter")
    door.wait(1).see(six).until("Enter your PIN").tap("Cancel").until("Try again").tap("Try again")
    door.until("Enter your PIN").tap(*"1111", "OK").until("Tries left: 2", "pin-again")
    door.tap(*"2222", "OK", *"13").until("Tries left: 1").see().wait(2).tap(*"97", "OK")
    door.until("Welcome, Six").see(six).wait(7)
    assert door.log == [f"{NAME} no_pin", "Six cancelled", "Six face_and_pin"]


def test_a_member_with_no_photo_a_refusal_and_a_fault_in_german(doorway, app, admin, tmp_path):
    words = 'suspended = "{name}, Zutrittsberechtigungsverwaltungsvorschriftenverstoß"'
    (tmp_path / "own.toml").write_text(f'language = "de_AT"\nerase = "Rückgängigmachen"\n{words}')
    admin.people.add("Nobody Seen", number="42", pin="2580")
    app.update("Five", suspended=True)
    door = doorway({"texts_file": tmp_path / "own.toml", "contact": "Pforte: 204"})
    door.until("Nummer verwenden", "idle-number").tap("Nummer verwenden").tap(*"42", "OK")
    door.until("PIN eingeben", "pin-german").tap(*"2580", "OK").until("Willkommen, Nobody Seen")
    door.see(Walker(FIVE)).until("Five, Zutritts", "denied").see().wait(6)
    door.station.faults.report("camera", "Unplugged.")
    door.until("Die Kamera funktioniert nicht", "fault")
    assert door.log == ["Nobody Seen number_and_pin", "Five suspended"]
