"""The pages as plain HTML: for each role, for several stations, and for bad addresses."""

import html
import re

import pytest

from edgeface.access.reasons import Reason
from edgeface.config import CameraConfig, DoorConfig, StationConfig
from edgeface.events import new_event
from edgeface.store.doors import Door, Doors
from edgeface.store.history import History
from edgeface.web.reasons import WHY
from tests.support.web import PASSWORD, Client
from tools.harness import http_camera
from tools.harness.stage import EMPTY, jpeg
from tools.harness.waiting import free_port


@pytest.mark.parametrize("role", ["everything", "people"])
def test_every_link_that_a_role_is_shown_works(app, database, serve, role):
    app.admin.accounts.add("Desk", PASSWORD, role)
    app.add("Ada", cards=["7"])
    Doors(database).save(Door.new("gate").changed(locked_down=True))
    History(database).append([new_event("gate", "door_forced")], unsent=False)
    with http_camera.serving(port := free_port(), lambda: jpeg(EMPTY)):
        back = StationConfig(CameraConfig(f"http://127.0.0.1:{port}/snapshot"), DoorConfig())
        running = serve(stations={"back": back})
        client, pages, waiting = Client(running.port).log_in("Desk"), {}, ["/admin"]
        while waiting:
            if (path := waiting.pop()) not in pages:
                status, page = client("GET", path)
                assert status == 200, path
                pages[path] = page.decode()
                waiting += map(html.unescape, re.findall('href="(/admin[^"#]*)', pages[path]))
                waiting = [each for each in waiting if "since=" not in each]  # Months never end.
        running.stop()
    assert "/admin/camera?station=back" in pages
    assert ("/admin/settings?station=back" in pages) == (role == "everything")
    [gate] = [card for card in pages["/admin"].split("<article") if ">gate</h2>" in card]
    assert "Lockdown" in gate and "Latest: door forced" in gate


def test_a_bad_address_is_a_page_that_says_why(admin, serve):
    admin.accounts.set_password(PASSWORD)
    client = Client(serve().port).log_in()
    for path, status, words in (
        ("/admin/nowhere", 404, "Not here"),
        ("/admin/people?offset=-1", 400, "offset"),
        ("/admin/people?group=gone", 404, "There is no group"),
        ("/admin/people?search=%00%ff", 200, "People"),
        ("/admin/log?since=soon", 200, "is not a time"),
        ("/admin/log?person=%20", 200, "Log"),
        ("/admin/camera?station=gone", 404, "no station"),
        ("/admin/review/gone", 404, "has expired"),
        ("/admin/week?text=Mon+25:00-26:00", 200, "not a time of day"),
    ):
        answered, page = client("GET", path)
        assert (answered, words in page.decode()) == (status, True), path


def test_the_log_explains_every_refusal():
    reasons = list(Reason)
    assert set(reasons[reasons.index(Reason.REMOVED) :]) <= WHY.keys()
