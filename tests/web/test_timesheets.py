import io
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest
from playwright.sync_api import expect

from edgeface.events import Event, timestamp
from edgeface.store.history import History
from tests.support.web import PASSWORD, Client, looks_right, press, sees


@pytest.fixture
def site(admin, serve):
    """Ada forgot to check out this morning's first shift, and is back."""
    admin.accounts.set_password(PASSWORD)
    ada, now = admin.people.add("Ada <b>"), datetime.now(UTC).replace(second=0, microsecond=0)
    times = [now - timedelta(hours=ago) for ago in (5, 1)]
    events = [
        Event(1, f"e{n}", "checked_in", timestamp(time), "porch", person=ada.id)
        for n, time in enumerate(times)
    ]
    History(admin.database).append(events, unsent=False)
    running = serve(timezone="Asia/Kathmandu")
    running.ada, running.began = ada, times[0].astimezone(running.daemon.config.zone)
    return running


def test_hours_through_the_api(site):
    call, began = Client(site.port).log_in(), site.began
    period, entries = f"?since={began:%Y-%m-%d}", f"/api/timesheets/{site.ada.id}/entries"
    assert [each["name"] for each in call("GET", "/api/present")[1]["present"]] == ["Ada <b>"]
    assert "missing_check_out" in call("GET", f"/api/timesheets{period}")[1]["totals"][0]["notes"]
    left = f"{began + timedelta(hours=3):%Y-%m-%d %H:%M}"
    assert call("POST", entries, {"direction": "out", "time": left})[0] == 200
    assert call("PATCH", f"{entries}/e0", {"note": "seen", "version": "e0"})[0] == 200
    assert call("DELETE", f"{entries}/e0?version=e0")[0] == 409
    assert call("DELETE", f"{entries}/nothing")[0] == 404
    assert call("GET", f"/api/timesheets/{site.ada.id}{period}")[1]["hours"] == 3
    assert f"{began:%H:%M:%S}".encode() in call("GET", f"/api/timesheets.csv{period}")[1]
    book = openpyxl.load_workbook(io.BytesIO(call("GET", f"/api/timesheets.xlsx{period}")[1]))
    assert call.last_headers["Content-Disposition"].endswith("=timesheet.xlsx")
    assert book["Totals"]["D2"].value == 3
    assert "/api/present" in call("GET", "/api/openapi.json")[1]["paths"]


def test_from_the_roll_call_to_a_correction(site, open_admin):
    began, page = site.began, open_admin(site, "/present")
    sees(page, "1 person")
    sees(page, f"{began + timedelta(hours=4):%H:%M}")
    looks_right(page, "present")
    page.emulate_media(media="print")
    expect(page.get_by_role("columnheader", name="Safe")).to_be_visible()
    expect(page.get_by_role("button")).to_have_count(0)
    page.emulate_media(media="screen")

    page.goto(f"{site.url}/admin/timesheets?since={began:%Y-%m-%d}&missing=true")
    sees(page, "Missing check-out")
    looks_right(page, "timesheets")
    page.get_by_role("link", name="Ada <b>").click()
    page.get_by_label("When").fill(f"{began + timedelta(hours=3):%Y-%m-%dT%H:%M}")
    press(page, "Add")
    sees(page, "3.00")
    first = page.locator("#entries li").last
    first.get_by_text("Correct", exact=True).click()
    first.get_by_label("New time").fill(f"{began + timedelta(minutes=30):%Y-%m-%dT%H:%M}")
    first.get_by_label("Why").fill("late bus")
    looks_right(page, "timesheet")
    press(page, "Save")
    sees(page, "2.50")
    sees(page, f"Before: Check-in, {began:%a} {began.day} {began:%b %Y %H:%M}")
    with page.expect_download() as download:
        press(page, "Export CSV")
    assert ",2.5," in download.value.path().read_text()
