import contextlib
import http.client
import re
import socket
import ssl

import cv2
import pytest

from edgeface.demo.scene import photo_path
from edgeface.web import server
from tests.support.web import PASSWORD, Client
from tools.harness.stage import EMPTY, FIVE, TEN, jpeg, portrait
from tools.harness.waiting import eventually


@pytest.fixture
def site(serve, admin, monkeypatch):
    admin.accounts.set_password(PASSWORD)
    apps, create = [], server.create_app
    monkeypatch.setattr(
        server, "create_app", lambda *contexts: apps.append(create(*contexts)) or apps[0]
    )
    running = serve()
    running.flask, running.client = apps[0], Client(running.port)
    return running


def test_every_route_refuses_a_visitor(site):
    rules = [r for r in site.flask.url_map.iter_rules() if r.rule.startswith(("/api", "/admin"))]
    assert len(rules) > 40
    for rule in rules:
        for method in rule.methods - {"HEAD"}:
            status, answer = site.client(
                method, re.sub("<.*?>", "1", rule.rule), Authorization="Bearer x"
            )
            assert status == 401 if rule.rule.startswith("/api") else b'id="login"' in answer


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site"},
    ],
)
def test_other_sites_get_nothing_even_with_a_session(site, headers):
    site.client.log_in()
    for method, path in (
        ("GET", "/kiosk/state"),
        ("GET", "/kiosk/frame.jpg"),
        ("POST", "/api/clock/confirm"),
    ):
        assert (site.client(method, path)[0], site.client(method, path, **headers)[0]) == (200, 403)


def test_the_kiosk_is_for_this_machine_only(site):
    visitor = site.flask.test_client()
    for path in ("/", "/kiosk/state", "/kiosk/frame.jpg"):
        assert visitor.get(path, environ_base={"REMOTE_ADDR": "192.0.2.7"}).status_code == 403
        assert site.client("GET", path, X_Forwarded_For="192.0.2.7")[0] == 403


def test_guessing_is_slowed_and_a_new_password_ends_sessions(site, admin):
    site.client.log_in()
    assert (
        "HttpOnly" in site.client.last_headers["Set-Cookie"]
        and "Strict" in site.client.last_headers["Set-Cookie"]
    )
    admin.accounts.set_password("another long one")
    assert site.client("GET", "/api/people")[0] == 401
    assert [site.client("POST", "/session", {"password": "guess"})[0] for _ in range(6)] == [
        401
    ] * 5 + [429]


def test_a_new_installation_cannot_be_claimed_without_the_code(serve):
    client = Client(serve().port)
    assert client("POST", "/session", {"password": PASSWORD})[0] == 401
    assert client("GET", "/session")[1] == {"logged_in": False, "needs_setup": True}


def test_any_address_but_loopback_means_tls(serve, config, monkeypatch):
    monkeypatch.setattr(server, "is_loopback", lambda host: False)
    running = serve()
    trust = ssl.create_default_context(cafile=config.data_dir / "web.pem")
    link = http.client.HTTPSConnection("127.0.0.1", running.port, context=trust)
    link.request("GET", "/session")
    assert link.getresponse().status == 200
    link.close()
    with socket.create_connection(("127.0.0.1", running.port), 30) as plain:
        plain.sendall(b"GET /session HTTP/1.0\r\n\r\n")
        with contextlib.suppress(ConnectionResetError):
            assert b" 200 " not in plain.recv(100)


def test_enrolling_changing_and_erasing(site):
    client = site.client.log_in()
    status, person = client("POST", "/api/enroll?name=Zo%C3%AB", photo_path(TEN, 1).read_bytes())
    path = f"/api/people/{person['person']}"
    assert (status, person["name"]) == (200, "Zoë")
    assert client("POST", "/api/enroll?name=B", jpeg(EMPTY)) == (
        422,
        {"error": "no face was found", "reason": "no_face"},
    )
    assert client("POST", "/api/enroll?name=B", b"", Content_Length="50000000")[0] == 413
    for bad in ({"pin": "12"}, {"groups": ["missing"]}, {"pin_hash": "x"}, {"valid_from": "soon"}):
        assert client("PATCH", path, bad)[0] == 400
    assert client("PATCH", path, {"suspended": True})[1]["suspended"]
    assert client("GET", "/api/people?search=ZO")[1]["total"] == 1
    assert client("GET", f"{path}/photos/0")[1].startswith(b"\xff\xd8")
    assert client("POST", "/api/backup", {})[1].startswith(b"edgeface backup 2 plain")
    assert [client("DELETE", path)[0] for _ in range(2)] == [200, 404]


def test_video_is_encoded_only_for_a_viewer_and_a_stuck_one_stops_nothing(
    members, site, monkeypatch
):
    encoded, encode = [], cv2.imencode
    monkeypatch.setattr(cv2, "imencode", lambda *a: encoded.append(1) or encode(*a))
    site.stage.show(portrait(TEN))
    site.await_event("unknown")
    assert not encoded
    with socket.create_connection(("127.0.0.1", site.port)) as stuck:
        stuck.sendall(b"GET /kiosk/frame.jpg HTTP/1.1\r\nHost: localhost\r\n\r\n" * 50)
        eventually(lambda: encoded)
        site.stage.show(portrait(FIVE))
        assert site.await_event("identified").name == "Five"
