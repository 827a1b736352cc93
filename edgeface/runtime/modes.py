"""Follows a door's mode: holds its lock open, stores what its inputs say, and announces changes."""

import math
import time
from collections.abc import Callable
from typing import Literal

import msgspec

from edgeface.access.policy import Mode, mode_of
from edgeface.access.rules import Rules
from edgeface.access.unlock_schedule import Opening, is_open_hour, opening_from
from edgeface.admin.actor import Actor
from edgeface.admin.doors import with_inputs
from edgeface.admin.service import Admin
from edgeface.config import Config
from edgeface.events import Emit
from edgeface.faults import Faults
from edgeface.hardware.lock import Lock
from edgeface.store.database import Database
from edgeface.store.doors import Door, Doors, Holidays
from edgeface.system.worker import Worker

_POLL_S = 0.1
_CLOCK_EVERY_S = 1.0
_INPUT = Actor("door input", "daemon")

State = Literal["release", "lockdown", "unlocked", "normal"]  # `unlocked` is by the schedule.


class _Kept(msgspec.Struct, frozen=True):
    """What a restart must not forget."""

    state: State = "normal"
    opening: Opening = Opening()


class Modes:
    """An input acts on this door at once, and is stored for the site when the database allows."""

    def __init__(
        self,
        config: Config,
        rules: Rules,
        lock: Lock,
        now_s: Callable[[], float],
        lookups: Database,
        database: Database,
        emit: Emit,
        faults: Faults,
    ) -> None:
        self._rules, self._lock, self._now_s, self._emit = rules, lock, now_s, emit
        self._lookups, self._database = lookups, database
        self._admin = Admin(config, database, _INPUT)
        self._device = config.device
        self._is_site = bool(config.door and config.door.inputs_reach == "site")
        self._setting = f"mode of {rules.door().id}"
        self._kept = msgspec.json.decode(lookups.setting(self._setting) or "{}", type=_Kept)
        self.state, self._opening = self._kept.state, self._kept.opening
        self._held_until_s = -math.inf
        self._presses = self._stored_presses = 0  # Of the lockdown input; one writer each.
        self._was_pressed = False
        self._seen: object = None
        self._clock_due_s = 0.0
        self._worker: Worker[bool] = Worker("door's mode", self._work, faults, "storage")
        rules.with_inputs = self._with_inputs
        lock.wants_holding, lock.on_input = self._wants_holding, self._input_changed
        self._input_changed()
        self._worker.start()

    def member_entered(self) -> None:
        self._worker.put(True)

    def close(self) -> None:
        self._worker.close()
        self._held_until_s = -math.inf

    def _input_changed(self) -> None:
        is_pressed = self._lock.lockdown_input.level
        self._presses += is_pressed and not self._was_pressed
        self._was_pressed = is_pressed
        self._worker.wake()

    @property
    def _inputs(self) -> tuple[bool, bool]:
        """A press of the lockdown input counts until it has been stored."""
        lockdown = self._lock.lockdown_input.level or self._presses != self._stored_presses
        return lockdown, self._lock.release_input.level

    def _with_inputs(self, door: Door) -> Door:
        return with_inputs(door, door.id, *self._inputs, is_site=False)

    def _wants_holding(self) -> bool:
        is_overruled = self.state == "unlocked" and self._inputs[0]
        return time.time() < self._held_until_s and not is_overruled

    def _work(self, entries: list[bool]) -> float:
        presses, inputs = self._presses, self._inputs
        seen = self._lookups.revision(), inputs, presses
        if entries or seen != self._seen or time.monotonic() >= self._clock_due_s:
            self._follow(self._rules.door(), has_member_entered=bool(entries))
        if seen != self._seen:
            if presses != self._stored_presses:  # It must stand against a `normal` on its way here.
                self._admin.doors.set_mode(Mode.LOCKDOWN, None if self._is_site else self._device)
            self._store_inputs(inputs)
            self._seen, self._stored_presses = seen, presses
        if (kept := _Kept(self.state, self._opening)) != self._kept:
            self._database.set_setting(self._setting, msgspec.json.encode(kept))
            self._kept = kept
        return _POLL_S

    def _follow(self, door: Door, has_member_entered: bool) -> None:
        is_unlocked = self._follow_schedule(door, has_member_entered)
        states: dict[Mode, State] = {Mode.RELEASE: "release", Mode.LOCKDOWN: "lockdown"}
        state = states.get(mode_of(door), "unlocked" if is_unlocked else "normal")
        holds = {"release": math.inf, "unlocked": self._opening.until_s}
        self._held_until_s = holds.get(state, -math.inf)
        if state != self.state:
            self.state = state
            if state == "lockdown":
                self._lock.cut_short(self._now_s())
            self._emit("mode_changed", reason=state)

    def _follow_schedule(self, door: Door, has_member_entered: bool) -> bool:
        hours, is_holiday = door.unlock_schedule, Holidays(self._lookups).includes
        self._clock_due_s = math.inf
        if hours == "never" or door.locked_down or door.needs_upgrade:
            self._opening = Opening()  # After a lockdown, the building may be empty.
        elif has_member_entered or self._opening != Opening():
            self._clock_due_s = time.monotonic() + _CLOCK_EVERY_S
            if now := self._rules.now():
                if has_member_entered:
                    self._opening = opening_from(now.local, hours, is_holiday)
                is_covered = self._opening.covers(now.local.timestamp())
                if is_covered and is_open_hour(now.local, hours, is_holiday):
                    return True
                self._opening = Opening()
        return False

    def _store_inputs(self, inputs: tuple[bool, bool]) -> None:
        """Also after any edit: an input that is still on outlasts `door normal`."""
        own, doors = self._rules.door(), Doors(self._lookups).all()
        if own.id not in (door.id for door in doors):
            doors.append(self._admin.doors.here())  # It runs, so a site's lockdown must reach it.
        if any(with_inputs(door, own.id, *inputs, self._is_site) != door for door in doors):
            self._admin.doors.follow_inputs(own.id, *inputs, self._is_site)
