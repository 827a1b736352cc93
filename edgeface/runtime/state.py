"""What a station shows to other threads. It is replaced at each step, and never changed."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from edgeface.access.attention import is_near
from edgeface.access.prompt import Prompt
from edgeface.access.terminal import Terminal
from edgeface.capture.frame import Frame
from edgeface.identity.visits import Visit
from edgeface.store.doors import Way
from edgeface.vision.landmarks import Face
from edgeface.vision.shot import Flaw

if TYPE_CHECKING:
    from edgeface.access.checkin_point import Receipt


@dataclass(frozen=True, slots=True)
class VisitState:
    """A face at the station."""

    id: str
    has_verdict: bool
    person: str | None
    is_same_face: bool  # The face in view is the one that earned the verdict.
    is_near: bool  # Enough to be prompted.
    flaw: Flaw | None
    frame: Frame
    face: Face

    @classmethod
    def of(cls, visit: Visit) -> "VisitState":
        is_same_face = visit.same_face and visit.track is not None
        verdict, probe = visit.verdict is not None, visit.probe
        return cls(
            visit.id,
            verdict,
            visit.person,
            is_same_face,
            is_near(visit),
            visit.flaw,
            probe.frame,
            probe.face,
        )


@dataclass(frozen=True, slots=True)
class StationState:
    """One moment at a station."""

    nearest: VisitState | None = None  # At a door, the face that it attends to.
    prompt: Prompt = field(default_factory=Prompt)
    ways: Collection[Way] | None = None  # Those worth offering; None without a door.
    is_unlocked: bool = False
    is_locked_down: bool = False
    receipt: "Receipt | None" = None

    @classmethod
    def of(
        cls, nearest: Visit | None, door: Terminal | None, receipt: "Receipt | None"
    ) -> "StationState":
        if door is None:
            return cls(VisitState.of(nearest) if nearest else None)
        visit = door.access.attention.visit
        return cls(
            VisitState.of(visit) if visit else None,
            door.prompt,
            door.access.ways,
            door.is_unlocked,
            door.is_locked_down,
            receipt,
        )
