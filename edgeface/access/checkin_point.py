"""Checks people in and out once the door's decision has granted, and takes their corrections."""

import secrets
import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from edgeface.access.attempt import Grant
from edgeface.access.attendance import Calendar, next_direction
from edgeface.access.prompt import Step
from edgeface.access.reasons import Reason
from edgeface.access.terminal import Terminal
from edgeface.config import Config
from edgeface.events import Details, Emit
from edgeface.identity.visits import Visit
from edgeface.store.checkins import UNDONE, Checkin, Checkins, Direction, milliseconds, moment_of
from edgeface.store.database import Database

Choice = Literal["in", "out", "undo"]

_FIXED: dict[str | None, Direction] = {"entrance": "in", "exit": "out"}
_LONGEST_SHOWN_S = 60.0
_DOUBLE_TAP_S = 0.6  # A second tap would land on whatever button has just appeared.
_MOST_IN_DOUBT = 5000


@dataclass(frozen=True, slots=True)
class Receipt:
    """What someone is told of their entry."""

    person: str
    entry: str
    direction: Direction | None  # None once they have undone it.
    time_ms: int
    worked_s: int = 0  # In their working day so far.
    is_untrusted: bool = False
    is_repeat: bool = False
    choices: tuple[Choice, ...] = ()  # Empty unless the screen is still theirs.
    token: str = ""  # A touch counts only for the receipt that it was made on.


@dataclass
class _Pass:
    receipt: Receipt
    last_entry: str | None  # Their newest then, which is not the receipt's once that is undone.
    seen_s: float
    seen_ms: int


class CheckinPoint:
    """A terminal's output: in place of the lock at `[checkin]`, and after it at an entrance or exit.

    It belongs to the station's thread, which publishes `shown`.
    """

    def __init__(self, config: Config, terminal: Terminal, database: Database, emit: Emit) -> None:
        self.shown: Receipt | None = None
        # The person, the entry and the monotonic time of each that was taken on an untrusted clock.
        self.in_doubt: deque[tuple[str, str, float]] = deque(maxlen=_MOST_IN_DOUBT)
        self._config, self._terminal, self._emit = config, terminal, emit
        self._checkins, self._limits = Checkins(database), config.timesheets
        self._fixed = _FIXED.get(config.terminal.counts_as if config.terminal else None)
        self._passes: dict[str, _Pass] = {}  # By person, while another would be a repeat.
        # Emitted, and perhaps not yet on the disk; each with its count of rows once it is.
        self._unwritten: dict[str, tuple[Checkin, int]] = {}
        self._latest: _Pass | None = None
        self._owner: Visit | None = None
        self._showed_face, self._kept_s = False, 0.0
        self._open_door, terminal.output = terminal.output if config.door else None, self._admit
        if config.checkin and self._fixed != "in":
            terminal.rules.leaving_since = self._on_site_since

    def step(self, now_s: float) -> None:
        """Call it after the terminal's."""
        latest, prompt = self._latest, self._terminal.prompt
        if latest is None:
            return
        front = self._terminal.access.attention.visit
        person, is_unseen = latest.receipt.person, self._owner is None and not self._showed_face
        if is_unseen and front and front.person == person:  # They showed a card, then looked up.
            self._owner = front
        is_theirs = front is not None and front is self._owner and front.person in (None, person)
        is_here = is_theirs and front is not None and front.same_face
        if is_here:  # However long they stand, it is one pass.
            latest.seen_s, latest.seen_ms = now_s, _now_ms()
        is_result = prompt.step == Step.GRANTED and prompt.person == person
        is_waited_for = prompt.step == Step.IDLE and now_s - self._kept_s < _LONGEST_SHOWN_S
        if is_here and (is_result or is_waited_for):
            self.shown = latest.receipt
        elif is_result:  # Whoever showed a card may never have been in view.
            may_touch = front is None and is_unseen
            self.shown = latest.receipt if may_touch else replace(latest.receipt, choices=())
        else:
            self.shown, self._latest = None, latest if is_theirs else None

    def choose(self, token: str, choice: Choice, now_s: float) -> None:
        """The person's own correction. A touch on a screen that has moved on does nothing."""
        shown = self.shown
        is_meant = now_s - self._kept_s >= _DOUBLE_TAP_S
        if shown and shown.token == token and choice in shown.choices and is_meant:
            direction = None if choice == "undo" else choice
            details = Details(person=shown.person, reason="corrected" if direction else UNDONE)
            self._record(shown.person, shown.entry, direction, details, now_s)
            self.shown = None

    def _admit(self, grant: Grant, now_s: float) -> Reason | None:
        if self._open_door and (refusal := self._open_door(grant, now_s)):
            return refusal
        person, front = grant.person, self._terminal.access.attention.visit
        self._owner = front if front and front.person in (None, person) else None
        self._showed_face = grant.proof is not None
        last = self._last(person)
        if earlier := self._repeated(person, last, now_s):
            self._keep(replace(earlier, is_repeat=True), now_s)
        else:
            is_new = grant.visit and not self._rows_of(person, grant.visit)
            entry = grant.visit if grant.visit and is_new else secrets.token_hex(8)
            self._record(person, entry, self._fixed or next_direction(last), grant.details(), now_s)
        return None

    def _repeated(self, person: str, last: Checkin | None, now_s: float) -> Receipt | None:
        """The receipt to show again, if this is only walking past twice."""
        now_ms, repeat_s = _now_ms(), self._limits.repeat_s
        own = self._passes.get(person)
        if own and own.last_entry == (last.entry if last else None):
            is_soon = max(now_s - own.seen_s, abs(now_ms - own.seen_ms) / 1000) < repeat_s
            if not is_soon or own.receipt.direction is None:
                return own.receipt if is_soon else None
        elif not last or abs(now_ms - last.time_ms) / 1000 >= repeat_s:
            return None
        return (
            _receipt_for(person, last) if last and self._fixed in (None, last.direction) else None
        )

    def _record(
        self, person: str, entry: str, direction: Direction | None, details: Details, now_s: float
    ) -> None:
        now_ms, is_trusted = _now_ms(), self._terminal.clock.trusted_by()
        row = Checkin("", entry, person, now_ms, direction, "", now_ms, 0 if is_trusted else 1)
        self._unwritten[entry] = row, self._rows_of(person, entry) + 1
        if not is_trusted:
            self.in_doubt.append((person, entry, time.monotonic()))
        # An undoing's type says where they are without that entry.
        is_in = (
            next_direction(self._last(person)) == "out" if direction is None else direction == "in"
        )
        self._emit("checked_in" if is_in else "checked_out", **details | Details(visit=entry))
        self._keep(_receipt_for(person, row), now_s)

    def _keep(self, receipt: Receipt, now_s: float) -> None:
        person, now = receipt.person, datetime.now(UTC)
        entries, last = self._entries(person), self._last(person)
        calendar = Calendar(self._config.zone, self._limits.longest_shift_ms / 1000)
        days = calendar.workdays(sorted(entry.punch for entry in entries), now)
        is_corrected = last is not None and last.entry == receipt.entry and last.version > 0
        receipt = replace(
            receipt,
            worked_s=days[-1].worked_s if days and receipt.direction else 0,
            choices=() if self._open_door or is_corrected else self._choices(receipt),
            token=secrets.token_hex(8),
        )
        self._latest = _Pass(receipt, last.entry if last else None, now_s, milliseconds(now))
        self._kept_s, horizon_s = now_s, now_s - self._limits.repeat_s
        self._passes = {who: own for who, own in self._passes.items() if own.seen_s > horizon_s}
        self._passes[person] = self._latest

    def _choices(self, receipt: Receipt) -> tuple[Choice, ...]:
        """Someone who was let out after their hours may not make that an arrival."""
        directions: Collection[Choice] = [self._fixed] if self._fixed else ["in", "out"]
        may_arrive = self._terminal.rules.admits_now(receipt.person)
        others = (d for d in directions if d != receipt.direction and (d == "out" or may_arrive))
        return (*others, "undo") if receipt.direction else tuple(others)

    def _on_site_since(self, person: str) -> datetime | None:
        last = self._last(person)
        is_in = last is not None and last.direction == "in"
        return moment_of(last.time_ms).astimezone(self._config.zone) if last and is_in else None

    def _last(self, person: str) -> Checkin | None:
        """Their newest entry, unless it is too long ago to be part of this shift."""
        entries = self._entries(person)
        is_recent = entries and _now_ms() - entries[-1].time_ms <= self._limits.longest_shift_ms
        return entries[-1] if is_recent else None

    def _entries(self, person: str) -> list[Checkin]:
        """Those that bear on their working day, oldest first, whether or not the disk has them."""
        now_ms, shift_ms = _now_ms(), self._limits.longest_shift_ms
        since_ms, until_ms = now_ms - 3 * max(shift_ms, 43_200_000), now_ms + shift_ms
        self._unwritten = {
            entry: (row, count)
            for entry, (row, count) in self._unwritten.items()
            if since_ms <= row.time_ms < until_ms
            and len(self._checkins.versions(row.person or "", entry)) < count
        }
        found = {row.entry: row for row in self._checkins.standing(since_ms, until_ms, person)}
        found |= {entry: row for entry, (row, _) in self._unwritten.items() if row.person == person}
        return sorted((row for row in found.values() if row.direction), key=lambda r: r.time_ms)

    def _rows_of(self, person: str, entry: str) -> int:
        _, emitted = self._unwritten.get(entry, (None, 0))
        return max(emitted, len(self._checkins.versions(person, entry)))


def _receipt_for(person: str, row: Checkin) -> Receipt:
    return Receipt(person, row.entry, row.direction, row.time_ms, 0, bool(row.is_untrusted))


def _now_ms() -> int:
    return milliseconds(datetime.now(UTC))
