"""Axe on every screen of a phone, with something to show on each, and on the dark theme."""

from axe_playwright_python.sync_playwright import Axe

from edgeface.config import DoorConfig
from edgeface.store.pictures import Pictures
from edgeface.web.pages.menu import MENU
from tests.support.web import looks_right, press
from tools.harness.stage import FIVE, STRANGER, portrait
from tools.harness.waiting import eventually

CHECK = "options => axe.run(options).then(results => results.violations)"
MOST_COLOURFUL = ("Overview", "Log", "person", "group", "welcome")


def test_axe_finds_nothing(app, members, config, database, serve, open_admin):
    app.update("Five", cards=["40012"], pin="2580", suspended=True)
    group = app.admin.groups.add("Night shift", "Mon-Fri 22:00-06:00")
    running = serve(door=DoorConfig(), journal=config.journal.changed(picture_days=3))
    for subject, type in ((STRANGER, "unknown"), (FIVE, "denied")):
        running.stage.show(portrait(subject))
        running.await_event(type)
    running.stage.show(portrait(FIVE) * 0)
    [visit] = eventually(lambda: Pictures(database).newest(1, None, unknown_only=True))
    screens = {entry.label: entry.path for entries in MENU.values() for entry in entries} | {
        "person": f"/admin/people/{members['Five'].id}",
        "new person": "/admin/people/new",
        "import": "/admin/people/import",
        "group": f"/admin/groups/{group.id}",
        "door": "/admin/doors/porch",
        "visit": f"/admin/review/{visit.visit}",
        "welcome": "/admin/welcome?step=camera",
        "password": "/admin/password",
        "missing": "/admin/people/gone",
        "login": "/admin",
    }
    page, found = open_admin(running), []
    for name, path in screens.items():
        if name == "login":
            page.context.clear_cookies()
        assert page.goto(running.url + path).status == (404 if name == "missing" else 200)
        if name == "Overview":
            press(page, "Menu")
        page.evaluate(Axe().axe_script)
        violations = page.evaluate(CHECK, {"resultTypes": ["violations"]})
        if name in MOST_COLOURFUL:
            page.emulate_media(color_scheme="dark")
            violations += page.evaluate(CHECK, {"runOnly": "color-contrast"})
            page.emulate_media(color_scheme="light")
        found += [(name, v["id"], v["impact"], v["nodes"][0]["html"]) for v in violations]
        looks_right(page, f"all-{name.lower().replace(' ', '-')}")
    assert found == []
