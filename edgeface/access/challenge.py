"""Proof that the face in view is alive, and that the same face is the member's."""

import math
from itertools import pairwise, starmap

from edgeface.access.cues import Cue, Cues, Direction, Plan
from edgeface.access.reasons import Reason
from edgeface.identity.index import Match
from edgeface.identity.recogniser import PROOFS, Probe, Recogniser
from edgeface.identity.visits import SAME_FACE
from edgeface.vision.landmarks import Face
from edgeface.vision.liveness import Parallax, Turn

TIME_ALLOWED_S = 8.0
_PROOF_EVERY_S = 0.4
_PROOFS_A_TURN = 2
# Neighbouring views of one turn may be blurred, and in a brisk one they are far apart.
_NEXT_VIEW, _FAR_VIEW, _FAR_DEG = SAME_FACE * 0.75, SAME_FACE * 0.5, 12
_SETTLE_S, _SETTLED_DEG, _SETTLED_SPANS = 0.25, 4.0, 0.2
_MOVING_DEG = 2.0


class Challenge:
    """One try. Without a `plan` any real turn will do; without `needs_turn`, a good look."""

    def __init__(
        self,
        recogniser: Recogniser,
        person_id: str,
        now_s: float,
        needs_turn: bool = True,
        plan: Plan | None = None,
        pace: float = 1.0,
        is_mirrored: bool = False,
    ) -> None:
        self.needs_turn, self.plan = needs_turn, plan
        self.proof: Match | None = None
        self.failure: Reason | None = None
        self._recogniser, self._person_id = recogniser, person_id
        self._pace = pace
        self._left = -1 if is_mirrored else 1  # One's own left is the picture's right.
        self._began_s = self._next_proof_s = now_s
        self._cues: Cues | None = None
        self._rest: tuple[float, Face] | None = None  # Since when the face has been where it is.
        self._parallax: Parallax[Probe] = Parallax()
        self._turn: Turn[Probe] | None = None
        self._tried_s: list[float] = []
        self._match: Match | None = None
        self._yaw_deg, self._is_moving = math.nan, False

    @property
    def cue(self) -> Cue | None:
        """What to ask for, unless a look is enough."""
        if self.plan:
            return self._cues.cue if self._cues else Cue.STILL
        return Cue.TURN if self.needs_turn else None

    @property
    def direction(self) -> Direction | None:
        return self.plan.side if self.plan and self.cue == Cue.TURN else None

    @property
    def due_s(self) -> float:
        """When it needs a frame, if sooner than usual. Only a moving head needs every one."""
        if self._is_moving and self.cue == Cue.TURN and not self._match:
            return -math.inf
        return self._cues.next_cue_s if self._cues else math.inf

    def step(self, probe: Probe | None, now_s: float) -> None:
        """Afterwards `proof` or `failure` is set, or neither while it goes on."""
        yaw_deg = probe.face.yaw_deg if probe else math.nan
        self._is_moving, self._yaw_deg = abs(yaw_deg - self._yaw_deg) >= _MOVING_DEG, yaw_deg
        if self.plan:
            self._follow_cues(self.plan, probe, now_s)
        elif now_s - self._began_s > TIME_ALLOWED_S:
            self._fail()
        elif probe and self.needs_turn:
            self._turn = self._parallax.step(probe)
            self._prove_turn()
            self.proof = self._match
        elif probe and now_s >= self._next_proof_s and not probe.flaw:
            self._next_proof_s = now_s + _PROOF_EVERY_S
            self._prove(probe)
            self.proof = self._match
        if len(self._tried_s) == PROOFS and not self._match:
            self._fail()

    def _follow_cues(self, plan: Plan, probe: Probe | None, now_s: float) -> None:
        if self._cues is None and self._has_settled(probe, now_s):
            self._cues = Cues(plan, now_s, self._pace)
        if self._cues is None or self._rest is None:
            return
        cues, rest_deg = self._cues, self._rest[1].yaw_deg
        cues.step((probe.face.yaw_deg - rest_deg) * self._left if probe else None, now_s)
        if probe and not self._match:
            self._turn = self._parallax.step(probe) or self._turn
            if cues.cue == Cue.TURN and self._turn and self._turn.side * self._left == cues.side:
                self._prove_turn()
                if self._match:
                    cues.turn_was_real(now_s)
        if cues.cue == Cue.FOLLOWED:
            self.proof = self._match
        elif cues.cue == Cue.MISSED:
            self._fail()

    def _has_settled(self, probe: Probe | None, now_s: float) -> bool:
        """Nobody is timed while they are still walking up."""
        if probe is None or not (self._rest and _is_near(probe.face, self._rest[1])):
            self._rest = (now_s, probe.face) if probe else None
        elif self._rest and now_s - self._rest[0] >= _SETTLE_S and not probe.flaw:
            self._rest = now_s, probe.face
            return True
        return False

    def _prove_turn(self) -> None:
        """Only the turn's own frames are tied to it; any other could show a photo."""
        turn, self._turn = self._turn, None
        if turn is None:
            return
        if not all(starmap(_is_same_head, pairwise(turn.sightings))):
            self._parallax = Parallax()
            self._parallax.step(turn.sightings[-1])
            return
        fresh = [p for p in turn.sightings if p.frame.time_s not in self._tried_s and not p.flaw]
        for probe in sorted(fresh, key=lambda probe: -probe.quality)[:_PROOFS_A_TURN]:
            self._prove(probe)

    def _prove(self, probe: Probe) -> None:
        if not self._match and len(self._tried_s) < PROOFS:
            self._tried_s.append(probe.frame.time_s)
            match = self._recogniser.prove(probe)
            self._match = match if match.person == self._person_id else None

    def _fail(self) -> None:
        is_doubted = not self._match and (self._tried_s or not self.needs_turn)
        self.failure = Reason.NOT_CERTAIN if is_doubted else Reason.NOT_LIVE


def _is_same_head(one: Probe, other: Probe) -> bool:
    is_far = abs(one.face.yaw_deg - other.face.yaw_deg) >= _FAR_DEG or one.flaw or other.flaw
    return float(one.signature @ other.signature) >= (_FAR_VIEW if is_far else _NEXT_VIEW)


def _is_near(face: Face, other: Face) -> bool:
    shift = abs(face.place.centre - other.place.centre) + 3 * abs(
        face.place.span - other.place.span
    )
    return (
        abs(face.yaw_deg - other.yaw_deg) < _SETTLED_DEG
        and shift < _SETTLED_SPANS * face.place.span
    )
