"""Cheroot, arranged so that no slow or idle client can keep another waiting."""

import contextlib
import logging
import socket
import threading
import time
from collections import Counter
from typing import Any

from cheroot import server, wsgi
from cheroot.ssl.builtin import BuiltinSSLAdapter

MOST_REQUESTS = 64  # Under way at once, on one address of this machine.
_CHUNK_BYTES = 65_536
_LAST_ANSWERS_S = 3

log = logging.getLogger(__name__)


class Tls(BuiltinSSLAdapter):
    """Leaves the handshake to the first read. Cheroot would do it on the thread that accepts."""

    def wrap(self, sock: socket.socket) -> tuple[socket.socket, dict[str, str]]:
        wrapped = self.context.wrap_socket(sock, server_side=True, do_handshake_on_connect=False)
        return wrapped, {"wsgi.url_scheme": "https", "HTTPS": "on"}


class _Request(server.HTTPRequest):
    def send_headers(self) -> None:
        # Cheroot would read all of a refused upload into memory at once.
        unread: Any = self.rfile
        while getattr(unread, "remaining", 0) > 0 and int(self.status[:3]) != 413:
            if not unread.read(_CHUNK_BYTES):
                self.close_connection = True
                break
        super().send_headers()


class _Connection(server.HTTPConnection):
    RequestHandlerClass = _Request


class Listener(wsgi.Server):
    """A thread for each request. Past the limit, the address with the most loses its oldest."""

    ConnectionClass = _Connection
    max_request_header_size = 16_000

    def __init__(self, address: tuple[str, int], app: Any) -> None:
        super().__init__(address, app, server_name="edgeface", request_queue_size=MOST_REQUESTS)
        self.requests.min = 0  # Its own pool stays empty.
        # Cheroot lists each server there for ever, and with it the whole daemon and its models.
        getattr(logging, "statistics", {}).pop(f"Cheroot HTTPServer {id(self)}", None)
        self._busy: dict[server.HTTPConnection, threading.Thread] = {}  # Oldest first.
        self._lock = threading.Lock()

    def process_conn(self, conn: server.HTTPConnection) -> None:
        thread = threading.Thread(target=self._serve, args=(conn,), name="request", daemon=True)
        with self._lock:
            if len(self._busy) >= MOST_REQUESTS:
                [(greediest, _)] = Counter(c.remote_addr for c in self._busy).most_common(1)
                oldest = next(c for c in self._busy if c.remote_addr == greediest)
                del self._busy[oldest]
                _hang_up(oldest, socket.SHUT_RDWR)
            thread.start()
            self._busy[conn] = thread

    def stop(self) -> None:
        """Answers that are under way may still go out."""
        super().stop()
        with self._lock:
            busy = self._busy.copy()
        for conn in busy:
            _hang_up(conn, socket.SHUT_RD)
        deadline_s = time.monotonic() + _LAST_ANSWERS_S
        for thread in busy.values():
            thread.join(max(deadline_s - time.monotonic(), 0))

    def error_log(self, msg: str = "", level: int = 20, traceback: bool = False) -> None:
        log.debug("%s", msg, exc_info=traceback)  # Mostly browsers that distrust the certificate.

    def _serve(self, conn: server.HTTPConnection) -> None:
        stays_open = False
        try:
            stays_open = conn.communicate()  # type: ignore[no-untyped-call]
        except Exception:
            log.debug("A connection failed.", exc_info=True)
        with self._lock:
            self._busy.pop(conn, None)
        with contextlib.suppress(OSError, ValueError, KeyError):  # It may have been hung up on.
            self.put_conn(conn) if stays_open else conn.close()


def _hang_up(conn: server.HTTPConnection, how: int) -> None:
    with contextlib.suppress(OSError):
        # Beneath any TLS, which its own thread is still using.
        socket.socket.shutdown(conn.socket, how)
