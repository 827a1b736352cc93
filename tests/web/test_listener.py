"""Slow and idle clients of the daemon's own listener keep nobody waiting."""

import contextlib
import http.client
import socket
import ssl

import pytest

from edgeface.web import listener, server
from tests.support.web import Client

UNFINISHED = (
    b"",
    b"GET /session HTTP/1.1\r\nHost: local",
    b"POST /session HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    b"Content-Length: 100\r\n\r\n{",
)


@pytest.fixture
def stall(monkeypatch):
    """The server would wait for these for ever, so that a request held up by them never ends."""
    create = listener.Listener.__init__

    def patient(self, *arguments):
        create(self, *arguments)
        self.timeout = 3600

    monkeypatch.setattr(listener.Listener, "__init__", patient)
    with contextlib.ExitStack() as sockets:

        def stall(port, start):
            sockets.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(start)

        yield stall


def test_more_slow_clients_than_the_limit_do_not_block_the_kiosk(stall, serve):
    port = serve().port
    for number in range(listener.MOST_REQUESTS + 20):
        stall(port, UNFINISHED[number % len(UNFINISHED)])
    assert Client(port)("GET", "/kiosk/state")[0] == 200


def test_an_idle_connection_does_not_stall_tls(stall, serve, config, monkeypatch):
    monkeypatch.setattr(server, "is_loopback", lambda host: False)
    port = serve().port
    for start in (b"", b"\x16\x03\x01"):
        stall(port, start)
    trust = ssl.create_default_context(cafile=config.data_dir / "web.pem")
    with contextlib.closing(http.client.HTTPSConnection("127.0.0.1", port, context=trust)) as link:
        for _ in range(2):
            link.request("GET", "/session")
            assert b"needs_setup" in link.getresponse().read()


def test_a_refused_upload_is_read_past_and_answered(serve):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", serve().port)) as link:
        for _ in range(2):
            link.request("POST", "/api/enroll?name=A", bytes(5_000_000))
            assert link.getresponse().read() == b'{"error":"Log in first."}\n'
