"""Chromium against the real daemon. Set SCREENSHOTS to a folder to keep each screen at both sizes."""

import os

from playwright.sync_api import expect

from edgeface.config import DoorConfig
from edgeface.demo.scene import photo_path
from tools.harness.stage import EMPTY, FIVE, SIX, STRANGER, head_turn, portrait

SIZES = {"phone": {"width": 390, "height": 780}, "panel": {"width": 800, "height": 480}}
NAME = "<img src=x> & $& Zoë"
expect.set_options(timeout=30_000)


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


def test_a_door_asks_for_a_turn_and_a_pin(app, serve, open_page, monkeypatch):
    monkeypatch.setattr("edgeface.access.challenge.TIME_ALLOWED_S", 60)
    for number in range(1, 6):
        app.enroll(NAME, photo_path(FIVE, number))
    app.update(NAME, pin="2580")
    running = serve(door=DoorConfig())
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

    app.update(NAME, suspended=True)
    running.stage.show(portrait(FIVE))
    shows(kiosk, "Your access is suspended", "kiosk-denied")
