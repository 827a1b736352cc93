"""An HTTP camera on loopback, with MJPEG at /stream and single pictures at /snapshot."""

import base64
import contextlib
import hashlib
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from werkzeug.datastructures import Authorization

_FRAME_S = 0.02
_REALM, _NONCE = "camera", "4f1c"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "_Server"

    def do_GET(self) -> None:
        offered = self.headers.get("Authorization")
        self.server.offers.append(offered)
        if self.server.login and not self._is_right(offered):
            scheme = self.server.scheme
            challenge = f'{scheme} realm="{_REALM}", nonce="{_NONCE}", qop="auth"'
            self._answer(401, b"", {"WWW-Authenticate": challenge})
        elif self.path.startswith("/snapshot"):
            self._answer(200, self.server.next_jpeg(), {"Content-Type": "image/jpeg"})
        elif self.path.startswith("/stream"):
            self._stream(is_chunked=self.path.endswith("chunked"))
        elif self.path == "/moved":
            self._answer(302, b"", {"Location": "/stream"})
        else:
            self._answer(200 if self.path == "/" else 404, b"<html>A camera</html>", {})

    def log_message(self, *_: object) -> None:
        pass

    def _answer(self, status: int, body: bytes | None, headers: dict[str, str]) -> None:
        self.send_response(status)
        length = {} if body is None else {"Content-Length": str(len(body))}
        for name, value in (headers | length).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body or b"")

    def _stream(self, is_chunked: bool) -> None:
        """ESP32 boards send it in chunks, and with a length. Others have neither."""
        self.close_connection = True
        framing = {"Transfer-Encoding": "chunked"} if is_chunked else {"Connection": "close"}
        self._answer(200, None, {"Content-Type": "multipart/x-mixed-replace;boundary=b"} | framing)
        with contextlib.suppress(OSError):
            while not self.server.stopping.is_set():
                jpeg = self.server.next_jpeg()
                length = b"Content-Length: %d\r\n" % len(jpeg) * is_chunked
                part = b"\r\n--b\r\nContent-Type: image/jpeg\r\n%s\r\n%s" % (length, jpeg)
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part) if is_chunked else part)
                time.sleep(_FRAME_S)

    def _is_right(self, offered: str | None) -> bool:
        username, password = self.server.login
        if self.server.scheme == "Basic":
            return (
                offered == "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()
            )
        given = Authorization.from_header(offered)
        if given is None or given.type != "digest":
            return False
        secret, request = _md5(username, _REALM, password), _md5("GET", self.path)
        return given["response"] == _md5(
            secret, _NONCE, given["nc"], given["cnonce"], "auth", request
        )


def _md5(*parts: str) -> str:
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class _Server(ThreadingHTTPServer):
    next_jpeg: Callable[[], bytes]
    login: tuple[str, str] | None
    scheme: str
    offers: list[str | None]  # The Authorization header of each request.
    stopping: threading.Event

    def handle_error(self, *_: object) -> None:
        """A viewer may hang up at any time."""


@contextlib.contextmanager
def serving(
    port: int,
    next_jpeg: Callable[[], bytes],
    login: tuple[str, str] | None = None,
    scheme: str = "Basic",
    tls: ssl.SSLContext | None = None,
) -> Iterator[_Server]:
    with _Server(("127.0.0.1", port), _Handler) as server:
        server.next_jpeg, server.login, server.scheme = next_jpeg, login, scheme
        server.offers, server.stopping = [], threading.Event()
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()
