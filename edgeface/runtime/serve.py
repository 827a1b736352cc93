"""Runs one daemon after another: after damage or new settings, and under systemd until one starts."""

import gc
import logging
import threading
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

from edgeface.config import Config
from edgeface.errors import EdgefaceError, explain
from edgeface.runtime.daemon import Daemon, Ending
from edgeface.runtime.last_pins import last_pins, remember_pins
from edgeface.runtime.standby import Standby
from edgeface.store.database import DamagedError, StorageError
from edgeface.system.notify import is_service

if TYPE_CHECKING:
    from edgeface.runtime.supervisor import Supervisor

RETRY_S = 15.0

log = logging.getLogger(__name__)


def await_config(read: Callable[[], Config], stop: threading.Event) -> Config | None:
    """A service waits for its config to be mended, with the exit buttons working. None if stopped."""
    told = ""
    with closing(Standby(last_pins() or Config())) as standby:
        while not stop.is_set():
            try:
                return read()
            except EdgefaceError as error:
                if not is_service():
                    raise
                told = _stand_by(standby, str(error), told)
                stop.wait(RETRY_S)
    return None


def serve(config: Config, stop: threading.Event, start: Callable[[Standby], Daemon]) -> None:
    """Until `stop` is set or the video ends. `start` makes a Daemon, and hands it the standby."""
    told, has_met_damage = "", False
    remember_pins(config)
    with closing(Standby(config)) as standby:
        while not stop.is_set():
            try:
                daemon = start(standby)
            except Exception as error:
                # A large database is not read through at the start, unless it is known to be damaged.
                if isinstance(error, DamagedError) and not has_met_damage:
                    has_met_damage = True
                    continue
                if not is_service():
                    raise
                told = _stand_by(standby, explain(error, "Starting"), told)
                stop.wait(RETRY_S)
                continue
            told, has_met_damage = "", False
            try:
                with daemon:
                    daemon.run(stop)
            except StorageError:  # Closing the last visits still reads the database.
                if not daemon.must_restart:
                    raise
            if not daemon.must_restart:
                return
            standby.begin("Starting again.")


def supervise(
    supervisor: "Supervisor", stop: threading.Event, start: Callable[[Config, Standby], Daemon]
) -> None:
    """`serve`, and again with each config that the pages try, keep or undo."""

    def is_outdated() -> bool:
        return supervisor.config is not supervisor.running

    def begin(standby: Standby) -> Daemon:
        # A small board has no room for the last daemon's models beside the next one's.
        supervisor.restart = lambda: None
        gc.collect()
        try:
            daemon = start(supervisor.running, standby)
        except Exception as error:
            supervisor.did_not_start(explain(error, "Starting"))
            raise
        supervisor.restart = daemon.restart
        if problem := daemon.outputs.faults.active.get("web"):  # Nobody could press Undo.
            supervisor.did_not_start(problem)
        if is_outdated():
            daemon.restart()
        return daemon

    while True:
        supervisor.running = supervisor.config
        try:
            serve(supervisor.running, Ending(stop, is_outdated), begin)
        except Exception:
            if not is_outdated():
                raise
        if stop.is_set() or not is_outdated():
            return


def _stand_by(standby: Standby, problem: str, told: str) -> str:
    if problem != told:
        log.error("%s Until it starts, only exit buttons work.", problem)
    standby.begin(problem)
    return problem
