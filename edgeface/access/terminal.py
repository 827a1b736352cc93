"""A whole door: the attempts, the lock, the light and the keypad, as a station uses them."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from edgeface.access.attempt import Grant, Means
from edgeface.access.attempts import Access
from edgeface.access.challenge import Challenge
from edgeface.access.cues import Plan, draw_plan
from edgeface.access.policy import Credential, Mode, mode_of
from edgeface.access.prompt import Prompt, Step
from edgeface.access.reasons import Reason
from edgeface.access.rules import Rules
from edgeface.capture.frame import Source
from edgeface.config import Config, DoorConfig
from edgeface.errors import EdgefaceError
from edgeface.events import Emit
from edgeface.faults import Faults
from edgeface.hardware.keypad import Key, read_keypad
from edgeface.hardware.lock import Lock, NoWiring, Wiring
from edgeface.hardware.signals import Signal
from edgeface.hardware.wiring import GpioWiring
from edgeface.identity.recogniser import Recogniser
from edgeface.identity.visits import Visit
from edgeface.passwords import check_secret
from edgeface.store.clock import Clock
from edgeface.store.database import Database
from edgeface.store.doors import Way
from edgeface.store.own_doors import OwnDoors

_POLL_S = 0.025
_REVIEW_EVERY_S = 0.5
_SCREEN_PATIENCE_S = 60.0  # A kiosk's browser starts after the daemon, and may be restarted.
_NOBODYS_HASH = "none$00$00"  # Matches nothing, and takes as long to check as any other.
_NO_CUE = (
    "A face alone is refused: nothing can show the cues that stop a replayed video. Open the kiosk "
    "page on a screen at the door, or set led_pin or buzzer_pin. To accept that risk, set cued = false."
)
_SIGNALS = {
    Step.STILL: Signal.KEEP_STILL,
    Step.BACK: Signal.LOOK_BACK,
    **dict.fromkeys((Step.LOOK, Step.TURN, Step.NUMBER, Step.PIN, Step.CARD), Signal.ANSWER),
}

# Acts on a grant, at the station's time. Returns None, or why it must be a denial after all.
Output = Callable[[Grant, float], Reason | None]


class Terminal:
    """`present_card`, `press` and `unlock` are for any thread; the rest is for the station's."""

    def __init__(
        self,
        config: Config,
        door: DoorConfig,
        source: Source,
        recogniser: Recogniser,
        database: Database,
        emit: Emit,
        faults: Faults,
        send: Callable[[Callable[[float], object]], None],
        has_screen: Callable[[], bool],
    ) -> None:
        self.output: Output = self.open_door
        self.has_screen = has_screen
        self.prompt = Prompt()
        self.is_locked_down = False
        self.clock = Clock(database, config.timezone)
        self._source, self._database, self._send = source, database, send
        self._emit, self._faults = emit, faults
        self._needs_cues = door.liveness and door.cued
        self._face_may_grant_alone = recogniser.has_sface
        self._has_signal = door.led_pin is not None or door.buzzer_pin is not None
        self._screen_s = source.now_s() if config.web else -math.inf
        self._reviewed_s = -math.inf
        self._wiring: Wiring = (
            GpioWiring(door, config.data_dir, faults) if source.is_live else NoWiring()
        )
        self.lock = Lock(door, self._wiring, emit)
        self._hasher = ThreadPoolExecutor(1, "pins")  # Its thread starts with the first PIN.
        own = OwnDoors(database)
        self.rules = Rules(
            database, lambda: own.id_of(config.device), self.clock.local_time, recogniser.has_sface
        )
        means = Means(
            new_challenge=lambda person_id, now_s, plan, pace: Challenge(
                recogniser, person_id, now_s, door.liveness, plan, pace, config.camera.mirror
            ),
            needs_cues=self._needs_cues,
            draw_plan=self._draw_plan,
            check_pin=self._check_pin,
            admit=lambda grant, now_s: self.output(grant, now_s),
            signal_refusal=lambda: self.lock.signals.refuse(source.now_s()),
            emit=emit,
        )
        self.access = Access(self.rules, means)
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._tend_lock, name="lock", daemon=True)]
        if door.keypad:
            keypad = (door.keypad, self.press, faults, self._stop)
            self._threads.append(threading.Thread(target=read_keypad, args=keypad, daemon=True))
        self._threads = self._threads if source.is_live else []
        for thread in self._threads:
            thread.start()

    @property
    def is_unlocked(self) -> bool:
        return self.lock.is_unlocked(self._source.now_s())

    def step(self, visits: Sequence[Visit], now_s: float, is_new_picture: bool) -> None:
        if now_s - self._reviewed_s >= _REVIEW_EVERY_S:
            self._review(now_s)
        self.access.step(visits, now_s, is_new_picture)
        self.prompt = prompt = self.access.prompt
        is_cue = prompt.step == Step.TURN and prompt.is_cued
        signal = Signal.TURN if is_cue else _SIGNALS.get(prompt.step, Signal.NOTHING)
        self.lock.signals.ask(signal, self._source.now_s())
        if not self._source.is_live:
            self.lock.step(now_s)

    def present_card(self, number: str) -> None:
        """In decimal, with no leading zeros."""
        self._send(lambda now_s: self.access.present_card(number, now_s))

    def press(self, key: Key, round: str = "") -> None:
        self._send(lambda now_s: self.access.press(key, now_s, round))

    def open_door(self, grant: Grant, now_s: float) -> Reason | None:
        """The usual output."""
        if not self.lock.unlock(now_s):
            return Reason.RELAY_FAULT
        self._emit("granted", **grant.details())
        return None

    def unlock(self, credential: Credential) -> None:
        """On an administrator's word or a signed command, from any thread."""
        decision = self.rules.decide(None, {credential})
        if not decision.is_granted:
            self._emit("denied", reason=decision.reason)
            raise EdgefaceError("The door is in lockdown.")
        if not self.lock.unlock(self._source.now_s()):
            self._emit("denied", reason=Reason.RELAY_FAULT)
            raise EdgefaceError("The relay did not answer.")
        self._emit("granted", reason=decision.reason)

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()
        self._hasher.shutdown(cancel_futures=True)
        self._wiring.close()

    def _draw_plan(self) -> Plan | None:
        has_screen = self.has_screen()
        if has_screen or self._has_signal:
            return draw_plan(has_screen)
        self._screen_s = -math.inf  # Someone is being kept out, so the fault waits no longer.
        self._review(self._source.now_s())
        return None

    def _check_pin(self, pin: str, stored: str | None) -> Future[bool]:
        return self._hasher.submit(check_secret, pin, stored or _NOBODYS_HASH)

    def _review(self, now_s: float) -> None:
        """Follow what an administrator may have changed."""
        self._reviewed_s = now_s
        door = self.rules.door()
        self.is_locked_down = mode_of(door) == Mode.LOCKDOWN
        self.access.ways = [way for way in door.accepts if self._is_in_use(way)]
        if self.has_screen():
            self._screen_s = now_s
        needs_cues = self._needs_cues and self._face_may_grant_alone and "face" in door.accepts
        can_cue = self._has_signal or now_s - self._screen_s < _SCREEN_PATIENCE_S
        self._faults.set("access", _NO_CUE if needs_cues and not can_cue else None, "cue")

    def _is_in_use(self, way: Way) -> bool:
        """Cards and numbers are offered only once somebody has one."""
        sql = "SELECT 1 FROM person_keys WHERE kind = ? LIMIT 1"
        return all(self._database.query(sql, kind) for kind in ("card", "number") if kind in way)

    def _tend_lock(self) -> None:
        """On its own thread, so that the exit button works while recognition hangs."""
        while not self._stop.wait(_POLL_S):
            try:
                self.lock.step(self._source.now_s())
            except Exception as error:  # The exit button must outlive any one failed read.
                self._faults.report("door", f"The door's pins failed: {error!r}.", "pins")
            else:
                self._faults.clear("door", "pins")
