"""Runs one daemon after another: a new one after damage, and under systemd until one starts."""

import logging
import threading
from collections.abc import Callable
from contextlib import closing

from edgeface.config import Config
from edgeface.errors import explain
from edgeface.runtime.daemon import Daemon
from edgeface.runtime.standby import Standby
from edgeface.store.database import StorageError
from edgeface.system.notify import is_service

RETRY_S = 15.0

log = logging.getLogger(__name__)


def serve(config: Config, stop: threading.Event, start: Callable[[Standby], Daemon]) -> None:
    """Until `stop` is set or the video ends. `start` makes a Daemon, and hands it the standby."""
    told = ""
    with closing(Standby(config)) as standby:
        while not stop.is_set():
            try:
                daemon = start(standby)
            except Exception as error:
                if not is_service():
                    raise
                problem = explain(error, "Starting")
                if problem != told:
                    log.error("%s Until it starts, only exit buttons work.", told := problem)
                standby.begin(problem)
                stop.wait(RETRY_S)
                continue
            told = ""
            try:
                with daemon:
                    daemon.run(stop)
            except StorageError:  # Closing the last visits still reads the database.
                if not daemon.must_restart:
                    raise
            if not daemon.must_restart:
                return
            standby.begin("Starting again.")
