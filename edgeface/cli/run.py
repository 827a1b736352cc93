"""`run` and `demo`."""

import contextlib
import logging
import signal
import threading
from argparse import Namespace
from typing import TYPE_CHECKING

import msgspec

from edgeface.capture.frame import Source
from edgeface.cli import console
from edgeface.cli.state import open_admin
from edgeface.config import Config, WebConfig, load_config
from edgeface.config.file import config_file
from edgeface.errors import NotAllowedError
from edgeface.events import Event
from edgeface.runtime.daemon import Daemon
from edgeface.runtime.serve import await_config, serve, supervise
from edgeface.runtime.standby import Standby
from edgeface.store.database import StorageError
from edgeface.store.people import People
from edgeface.system import memory

if TYPE_CHECKING:
    from edgeface.runtime.supervisor import Supervisor

log = logging.getLogger(__name__)


def run(args: Namespace) -> int:
    def override(config: Config) -> Config:
        return config.with_overrides(args.source, args.mqtt, args.web)

    stop = _stop_on_signals()
    if not (config := await_config(lambda: override(load_config(args.config)), stop)):
        return 0
    file, supervisor = config_file(args.config), None
    if config.web and file:
        from edgeface.runtime.supervisor import Supervisor

        supervisor = Supervisor(file, config, override)
    _serve(config, stop, args.json, supervisor=supervisor)
    return 0


def demo(args: Namespace) -> int:
    from edgeface.demo import MEMBERS, demo_config, demo_scene

    own = Config()
    with contextlib.suppress(NotAllowedError):  # It needs nothing of the service's.
        own = load_config(args.config)
    own = own.with_overrides(mqtt=args.mqtt, web=args.web)
    web = (own.web or WebConfig()) if args.kiosk or args.web else None
    with demo_config(own, web) as config:
        log.info("Enrolled %s. They and one stranger now pass the camera.", ", ".join(MEMBERS))
        _serve(config, _stop_on_signals(), args.json, demo_scene(real_time=bool(web)))
    return 0


def set_password(args: Namespace) -> int:
    with open_admin(args) as admin:
        admin.accounts.set_password(console.ask_secret("New password"))
    return console.result(
        args, {"password": "set"}, "The password is set, and everyone is logged out."
    )


def _stop_on_signals() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop


def _serve(
    config: Config,
    stop: threading.Event,
    as_json: bool,
    source: Source | None = None,
    supervisor: "Supervisor | None" = None,
) -> None:
    memory.share_one_heap()

    def show(event: Event) -> None:
        try:
            if as_json:
                console.say_json(msgspec.to_builtins(event))
            else:
                console.say(console.event_line(event, config.zone, bool(config.stations)))
        except BrokenPipeError:
            console.discard_output()
            stop.set()

    def start(latest: Config, standby: Standby) -> Daemon:
        nonlocal config
        config = latest
        daemon = Daemon(config, show, source, standby=standby, supervisor=supervisor)
        with contextlib.suppress(StorageError):
            if not People(daemon.shared.database).count():
                log.warning("Nobody is enrolled yet. Add someone with: edgeface enroll NAME PHOTO")
        return daemon

    if supervisor:
        supervise(supervisor, stop, start)
    else:
        serve(config, stop, lambda standby: start(config, standby))
