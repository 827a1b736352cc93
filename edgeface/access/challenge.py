"""Proof that the face in view is alive, and that the same face is the member's."""

from itertools import pairwise
from typing import Literal

from edgeface.identity.index import Match
from edgeface.identity.recogniser import PROOFS, Probe, Recogniser
from edgeface.identity.visits import SAME_FACE, Visit
from edgeface.vision.liveness import Parallax

TIME_ALLOWED_S = 8.0
_NEXT_VIEW = SAME_FACE * 0.75
_PROOF_EVERY_S = 0.4

Direction = Literal["left", "right"]  # The person's own.


class Challenge:
    def __init__(
        self,
        recogniser: Recogniser,
        person_id: str,
        now_s: float,
        liveness: bool,
        direction: Direction | None,
        is_mirrored: bool = False,
    ) -> None:
        self.direction = direction
        self.needs_turn = liveness
        self.began_s = now_s
        self.proof: Match | None = None
        self.failure: str | None = None
        self._recogniser = recogniser
        self._person_id = person_id
        self._is_mirrored = is_mirrored
        self._proofs = 0
        self._next_proof_s = now_s
        self._parallax: Parallax[Probe] = Parallax()

    def step(self, visit: Visit, now_s: float) -> None:
        """Afterwards `proof` or `failure` is set, or neither while it goes on."""
        if now_s - self.began_s > TIME_ALLOWED_S:
            self.failure = "not_live" if self.needs_turn and not self._proofs else "not_certain"
        elif visit.track is None:
            pass
        elif self.needs_turn:
            self._watch_for_turn(visit.probe)
        elif now_s >= self._next_proof_s and not visit.probe.flaw:
            self._next_proof_s = now_s + _PROOF_EVERY_S
            self._prove(visit.probe)

    def _watch_for_turn(self, probe: Probe) -> None:
        turn = self._parallax.step(probe)
        if turn is None:
            return
        self._parallax = Parallax()
        # Turning to one's own left moves the nose to the picture's right.
        turned = "left" if (turn.side > 0) != self._is_mirrored else "right"
        if self.direction not in (None, turned):
            self.failure = "not_live"
        elif all(a.signature @ b.signature >= _NEXT_VIEW for a, b in pairwise(turn.sightings)):
            # Only these frames are tied to the turn; any other could show a photo.
            self._prove(*sorted(turn.sightings, key=lambda probe: -probe.quality)[:2])

    def _prove(self, *probes: Probe) -> None:
        for probe in probes:
            if not probe.flaw and self._proofs < PROOFS:
                self._proofs += 1
                match = self._recogniser.prove(probe)
                if match.person == self._person_id:
                    self.proof = match
                    return
        if self._proofs == PROOFS:
            self.failure = "not_certain"
