"""Serves the pages on threads of their own. Any address but loopback gets TLS."""

import contextlib
import dataclasses
import functools
import logging
import threading
from collections.abc import Iterator, Mapping

from flask import Flask

from edgeface.config import WebConfig
from edgeface.errors import EdgefaceError
from edgeface.runtime.station import SharedParts, Station
from edgeface.runtime.supervisor import Supervisor
from edgeface.store.clock import Clock
from edgeface.store.database import Database
from edgeface.system.notify import is_unattended
from edgeface.system.worker import Worker
from edgeface.web.app import create_app
from edgeface.web.context import Context
from edgeface.web.guards import is_loopback, own_names
from edgeface.web.listener import Listener, Tls
from edgeface.web.login import Login

log = logging.getLogger(__name__)


@contextlib.contextmanager
def serving(
    web: WebConfig,
    shared: SharedParts,
    stations: Mapping[str, Station],
    supervisor: Supervisor | None,
) -> Iterator[None]:
    with contextlib.ExitStack() as servers:
        config = shared.config
        # Two connections: a backup or an import must not keep anyone waiting at the kiosk.
        database, kiosks = (
            servers.enter_context(contextlib.closing(Database(config.data_dir))) for _ in range(2)
        )
        login, clock = Login(config, database), Clock(database, config.timezone)
        context = Context(
            config, web, database, shared.models, shared.gallery, stations, login, clock, supervisor
        )
        app = create_app(context, dataclasses.replace(context, database=kiosks))
        for address in context.web.addresses:
            site = _Address(address, app, context)
            servers.callback(site.close)
            try:
                site.open()
            except EdgefaceError:
                if not is_unattended(shared.config):
                    raise
                # The network may not be up yet, and the door must not wait for it.
                retrying = Worker(f"web {site.name}", site.open, shared.outputs.faults, "web")
                servers.callback(retrying.close)
                retrying.start()
        yield


class _Address:
    """One address that the pages are served on."""

    def __init__(self, address: tuple[str, int], app: Flask, context: Context) -> None:
        self._address, self._app, self._context = address, app, context
        self.name = "{}:{}".format(*address)
        self._server: Listener | None = None

    def open(self, _: list[None] | None = None) -> None:
        host = self._address[0]
        server = Listener(self._address, self._app)
        try:
            if not is_loopback(host):
                server.ssl_adapter = _tls(self._context)
            server.prepare()
        except (OSError, ValueError) as error:
            raise EdgefaceError(f"Cannot serve on {self.name}: {error}.") from error
        self._server = server
        threading.Thread(target=server.serve, name="web", daemon=True).start()
        scheme, name = (
            "https" if server.ssl_adapter else "http",
            f"[{host}]" if ":" in host else host,
        )
        url = f"{scheme}://{name}:{server.bind_addr[1]}"
        log.info("The kiosk is at %s/ and administration at %s/admin", url, url)

    def close(self) -> None:
        if self._server:
            self._server.stop()


def _tls(context: Context) -> Tls:
    web = context.web
    if web.cert_file:
        return Tls(str(web.cert_file), str(web.key_file or web.cert_file))
    from edgeface.web.certificate import self_signed  # Its library takes 7 MB.

    path = context.config.data_dir / "web.pem"
    _announce(self_signed(path, own_names(web.host_names)))
    return Tls(str(path), str(path))


@functools.cache  # Once, however often the address is tried.
def _announce(fingerprint: str) -> None:
    log.info("The certificate's SHA-256 is %s", fingerprint)
