"""One person's try at the door, and the grant that it may end in."""

import math
import secrets
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from edgeface.access.challenge import Challenge
from edgeface.access.cues import Cue, Plan
from edgeface.access.pad import PAD_TIME_S, Pad
from edgeface.access.policy import Credential
from edgeface.access.prompt import Prompt, Step
from edgeface.access.reasons import Reason
from edgeface.events import Details, Emit
from edgeface.identity.index import Match
from edgeface.identity.visits import Visit
from edgeface.vision.landmarks import Face

_STEPS: dict[Cue | None, Step] = {Cue.STILL: Step.STILL, Cue.TURN: Step.TURN, Cue.BACK: Step.BACK}


@dataclass(frozen=True)
class Grant:
    """A member who may come in, and on what grounds."""

    person: str
    visit: str | None
    reason: Reason
    proof: Match | None  # Of their face, if it was one of the credentials.

    def details(self) -> Details:
        """The fields of its event."""
        details = Details(visit=self.visit, person=self.person, reason=self.reason)
        if self.proof:
            details.update({"score": round(self.proof.score, 3), "matcher": self.proof.matcher})
        return details


@dataclass(frozen=True)
class Means:
    """What attempts need of the terminal."""

    # From the person's id, the time, a plan of cues and its pace.
    new_challenge: Callable[[str, float, Plan | None, float], Challenge]
    needs_cues: bool
    draw_plan: Callable[[], Plan | None]  # None if there is no way to cue.
    check_pin: Callable[[str, str | None], Future[bool]]  # As slow without a hash as with one.
    admit: Callable[[Grant, float], Reason | None]
    signal_refusal: Callable[[], None]
    emit: Emit


@dataclass(eq=False)
class Attempt:
    """What has been shown so far, and what is being asked for."""

    person: str | None  # None for a card or a number that nobody holds.
    asked_s: float
    round: str = field(default_factory=lambda: secrets.token_hex(8))
    shown: set[Credential] = field(default_factory=set)
    wanted: frozenset[Credential] = frozenset()
    visit: Visit | None = None  # Only once their face is asked for.
    first_face: Face | None = None
    has_moved: bool = False
    challenge: Challenge | None = None
    proof: Match | None = None
    was_cued: bool = False
    number: str | None = None
    pad: Pad | None = None
    typist: Visit | None = None  # Whoever was in front at the last key, known or not.

    def want(self, wanted: frozenset[Credential], now_s: float) -> None:
        self.wanted, self.asked_s = wanted, now_s
        self.pad = Pad(now_s) if Credential.PIN in wanted else None
        if self.visit:
            self.visit.is_held = True

    @property
    def visit_id(self) -> str | None:
        return self.visit.id if self.visit else None

    @property
    def awaits_number(self) -> bool:
        return Credential.NUMBER in self.shown and self.number is None

    @property
    def shown_person(self) -> str | None:
        """A number alone earns no name, or anyone could list the members."""
        is_bare_number = self.shown == {Credential.NUMBER}
        return None if is_bare_number else self.person

    @property
    def pin_key(self) -> str:
        """Guesses at somebody's number must not lock out their face or card."""
        return f"number {self.number}" if self.number else f"pin {self.person}"

    @property
    def is_owner_in_view(self) -> bool:
        return self.visit is not None and self.visit.track is not None and self.visit.same_face

    @property
    def touched_s(self) -> float:
        return self.pad.touched_s if self.pad else self.asked_s

    @property
    def deadline_s(self) -> float:
        return self.pad.deadline_s if self.pad else self.asked_s + PAD_TIME_S

    @property
    def lacking(self) -> Reason:
        """The denial, if it ends now."""
        if self.pad:
            return Reason.WRONG_PIN if self.pad.wrong_pins else Reason.NO_PIN
        return Reason.NO_CARD if Credential.CARD in self.wanted else Reason.NO_FACE

    def prompt(self, now_s: float) -> Prompt:
        if challenge := self.challenge:
            is_theirs = self.visit is not None and not self.visit.strikes
            return Prompt(
                _STEPS.get(challenge.cue, Step.LOOK),
                self.round,
                self.person if is_theirs else None,
                is_cued=challenge.plan is not None,
                direction=challenge.direction,
            )
        seconds_left = max(math.ceil(self.deadline_s - now_s), 0)
        takes_card = Credential.CARD in self.wanted
        if self.pad is None:
            step = Step.CARD if takes_card else Step.LOOK
            return Prompt(step, self.round, self.person, seconds_left=seconds_left)
        return Prompt(
            Step.NUMBER if self.awaits_number else Step.PIN,
            self.round,
            self.shown_person,
            seconds_left=seconds_left,
            digits=len(self.pad.digits),
            wrong_pins=self.pad.wrong_pins,
            is_checking=bool(self.pad.checks),
            takes_card=takes_card,
        )
