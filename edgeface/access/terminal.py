"""A whole door: access decisions, the lock and the keypad, as the daemon uses them."""

import threading
from collections.abc import Sequence
from typing import Unpack

from edgeface.access.attempts import Access
from edgeface.access.challenge import Challenge, Direction
from edgeface.access.policy import Credential
from edgeface.access.reasons import Reason
from edgeface.access.rules import Rules
from edgeface.capture.frame import Source
from edgeface.config import Config, DoorConfig
from edgeface.errors import EdgefaceError
from edgeface.events import Details, Emit, EventType
from edgeface.faults import Faults
from edgeface.hardware.keypad import read_keypad
from edgeface.hardware.lock import Lock, NoWiring, Wiring
from edgeface.hardware.signals import Signal
from edgeface.hardware.wiring import GpioWiring
from edgeface.identity.recogniser import Recogniser
from edgeface.identity.visits import Visit
from edgeface.store.clock import Clock
from edgeface.store.database import Database
from edgeface.store.own_doors import OwnDoors

_POLL_S = 0.025


class Terminal:
    def __init__(
        self,
        config: Config,
        door: DoorConfig,
        source: Source,
        recogniser: Recogniser,
        database: Database,
        emit: Emit,
        faults: Faults,
    ) -> None:
        self._door = door
        self._source = source
        self._emit = emit
        self._faults = faults
        self.clock = Clock(database, config.timezone)
        self._wiring: Wiring = (
            GpioWiring(door, config.data_dir, faults) if source.is_live else NoWiring()
        )
        self._lock = Lock(door, self._wiring, emit)

        def new_challenge(person_id: str, now_s: float, direction: Direction | None) -> Challenge:
            return Challenge(
                recogniser, person_id, now_s, door.liveness, direction, config.camera.mirror
            )

        own = OwnDoors(database)
        self.rules = Rules(
            database, lambda: own.id_of(config.device), self.clock.local_time, recogniser.has_sface
        )
        self.access = Access(
            self.rules,
            new_challenge,
            self._lock.unlock,
            self._announce,
        )
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._tend_lock, name="lock", daemon=True)]
        if door.keypad:
            keypad = (door.keypad, self.access.enter_pin, faults, self._stop)
            self._threads.append(threading.Thread(target=read_keypad, args=keypad, daemon=True))
        self._threads = self._threads if source.is_live else []
        for thread in self._threads:
            thread.start()

    def step(self, visits: Sequence[Visit], now_s: float) -> None:
        self.access.step(visits, now_s)
        self._lock.signals.ask(Signal.ANSWER if self.access.is_prompting else Signal.NOTHING, now_s)
        if not self._source.is_live:
            self._lock.step(now_s)

    def unlock(self, credential: Credential) -> None:
        """On an administrator's word or a signed command, from any thread."""
        decision = self.rules.decide(None, {credential})
        if not decision.is_granted:
            self._emit("denied", reason=decision.reason)
            raise EdgefaceError("The door is in lockdown.")
        if not self._lock.unlock(self._source.now_s()):
            self._emit("denied", reason=Reason.RELAY_FAULT)
            raise EdgefaceError("The relay did not answer.")
        self._emit("granted", reason=decision.reason)

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()
        self._wiring.close()

    def _announce(self, type: EventType, /, **details: Unpack[Details]) -> None:
        if type == "denied":
            self._lock.signals.refuse(self._source.now_s())
        self._emit(type, **details)

    def _tend_lock(self) -> None:
        """On its own thread, so that the exit button works while recognition hangs."""
        while not self._stop.wait(_POLL_S):
            try:
                self._lock.step(self._source.now_s())
            except Exception as error:  # The exit button must outlive any one failed read.
                self._faults.report("door", f"The door's pins failed: {error!r}.", "pins")
            else:
                self._faults.clear("door", "pins")


def missing_proof(
    door: DoorConfig, has_sface: bool, has_kiosk: bool, database: Database
) -> str | None:
    """Why this door can grant nobody, with the command that mends it."""
    has_pins = database.query(
        "SELECT 1 FROM people WHERE json_extract(value, '$.pin_hash') IS NOT NULL LIMIT 1"
    )
    if has_sface or (has_pins and (door.keypad or has_kiosk)):
        return None
    return (
        "This door can grant nobody: it has neither SFace nor PINs with a keypad or kiosk. "
        "Run: edgeface models install sface"
    )
