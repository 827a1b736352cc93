import io
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest

from edgeface.events import Event, timestamp
from edgeface.store.history import History
from tests.support.web import PASSWORD, Client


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
