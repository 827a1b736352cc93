"""Chromium against the real daemon. Set SCREENSHOTS to a folder to keep each screen at both sizes."""

import logging
import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from edgeface.config import DoorConfig
from edgeface.demo.scene import photo_path
from tools.harness.stage import EMPTY, FIVE, SIX, STRANGER, head_turn, portrait

SIZES = {"phone": {"width": 390, "height": 780}, "panel": {"width": 800, "height": 480}}
NAME = "<img src=x> & $& Zoë"
expect.set_options(timeout=30_000)


@pytest.fixture
def open_page():
    program, problems = shutil.which("chromium") or shutil.which("chromium-browser"), []
    assert program, "These tests need Chromium: apt install chromium"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        context = browser.new_context(viewport=SIZES["panel"])
        is_local = re.compile(r"(blob:)?http://127\.0\.0\.1:").match
        context.on("request", lambda request: is_local(request.url) or problems.append(request.url))
        context.on("weberror", lambda error: problems.append(error.error))

        def open_page(url):
            page = context.new_page()
            page.on("dialog", lambda dialog: dialog.accept())
            page.goto(url)
            return page

        yield open_page
        browser.close()
    assert problems == []


def looks_right(page, name):
    for size, viewport in SIZES.items():
        page.set_viewport_size(viewport)
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{size}.png")


def shows(page, text, name):
    expect(page.get_by_text(text).first).to_be_visible()
    looks_right(page, name)


def test_a_check_in_station_greets_prompts_and_reconnects(members, serve, start_daemon, open_page):
    running = serve()
    kiosk = open_page(running.url)
    shows(kiosk, "Look at the camera", "kiosk-idle")
    running.stage.show(portrait(FIVE, 6))
    expect(kiosk.locator("#view")).to_have_js_property("naturalWidth", 640)
    shows(kiosk, "Hello, Five", "kiosk-greeting")
    running.stage.show(portrait(SIX) // 9)
    shows(kiosk, "More light is needed", "kiosk-prompt")
    running.stage.show(portrait(STRANGER))
    shows(kiosk, "Not recognised", "kiosk-unknown")
    running.stop()
    shows(kiosk, "Reconnecting", "kiosk-offline")
    start_daemon(running.daemon.config).stage.show(portrait(SIX))
    expect(kiosk.get_by_text("Hello, Six")).to_be_visible()


def test_from_first_run_to_erasure(app, serve, open_page, caplog, tmp_path, monkeypatch):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr("edgeface.access.challenge.TIME_ALLOWED_S", 60)
    running = serve(door=DoorConfig())
    admin = open_page(f"{running.url}/admin")
    shows(admin, "Set up edgeface", "admin-setup")
    admin.get_by_label("Set-up code").fill(re.search(r"code: (\S+)", caplog.text)[1])
    admin.get_by_label("New password").fill("a long password")
    admin.get_by_role("button").click()

    admin.get_by_role("link", name="Groups").click()
    admin.get_by_label("Group").fill("Staff")
    admin.get_by_label("Schedule").fill("always")
    admin.get_by_text("Save group").click()
    shows(admin, "0 members", "admin-groups")

    admin.goto(f"{running.url}/admin#enrol")
    admin.get_by_label("Name").fill(NAME)
    (tmp_path / "notes.jpg").write_text("not a photo")
    admin.locator("[type=file]").set_input_files([photo_path(FIVE, 2), tmp_path / "notes.jpg"])
    expect(admin.get_by_text("Not a photo")).to_be_visible()
    running.stage.show(portrait(FIVE))
    admin.get_by_text("Use the camera").click()
    expect(admin.get_by_text("Enrolled", exact=True)).to_have_count(2)
    looks_right(admin, "admin-enrol")
    admin.get_by_role("link", name="Camera", exact=True).click()
    shows(admin, "Test the relay", "admin-camera")
    running.stage.show(EMPTY)

    admin.get_by_role("link", name="People").click()
    shows(admin, NAME, "admin-people")
    admin.get_by_text(NAME).click()
    admin.get_by_label("Staff").check()
    admin.get_by_label("PIN").fill("2580")
    admin.get_by_text("Save", exact=True).click()
    shows(admin, "one is set", "admin-person")

    kiosk = open_page(running.url)
    expect(kiosk.locator("#clock")).to_be_visible()
    expect(kiosk.get_by_text("Look at the camera")).to_be_visible()
    running.stage.show(portrait(FIVE))
    shows(kiosk, "Turn your head to your", "kiosk-turn")
    running.stage.show(*head_turn(FIVE, 1 if "left" in kiosk.inner_text("h1") else -1))
    for pin, awaited in (("1111", "Enter your PIN"), ("2580", "Wrong PIN")):
        expect(kiosk.get_by_text(awaited)).to_be_visible()
        for key in pin:
            kiosk.get_by_role("button", name=key).click()
        looks_right(kiosk, "kiosk-pin")
        kiosk.get_by_role("button", name="OK").click()
    shows(kiosk, f"Welcome, {NAME}", "kiosk-granted")
    running.stage.show(EMPTY)
    expect(kiosk.locator("#clock")).to_be_visible()

    admin.get_by_label("Suspended").check()
    with admin.expect_response(lambda response: response.request.method == "PATCH"):
        admin.get_by_text("Save", exact=True).click()
    running.stage.show(portrait(FIVE))
    shows(kiosk, "Your access is suspended", "kiosk-denied")
    admin.get_by_role("link", name="Log", exact=True).click()
    admin.get_by_text("Why was this refused?").first.click()
    shows(admin, "This person is suspended.", "admin-log")
    with admin.expect_download() as download:
        admin.get_by_text("Export attendance").click()
    assert NAME in download.value.path().read_text()

    admin.goto(f"{running.url}/admin#people/{app.people()[0].id}")
    admin.get_by_role("button", name="Erase").click()
    expect(admin.get_by_text("Nobody here yet.")).to_be_visible()
    assert app.people() == [] and {event.name for event in app.events()} == {None}
    admin.get_by_role("link", name="System").click()
    shows(admin, "MB free", "admin-system")
    admin.get_by_text("Log out").click()
    shows(admin, "Log in", "admin-login")
