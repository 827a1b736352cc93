"""What a station shows to other threads. It is replaced at each step, and never changed."""

from dataclasses import dataclass

from edgeface.access.attempts import Attempt
from edgeface.access.challenge import Direction
from edgeface.capture.frame import Frame
from edgeface.identity.visits import Visit
from edgeface.vision.landmarks import Face
from edgeface.vision.shot import Flaw


@dataclass(frozen=True, slots=True)
class VisitState:
    """A face at the station."""

    id: str
    has_verdict: bool
    person: str | None
    is_same_face: bool  # The face in view is the one that earned the verdict.
    flaw: Flaw | None
    frame: Frame
    face: Face

    @classmethod
    def of(cls, visit: Visit) -> "VisitState":
        is_same_face = visit.same_face and visit.track is not None
        verdict, probe = visit.verdict is not None, visit.probe
        return cls(
            visit.id, verdict, visit.person, is_same_face, visit.flaw, probe.frame, probe.face
        )


@dataclass(frozen=True, slots=True)
class AttemptState:
    """A member's try at the door."""

    visit: str
    outcome: str | None
    needs_turn: bool
    direction: Direction | None
    wrong_pins: int

    @classmethod
    def of(cls, attempt: Attempt) -> "AttemptState":
        turn = attempt.challenge.needs_turn, attempt.challenge.direction
        return cls(attempt.visit.id, attempt.outcome, *turn, attempt.wrong_pins)


@dataclass(frozen=True, slots=True)
class StationState:
    """One moment at a station."""

    nearest: VisitState | None = None
    attempt: AttemptState | None = None  # The nearest's.
    awaiting_pin: AttemptState | None = None
