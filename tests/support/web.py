"""A program and a browser, as users of the pages."""

import http.client
import json
import os
import re

from playwright.sync_api import expect

PASSWORD = "a long password"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 780}
expect.set_options(timeout=30_000)


class Client:
    """Gives each request's status, and its JSON or its bytes."""

    def __init__(self, port, token=None):
        self.port, self.headers = port, {"Authorization": f"Bearer {token}"} if token else {}

    def __call__(self, method, path, content=None, **headers):
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        if isinstance(content, dict):
            content, headers = json.dumps(content), {"Content-Type": "application/json"} | headers
        headers = self.headers | {key.replace("_", "-"): value for key, value in headers.items()}
        link.request(method, path, content, headers)
        response = link.getresponse()
        answer, self.last_headers = response.read(), response.headers
        link.close()
        is_json = "json" in response.headers.get("Content-Type", "") and answer
        return response.status, json.loads(answer) if is_json else answer

    def log_in(self, name="admin"):
        token = self("POST", "/session", {"name": name, "password": PASSWORD})[1]["token"]
        self.headers["Authorization"] = f"Bearer {token}"
        return self


def press(page, name, confirm=False):
    """By keyboard, as every button and link is pressed in these tests."""
    named = {"name": name, "exact": True}
    control = page.get_by_role("button", **named).or_(page.get_by_role("link", **named)).first
    control.wait_for()
    page.wait_for_load_state()
    control.press("Enter")
    if confirm:
        page.locator("dialog[open] .primary").press("Enter")


def sees(page, text):
    expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()


def looks_right(page, name):
    """Nothing overflows. Set SCREENSHOTS to a folder to keep the screen in both sizes and themes."""
    before, folder = page.viewport_size, os.environ.get("SCREENSHOTS")
    assert page.evaluate("document.documentElement.scrollWidth") <= before["width"], name
    for size, viewport in (("desktop", DESKTOP), ("phone", PHONE)) if folder else ():
        page.set_viewport_size(viewport)
        for theme in ("dark", "light"):
            page.emulate_media(color_scheme=theme)
            page.evaluate("scrollTo(0, 0)")
            page.screenshot(path=f"{folder}/{name}-{size}-{theme}.png", full_page=True)
        page.set_viewport_size(before)


def fill(page, **by_label):
    """Each keyword is the start of a label, with _ for a space."""
    for label, text in by_label.items():
        starts = re.compile(rf"^\s*{label.replace('_', ' ')}")
        page.get_by_label(starts).locator("visible=true").first.fill(text)


def tick(page, label):
    page.get_by_role("checkbox", name=label).first.press("Space")
