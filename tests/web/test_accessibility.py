"""Axe on every screen, in both themes, with something to show on each."""

from axe_playwright_python.sync_playwright import Axe

from edgeface.config import DoorConfig
from edgeface.store.pictures import Pictures
from edgeface.web.pages.menu import MENU
from tests.support.web import DESKTOP, looks_right
from tools.harness.stage import FIVE, STRANGER, portrait
from tools.harness.waiting import eventually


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
    axe, page, found = Axe(), open_admin(running, viewport=DESKTOP), []
    for name, path in screens.items():
        if name == "login":
            page.context.clear_cookies()
        assert page.goto(running.url + path).status == (404 if name == "missing" else 200)
        page.emulate_media(color_scheme="light")
        violations = axe.run(page).response["violations"]
        page.emulate_media(color_scheme="dark")
        violations += page.evaluate("axe.run({runOnly: 'color-contrast'}).then(r => r.violations)")
        found += [(name, v["id"], v["impact"], v["nodes"][0]["html"]) for v in violations]
        looks_right(page, f"all-{name.lower().replace(' ', '-')}")
    assert found == []
