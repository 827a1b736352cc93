"""Every request of the API, made of the running daemon and checked against its own description."""

import re
from datetime import date
from urllib.parse import parse_qsl, urlsplit

import jsonschema
import pytest

from edgeface.config import DoorConfig
from edgeface.demo.scene import photo_path
from edgeface.web.api import API
from edgeface.web.pages import PAGES
from tests.support.web import PASSWORD, Client
from tools.harness.stage import FIVE, SIX, STRANGER, portrait
from tools.harness.waiting import eventually


class Described:
    """A client whose requests must succeed, and must be as the description says."""

    def __init__(self, client):
        self.client, self.description = client, client("GET", "/api/openapi.json")[1]
        paths = self.description["paths"]
        self.untried = {(method.upper(), path) for path in paths for method in paths[path]}

    def __call__(self, method, address, content=None, status=200):
        url, paths = urlsplit(address), self.description["paths"]
        [path] = [
            path
            for path in paths
            if re.fullmatch(re.sub("{.*?}", "[^/]+", path), url.path)
            and method.lower() in paths[path]
        ]
        operation = paths[path][method.lower()]
        self.untried.discard((method, path))
        known = {parameter["name"] for parameter in operation.get("parameters", ())}
        assert dict(parse_qsl(url.query)).keys() <= known
        if isinstance(content, dict):
            self._check(content, operation["requestBody"])
        answered, answer = self.client(method, address, content)
        assert answered == status, answer
        promised = operation["responses"]["200" if status == 200 else "default"]
        assert self.client.last_headers.get_content_type() in promised["content"]
        if isinstance(answer, dict):
            self._check(answer, promised)
        return answer

    def _check(self, value, described):
        schema = described["content"]["application/json"]["schema"]
        jsonschema.Draft202012Validator(schema | self.description).validate(value)


def test_every_request_is_as_described(admin, config, serve, monkeypatch):
    monkeypatch.setattr("edgeface.gallery.enrolment._CAPTURE_EVERY_S", 0)
    monkeypatch.setattr("edgeface.web.api.cards._LISTEN_S", 0)
    admin.accounts.set_password(PASSWORD)
    running = serve(door=DoorConfig(), journal=config.journal.changed(picture_days=1))
    api = Described(Client(running.port).log_in())
    photo = photo_path(FIVE, 1).read_bytes()
    api("POST", "/session", {"password": PASSWORD})

    five = "/api/people/" + api("POST", "/api/enroll?name=Five", photo)["person"]
    assert [face["name"] for face in api("POST", "/api/identify", photo)["faces"]] == ["Five"]
    assert api("POST", "/api/identify", b"text", status=422)["reason"] == "not_a_photo"
    staff = api("POST", "/api/groups", {"name": "Staff", "schedule": "Mon", "doors": ["all"]})
    api("POST", "/api/groups", {"name": "staff", "schedule": "always"}, status=409)
    api("PUT", "/api/groups", {"name": "Staff", "schedule": "Tue"})
    api("PATCH", "/api/groups/Staff", {"name": "Crew", "was": {"schedule": "Mon"}}, status=409)
    assert api("PATCH", "/api/groups/Staff", {"name": "Crew"})["id"] == staff["id"]
    feed = {
        "name": "Six",
        "external_id": "m-6",
        "groups": ["Crew"],
        "valid_until": "2031-01-02T12:00",
    }
    six = "/api/people/" + api("POST", "/api/people", feed | {"consent": "Form 6"})["person"]
    assert api("POST", "/api/people", {"name": "Six", "namesake": True})["person"] not in six
    assert [p["name"] for p in api("GET", "/api/people?group=Crew")["people"]] == ["Six"]
    assert api("GET", "/api/people?external_id=m-6")["total"] == 1
    assert api("PATCH", six, {"valid_until": None, "pin": "2580"})["has_pin"]
    assert "Crew" in api("PUT", "/api/groups/Crew/members/Five")["groups"]
    assert "Crew" not in api("DELETE", "/api/groups/Crew/members/Five")["groups"]
    assert api("POST", f"{six}/cards", {"card": "007"})["cards"] == ["7"]
    api("POST", f"{five}/cards", {"card": "7"}, status=409)
    assert api("GET", "/api/cards?search=7")["total"] == 1
    assert api("DELETE", f"{six}/cards/7")["cards"] == []
    assert api("POST", "/api/cards/read") == {"card": None}
    assert api("POST", "/api/import?dry_run=true", b"name\nNew\n")["created"] == ["New"]
    api("POST", "/api/import?update_only=true", b"name\nNew\n", status=400)

    running.stage.show(portrait(STRANGER))
    visit = "/api/visits/" + eventually(lambda: api("GET", "/api/visits")["visits"])[0]["visit"]
    api("GET", f"{visit}/picture")
    api("POST", f"{visit}/enroll", {"name": "Five"}, status=409)
    assert api("POST", f"{visit}/enroll", {"name": "Eleven", "groups": []})["groups"] == []
    assert api("GET", visit)["name"] == "Eleven"
    api("DELETE", f"{visit}/picture")
    running.stage.show(portrait(SIX))
    assert api("POST", f"/api/capture?person={six[12:]}")["added"] >= 1
    capture = "/api/captures/" + api("POST", "/api/captures")["id"]
    api("POST", f"{capture}/approve?name=Early", status=409)
    eventually(lambda: api("POST", capture)["finished"])
    api("GET", f"{capture}/0")
    api("POST", f"{capture}/approve?person={six[12:]}")
    api("DELETE", "/api/captures/" + api("POST", "/api/captures")["id"])
    assert api("POST", "/api/camera/aim").keys() == {"aim", "light", "focus"}

    assert api("POST", "/api/door/unlock") == {"unlocked": True, "relay": False}
    assert api("PUT", "/api/mode", {"mode": "lockdown"})["doors"][0]["mode"] == "lockdown"
    api("POST", "/api/door/unlock", status=400)
    api("PUT", "/api/doors/porch/mode", {"mode": "normal"})
    assert api("PATCH", "/api/doors/porch", {"accepts": ["card"]})["accepts"] == ["card"]
    api("DELETE", "/api/doors/porch", status=400)
    api("POST", "/api/holidays", {"date": "2030-12-25"})
    api("POST", "/api/administrators", {"name": "Desk", "password": PASSWORD})
    api("POST", "/api/keys", {"name": "Feed"})
    entries = "/api/timesheets/Five/entries"
    entry = api("POST", entries, {"direction": "in", "time": f"{date.today()}T00:00"})["entry"]
    api("PATCH", f"{entries}/{entry}", {"direction": "out"})
    api("DELETE", f"{entries}/{entry}")
    for path in (
        *(five, f"{five}/access", f"{five}/photos", f"{five}/photos/0", f"{five}/export"),
        *(f"/api/{name}" for name in ("groups", "groups/Crew", "doors", "doors/porch", "holidays")),
        *(f"/api/{name}" for name in ("events", "events.csv", "attendance.csv", "audit", "health")),
        *(f"/api/{name}" for name in ("camera", "camera.jpg", "capture", "keys", "administrators")),
        *(f"/api/timesheets{end}" for end in ("", ".csv", ".xlsx", "/Five")),
        *("/api/present", "/api/settings", "/api/openapi.json"),
    ):
        api("GET", path)
    api("DELETE", "/api/holidays/2030-12-25")
    assert api("PATCH", "/api/administrators/Desk", {"role": "everything"})["role"] == "everything"
    api("PATCH", "/api/administrators/admin", {"password": "no current one"}, status=403)
    api("DELETE", "/api/administrators/Desk")
    api("DELETE", "/api/keys/Feed")
    api("POST", "/api/clock/confirm")
    assert api("POST", "/api/restore?dry_run=true", api("POST", "/api/backup", {}))["people"] == 4
    assert api("DELETE", f"{five}/photos/0")["samples"] == 0
    assert api("DELETE", f"{six}/face")["consent"] is None
    api("DELETE", six)
    api("DELETE", "/api/groups?name=Crew")
    api("PUT", "/api/password", {"password": "another long one"})
    # Changing settings needs a config file, which test_settings_pages.py has.
    assert {path.split("/")[2] for _, path in api.untried} <= {"settings"}


@pytest.mark.parametrize("kind", ["key", "administrator"])
def test_the_people_role_reads_and_changes_nothing_else(admin, serve, kind):
    admin.accounts.add("Desk", PASSWORD, "people")
    client = Client(serve().port, admin.accounts.add_key("Feed", "people")[1])
    if kind == "administrator":
        client.log_in("Desk")
    closed = (
        "settings|welcome|administrators|keys|backup|restore|unlock|audit|mode|clock|export|aim"
    )
    for prefix, topics in (("/api", API), ("/admin", PAGES)):
        for route in (route for routes in topics for route in routes):
            path = prefix + re.sub("<.*?>", "1", route.path)
            changes_a_rule = route.method != "GET" and re.fullmatch(
                "/(groups|doors|holidays)(/<.*>)?", route.path
            )
            if re.search(closed, path) or (changes_a_rule and "members" not in path):
                assert client(route.method, path, {})[0] == 403, (route.method, path)
    assert client("POST", "/api/import", b"name,groups,schedule\nAda,All,always\n")[0] in (400, 403)
    assert client("GET", "/api/groups") == (200, {"groups": []})
    assert client("POST", "/api/people", {"name": "Ada"})[0] == 200
