"""Serves the pages on threads of their own. Any address but loopback gets TLS."""

import contextlib
import logging
import threading
from collections.abc import Iterator, Mapping

from cheroot import wsgi
from cheroot.ssl.builtin import BuiltinSSLAdapter

from edgeface.config import WebConfig
from edgeface.errors import EdgefaceError
from edgeface.runtime.station import SharedParts, Station
from edgeface.store.database import Database
from edgeface.web.app import create_app
from edgeface.web.context import Context
from edgeface.web.guards import is_loopback, own_names

_THREADS = 8

log = logging.getLogger(__name__)


class _Server(wsgi.Server):
    max_request_header_size = 16_000

    def error_log(self, msg: str = "", level: int = 20, traceback: bool = False) -> None:
        log.debug("%s", msg, exc_info=traceback)  # Mostly browsers that distrust the certificate.


@contextlib.contextmanager
def serving(web: WebConfig, shared: SharedParts, stations: Mapping[str, Station]) -> Iterator[None]:
    with contextlib.ExitStack() as servers:
        database = servers.enter_context(contextlib.closing(Database(shared.config.data_dir)))
        context = Context(shared.config, web, database, shared.models, shared.gallery, stations)
        app = create_app(context)
        for host, port in context.web.addresses:
            server = _Server(
                (host, port), app, _THREADS, server_name="edgeface", shutdown_timeout=1
            )
            try:
                if not is_loopback(host):
                    server.ssl_adapter = _tls(context)
                server.prepare()
            except (OSError, ValueError) as error:
                raise EdgefaceError(f"Cannot serve on {host}:{port}: {error}.") from error
            servers.callback(server.stop)
            threading.Thread(target=server.serve, name="web", daemon=True).start()
            scheme, name = (
                "https" if server.ssl_adapter else "http",
                f"[{host}]" if ":" in host else host,
            )
            url = f"{scheme}://{name}:{server.bind_addr[1]}"
            log.info("The kiosk is at %s/ and administration at %s/admin", url, url)
        yield


def _tls(context: Context) -> BuiltinSSLAdapter:
    web = context.web
    if web.cert_file:
        return BuiltinSSLAdapter(str(web.cert_file), str(web.key_file or web.cert_file))
    from edgeface.web.certificate import self_signed  # Its library takes 7 MB.

    path = context.config.data_dir / "web.pem"
    log.info("The certificate's SHA-256 is %s", self_signed(path, own_names(web.host_names)))
    return BuiltinSSLAdapter(str(path), str(path))
