"""Takes each member's visit to exactly one `granted` or `denied`."""

import secrets
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from edgeface.access.backoff import Backoff
from edgeface.access.challenge import Challenge, Direction
from edgeface.access.policy import Credential
from edgeface.access.reasons import Reason
from edgeface.access.rules import Rules
from edgeface.events import Emit
from edgeface.identity.index import Match
from edgeface.identity.visits import Visit
from edgeface.passwords import check_secret

PIN_TRIES = 3
PIN_TIME_S = 20.0
_A_REAL_TRY_S = 0.5
_DIRECTIONS: tuple[Direction, ...] = ("left", "right")


@dataclass(eq=False)
class Attempt:
    visit: Visit
    person_id: str
    challenge: Challenge
    pin_hash: str | None = None  # Set once the face is proved, if a PIN is still owed.
    pin_deadline_s: float = 0.0
    pins_entered: int = 0
    wrong_pins: int = 0
    answers: deque[bool] = field(default_factory=deque)
    outcome: str | None = None  # "granted", or the reason for the denial.

    @property
    def awaits_pin(self) -> bool:
        return self.outcome is None and self.pin_hash is not None


class Access:
    def __init__(
        self,
        rules: Rules,
        new_challenge: Callable[[str, float, Direction | None], Challenge],
        unlock: Callable[[float], bool],
        emit: Emit,
    ) -> None:
        self.has_display: Callable[[], bool] = lambda: False
        self.attempts: dict[str, Attempt] = {}  # By visit. Replaced, so other threads may read it.
        self._rules = rules
        self._new_challenge = new_challenge
        self._unlock = unlock
        self._emit = emit
        self._backoff = Backoff()
        self._strangers: set[str] = set()
        self._pin_lock = threading.Lock()
        self._now_s = 0.0

    @property
    def is_prompting(self) -> bool:
        return any(a.outcome is None and not a.awaits_pin for a in self.attempts.values())

    @property
    def awaiting_pin(self) -> Attempt | None:
        return next((attempt for attempt in self.attempts.values() if attempt.awaits_pin), None)

    def step(self, visits: Sequence[Visit], now_s: float) -> None:
        self._now_s = now_s
        for visit in visits:
            if visit.person:
                attempt = self.attempts.get(visit.id) or self._begin(visit, visit.person)
                if attempt.awaits_pin:
                    self._take_pins(attempt)
                elif attempt.outcome is None:
                    self._challenge(attempt)
            else:
                self._count_stranger(visit)

    def leaving(self, visit: Visit) -> None:
        if visit.person:
            attempt = self.attempts.get(visit.id) or self._begin(visit, visit.person)
            if attempt.awaits_pin:
                self._deny(attempt, Reason.NO_PIN)
            elif attempt.outcome is None and attempt.challenge.needs_turn:
                is_a_try = visit.seen_s - attempt.challenge.began_s >= _A_REAL_TRY_S
                self._deny(attempt, Reason.NOT_LIVE, counts=is_a_try)
            elif attempt.outcome is None:
                self._deny(attempt, Reason.NOT_CERTAIN)
            self.attempts = {key: other for key, other in self.attempts.items() if key != visit.id}
        else:
            self._count_stranger(visit)
        self._strangers.discard(visit.id)

    def enter_pin(self, pin: str) -> bool:
        """From any thread, which pays for the slow hash. False if no PIN is being asked for."""
        with self._pin_lock:
            attempt = self.awaiting_pin
            if attempt is None or attempt.pin_hash is None or attempt.pins_entered == PIN_TRIES:
                return False
            attempt.pins_entered += 1
            attempt.answers.append(check_secret(pin, attempt.pin_hash))
        return True

    def _count_stranger(self, visit: Visit) -> None:
        if visit.verdict and visit.evidence.attempts and visit.id not in self._strangers:
            self._strangers.add(visit.id)
            self._backoff.saw_stranger(self._now_s)

    def _begin(self, visit: Visit, person_id: str) -> Attempt:
        direction = secrets.choice(_DIRECTIONS) if self.has_display() else None
        attempt = Attempt(visit, person_id, self._new_challenge(person_id, self._now_s, direction))
        self.attempts = self.attempts | {visit.id: attempt}
        if reason := self._refusal(person_id):
            self._deny(attempt, reason)
        return attempt

    def _refusal(self, person_id: str) -> Reason | None:
        """Why their face cannot lead to a grant now."""
        decision = self._rules.decide(person_id, {Credential.FACE})
        if decision.is_denied:
            return decision.reason
        return Reason.TOO_MANY_FAILURES if self._backoff.blocks(person_id, self._now_s) else None

    def _pin_hash(self, attempt: Attempt) -> str | None:
        person = self._rules.people.with_id(attempt.person_id)
        return person.pin_hash if person else None

    def _challenge(self, attempt: Attempt) -> None:
        challenge = attempt.challenge
        challenge.step(attempt.visit, self._now_s)
        if challenge.failure:
            self._deny(attempt, challenge.failure, counts=True)
        elif challenge.proof:
            wanted = self._rules.decide(attempt.person_id, {Credential.FACE}).wanted
            if Credential.PIN in wanted:
                attempt.pin_deadline_s, attempt.visit.is_held = self._now_s + PIN_TIME_S, True
                attempt.pin_hash = self._pin_hash(attempt)
            else:
                self._grant(attempt, challenge.proof, {Credential.FACE})

    def _take_pins(self, attempt: Attempt) -> None:
        while attempt.answers and attempt.outcome is None:
            is_right = attempt.answers.popleft() and attempt.pin_hash == self._pin_hash(attempt)
            if is_right and attempt.challenge.proof:
                self._grant(attempt, attempt.challenge.proof, {Credential.FACE, Credential.PIN})
                return
            attempt.wrong_pins += 1
            self._backoff.failed(attempt.person_id, self._now_s)
            if attempt.wrong_pins == PIN_TRIES or self._backoff.blocks(
                attempt.person_id, self._now_s
            ):
                self._deny(attempt, Reason.WRONG_PIN)
        if attempt.outcome is None and self._now_s > attempt.pin_deadline_s:
            self._deny(attempt, Reason.WRONG_PIN if attempt.wrong_pins else Reason.NO_PIN)

    def _grant(self, attempt: Attempt, proof: Match, shown: set[Credential]) -> None:
        # The rules are asked again: a suspension may have come during the attempt.
        decision = self._rules.decide(attempt.person_id, shown)
        reason = self._refusal(attempt.person_id)
        if reason or not decision.is_granted:
            self._deny(attempt, reason or decision.reason or Reason.NOT_ACCEPTED)
            return
        if not self._unlock(self._now_s):
            self._deny(attempt, Reason.RELAY_FAULT)
            return
        attempt.outcome, attempt.visit.is_held = "granted", False
        self._backoff.succeeded(attempt.person_id)
        self._emit(
            "granted",
            visit=attempt.visit.id,
            person=attempt.person_id,
            score=round(proof.score, 3),
            matcher=proof.matcher,
            reason=decision.reason,
        )

    def _deny(self, attempt: Attempt, reason: str, counts: bool = False) -> None:
        attempt.outcome, attempt.visit.is_held = reason, False
        if counts:
            self._backoff.failed(attempt.person_id, self._now_s)
        self._emit("denied", visit=attempt.visit.id, person=attempt.person_id, reason=reason)
