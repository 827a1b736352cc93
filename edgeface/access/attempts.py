"""Takes one person at a time from their first credential to a `granted` or a `denied`."""

import math
from collections.abc import Collection, Sequence

from edgeface.access.attempt import Attempt, Grant, Means
from edgeface.access.attention import Attention, is_facing, is_same_spot
from edgeface.access.backoff import Backoff, Pause
from edgeface.access.challenge import Challenge
from edgeface.access.pad import FORGET_S, PIN_TRIES, Pad
from edgeface.access.policy import Credential
from edgeface.access.prompt import Prompt, Step
from edgeface.access.reasons import Reason
from edgeface.access.result import LEAST_RESULT_S, Result
from edgeface.access.rules import Rules
from edgeface.access.stays import MOST_TRIES, Stays
from edgeface.hardware.keypad import Key
from edgeface.identity.visits import Visit
from edgeface.store.doors import Way

FACE, CARD, NUMBER, PIN = Credential.FACE, Credential.CARD, Credential.NUMBER, Credential.PIN

_BLIND_S = 0.6  # With no new picture for this long, nobody can be judged.
_A_REAL_TRY_S = 1.0
_RIVAL_S = 1.0
_A_STRANGER_STOOD_S = 2.0
_SLOWER, _SLOWEST = 1.5, 2.25


class Access:
    """The attempts at one door. It belongs to the station's thread."""

    def __init__(self, rules: Rules, means: Means) -> None:
        self.attention = Attention()
        self.ways: Collection[Way] = ()  # Those worth offering. The terminal keeps it fresh.
        self._rules, self._means = rules, means
        self._stays = Stays()
        self._backoff = Backoff()
        self._strangers = Pause(10, within_s=60, pause_s=20)
        self._cards = Pause(10, within_s=60, pause_s=20)
        self._numbers = Pause(10, within_s=300, pause_s=60)
        self._attempt: Attempt | None = None
        self._result: Result | None = None
        self._now_s = self._saw_s = 0.0

    @property
    def due_s(self) -> float:
        """When it needs a frame, if sooner than usual."""
        challenge = self._attempt.challenge if self._attempt else None
        return challenge.due_s if challenge else math.inf

    @property
    def prompt(self) -> Prompt:
        if self._attempt:
            return self._attempt.prompt(self._now_s)
        front, result = self.attention.visit, self._result
        next_try_s = self._stays.of(front).next_try_s if front and front.person else -math.inf
        if result is None:
            return Prompt(can_retry=next_try_s == math.inf)
        return result.shown(self.attention, self._now_s, next_try_s)

    def step(self, visits: Sequence[Visit], now_s: float, is_new_picture: bool = True) -> None:
        was_blind, self._now_s = now_s - self._saw_s > _BLIND_S, now_s
        self._saw_s = now_s if is_new_picture else self._saw_s
        self.attention.find_scenery(visits, now_s, is_new_picture)
        front = self.attention.step(visits, now_s, self._is_waiting)
        self._stays.step([visit for visit in visits if visit not in self.attention.scenery], now_s)
        if (attempt := self._attempt) and attempt.challenge:
            if was_blind or front is not attempt.visit:
                self._lose_face(attempt)
            elif is_new_picture:
                self._challenge(attempt, attempt.challenge)
        elif attempt:
            self._await_answer(attempt, front if is_new_picture else None)
        if self._attempt is None:
            if self._result and self._result.is_over(self.attention, now_s):
                self._result = None
            if front and is_new_picture:
                self._greet(front)

    def leaving(self, visit: Visit) -> None:
        attempt = self._attempt
        if attempt is None or attempt.visit is not visit:
            return
        is_blind = self._now_s - self._saw_s > _BLIND_S
        if attempt.challenge is None:
            self._abandon(attempt)
        elif is_blind or visit.seen_s - attempt.asked_s < _A_REAL_TRY_S:
            self._lose_face(attempt)
        else:
            needs_turn = attempt.challenge.needs_turn
            self._abandon(attempt, Reason.NOT_LIVE if needs_turn else Reason.NOT_CERTAIN)

    def present_card(self, number: str, now_s: float) -> None:
        self._now_s = now_s
        holders = self._rules.people.holding("card", number)
        person = holders[0].id if len(holders) == 1 else None
        attempt, wait_s = self._attempt, self._cards.wait_s(now_s)
        if attempt and attempt.person == person and CARD in attempt.shown:
            return  # A reader repeats a card that is held to it.
        if not (attempt and attempt.person == person and FACE in attempt.shown):
            attempt = self._begin(person)
        attempt.shown.add(CARD)
        if wait_s:  # Whatever the card, or the pause would tell a right guess from a wrong one.
            self._deny(attempt, Reason.TOO_MANY_FAILURES, wait_s, is_named=False)
        elif person is None:
            self._cards.failed(now_s)
            self._deny(attempt, Reason.UNKNOWN_CARD)
        else:
            self._decide(attempt)

    def press(self, key: Key, now_s: float, round: str = "") -> None:
        """A screen says which `round` it showed; a keypad cannot."""
        self._now_s = now_s
        attempt, front = self._attempt, self.attention.visit
        if round and round != self.prompt.round:
            return
        if attempt and key == "cancel":
            self._abandon(attempt, Reason.CANCELLED)
            if attempt.visit:
                self._stays.answered(attempt.visit)
        elif attempt and attempt.pad:
            self._type(attempt, attempt.pad, key)
        elif (key == "number" or key.isdigit()) and "number+pin" in self.ways:
            attempt = self._begin(None)
            attempt.shown, attempt.pad = {NUMBER}, Pad(now_s)
            attempt.pad.press(key, now_s)
        elif key in ("retry", "enter") and front and self.prompt.can_retry:
            self._stays.restart(front)
            self._result = None

    def _is_waiting(self, visit: Visit) -> bool:
        if attempt := self._attempt:
            is_theirs = attempt.visit is None and visit.person and visit.person == attempt.person
            return visit is attempt.visit or bool(is_theirs)
        if not (visit.person and any("face" in way for way in self.ways)):
            return False
        stay = self._stays.of(visit)
        # Whoever is about to try again keeps their turn; whoever must wait longer does not.
        return stay.next_try_s <= self._now_s + LEAST_RESULT_S

    def _greet(self, visit: Visit) -> None:
        """Begin with the face in front, if it is waiting and at the door."""
        stay, now_s = self._stays.of(visit), self._now_s
        if not is_facing(visit):
            return
        has_stood = now_s - self.attention.since_s >= _A_STRANGER_STOOD_S
        if visit.verdict and not visit.person and has_stood and not stay.tries:
            stay.tries = 1
            self._strangers.failed(now_s)
        is_free = self._result is None or now_s - self._result.at_s >= LEAST_RESULT_S
        if is_free and self._is_waiting(visit) and now_s >= stay.next_try_s:
            self._ask_for_face(self._begin(visit.person), visit)

    def _begin(self, person_id: str | None) -> Attempt:
        if self._attempt:
            self._abandon(self._attempt)
        self._attempt, self._result = Attempt(person_id, self._now_s), None
        return self._attempt

    def _ask_for_face(self, attempt: Attempt, visit: Visit) -> None:
        now_s, key = self._now_s, f"face {attempt.person}"
        attempt.visit, attempt.asked_s, attempt.first_face = visit, now_s, visit.probe.face
        self.attention.asks(visit)
        decision = self._rules.decide(attempt.person, attempt.shown | {FACE})
        is_alone = decision.reason == Reason.FACE
        needs_cues = is_alone and self._means.needs_cues
        plan = self._means.draw_plan() if needs_cues else None
        wait_s = max(self._backoff.wait_s(key, now_s), self._strangers.wait_s(now_s) * is_alone)
        if decision.is_denied and decision.reason:
            self._deny(attempt, decision.reason)
        elif needs_cues and plan is None:
            self._deny(attempt, Reason.NO_CUE)
        elif wait_s:
            self._deny(attempt, Reason.TOO_MANY_FAILURES, wait_s)
        elif attempt.person:
            pace = min(_SLOWER ** min(self._backoff.failures(key, now_s), 9), _SLOWEST)
            attempt.challenge = self._means.new_challenge(attempt.person, now_s, plan, pace)
            self._challenge(attempt, attempt.challenge)

    def _challenge(self, attempt: Attempt, challenge: Challenge) -> None:
        visit = attempt.visit
        assert visit and attempt.first_face
        challenge.step(visit.probe if visit.track is not None else None, self._now_s)
        attempt.has_moved |= not is_same_spot(visit.probe.face, attempt.first_face)
        if challenge.failure:
            self._backoff.failed(f"face {attempt.person}", self._now_s)
            self._deny(attempt, challenge.failure)
        elif challenge.proof:
            attempt.proof, attempt.was_cued = challenge.proof, challenge.plan is not None
            attempt.challenge = None
            attempt.shown.add(FACE)
            self._decide(attempt)

    def _lose_face(self, attempt: Attempt) -> None:
        """Through no fault of theirs, so nothing is said or counted. A card still stands."""
        attempt.challenge = attempt.visit = None
        if not attempt.shown:
            self._attempt = None

    def _decide(self, attempt: Attempt) -> None:
        """The rules are asked at every step: a suspension may have come during the attempt."""
        decision, now_s = self._rules.decide(attempt.person, attempt.shown), self._now_s
        if decision.reason == Reason.FACE and self._means.needs_cues and not attempt.was_cued:
            self._end(attempt)  # Their PIN was removed meanwhile, so they start again, with cues.
        elif decision.is_granted and decision.reason:
            self._grant(attempt, decision.reason)
        elif decision.reason:
            self._deny(attempt, decision.reason)
        elif PIN in decision.wanted and (wait_s := self._backoff.wait_s(attempt.pin_key, now_s)):
            self._deny(attempt, Reason.TOO_MANY_FAILURES, wait_s)
        else:
            attempt.want(decision.wanted, now_s)

    def _await_answer(self, attempt: Attempt, front: Visit | None) -> None:
        now_s, pad = self._now_s, attempt.pad
        if self.attention.has_replaced(attempt.visit):
            # It may be the owner looking up again, so a face with no verdict gets a moment.
            if (front and front.verdict) or now_s - self.attention.since_s >= _RIVAL_S:
                self._abandon(attempt)
            return
        is_theirs = front is not None and front.person == attempt.person
        is_next = front and front.person and not is_theirs and is_facing(front)
        if pad and pad.checks:
            self._take_checks(attempt, pad)
        elif now_s > attempt.deadline_s:
            self._abandon(attempt, is_told=True)
        elif is_next and front is not attempt.visit and now_s - attempt.touched_s > FORGET_S:
            self._abandon(attempt)
        elif pad:
            self._forget_digits_if_left(attempt, pad)
        elif FACE in attempt.wanted and front and is_theirs and is_facing(front):
            self._ask_for_face(attempt, front)

    def _type(self, attempt: Attempt, pad: Pad, key: Key) -> None:
        if self.attention.has_replaced(attempt.visit):
            return
        self._forget_digits_if_left(attempt, pad)
        attempt.typist = self.attention.visit or attempt.typist
        entered = pad.press(key, self._now_s)
        if entered and attempt.awaits_number:
            self._take_number(attempt, entered)
        elif entered and pad.wrong_pins + len(pad.checks) < PIN_TRIES:
            stored = self._pin_hash(attempt)
            pad.checks.append((stored, self._means.check_pin(entered, stored)))

    def _forget_digits_if_left(self, attempt: Attempt, pad: Pad) -> None:
        pad.forget_if_left(self._now_s, attempt.is_owner_in_view)
        if self.attention.has_replaced(attempt.typist):
            pad.digits, attempt.typist = "", None

    def _take_number(self, attempt: Attempt, number: str) -> None:
        """Any number is asked for its PIN, so that the pad does not tell which ones exist."""
        holders = self._rules.people.holding("number", number)
        attempt.number, attempt.person = number, holders[0].id if len(holders) == 1 else None
        now_s = self._now_s
        if wait_s := max(self._numbers.wait_s(now_s), self._backoff.wait_s(attempt.pin_key, now_s)):
            self._deny(attempt, Reason.TOO_MANY_FAILURES, wait_s)

    def _pin_hash(self, attempt: Attempt) -> str | None:
        person = self._rules.people.with_id(attempt.person) if attempt.person else None
        return person.pin_hash if person else None

    def _take_checks(self, attempt: Attempt, pad: Pad) -> None:
        while self._attempt is attempt and pad.checks and pad.checks[0][1].done():
            stored, check = pad.checks.popleft()
            if check.result() and stored and stored == self._pin_hash(attempt):
                pad.checks.clear()
                self._backoff.succeeded(attempt.pin_key)
                attempt.shown.add(PIN)
                self._decide(attempt)
                return
            pad.wrong_pins += 1
            self._count_wrong_pin(attempt)
            wait_s = self._backoff.wait_s(attempt.pin_key, self._now_s)
            if pad.wrong_pins == PIN_TRIES or wait_s:
                self._deny(attempt, Reason.WRONG_PIN, wait_s)

    def _count_wrong_pin(self, attempt: Attempt) -> None:
        self._backoff.failed(attempt.pin_key, self._now_s)
        if attempt.number:
            self._numbers.failed(self._now_s)

    def _grant(self, attempt: Attempt, reason: Reason) -> None:
        assert attempt.person
        grant = Grant(attempt.person, attempt.visit_id, reason, attempt.proof)
        if refusal := self._means.admit(grant, self._now_s):
            self._deny(attempt, refusal)
            return
        self._backoff.succeeded(f"face {attempt.person}")
        if not attempt.is_owner_in_view:
            self._stays.came_in_unseen(attempt.person, self._now_s)
        self._show(attempt, Prompt(Step.GRANTED, attempt.round, attempt.person, reason))

    def _deny(
        self, attempt: Attempt, reason: Reason, wait_s: float = 0.0, is_named: bool = True
    ) -> None:
        self._means.emit("denied", visit=attempt.visit_id, person=attempt.person, reason=reason)
        self._means.signal_refusal()
        person = attempt.shown_person if is_named else None
        self._show(attempt, Prompt(Step.DENIED, attempt.round, person, reason), wait_s)
        if attempt.visit and FACE not in attempt.shown:
            self._allow_retry(attempt, attempt.visit, reason, wait_s)

    def _allow_retry(self, attempt: Attempt, visit: Visit, reason: Reason, wait_s: float) -> None:
        stay = self._stays.of(visit)
        stay.tries += 1
        stay.motionless_tries += reason == Reason.NOT_LIVE and not attempt.has_moved
        if stay.motionless_tries == 2:
            self.attention.ignore(visit)
        elif wait_s or (reason == Reason.NOT_LIVE and stay.tries < MOST_TRIES):
            self._stays.answered(visit, self._now_s + max(wait_s, LEAST_RESULT_S))

    def _abandon(
        self, attempt: Attempt, reason: Reason | None = None, is_told: bool = False
    ) -> None:
        """They left, or gave way. The log hears of it only if something of theirs was under way."""
        is_under_way = attempt.person and (attempt.shown or reason)
        is_guess = attempt.pad is not None and attempt.pad.wrong_pins > 0
        reason = reason or attempt.lacking
        if is_told and not attempt.awaits_number:
            self._deny(attempt, reason)
            return
        if is_under_way or is_guess:
            self._means.emit("denied", visit=attempt.visit_id, person=attempt.person, reason=reason)
        if attempt.visit and FACE in attempt.shown and attempt.is_owner_in_view:
            self._stays.answered(attempt.visit)
        self._end(attempt)

    def _show(self, attempt: Attempt, prompt: Prompt, wait_s: float = 0.0) -> None:
        self._result = Result(prompt, attempt.visit, self._now_s, wait_s)
        if attempt.visit:
            self._stays.answered(attempt.visit)
        self._end(attempt)

    def _end(self, attempt: Attempt) -> None:
        for _ in attempt.pad.checks if attempt.pad else ():  # Or Cancel would make guesses free.
            self._count_wrong_pin(attempt)
        if attempt.visit:
            attempt.visit.is_held = False
        self._attempt = None
