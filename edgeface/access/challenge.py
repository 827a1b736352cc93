"""Proof that the face in view is alive, and that the same face is the member's."""

from typing import Literal

from edgeface.identity.index import Match
from edgeface.identity.recogniser import PROOFS, Probe, Recogniser
from edgeface.identity.visits import SAME_FACE, Visit
from edgeface.vision.liveness import Parallax

TIME_ALLOWED_S = 8.0
# Each fresh reference frame is another chance for a picture, so they are few.
MOST_REFERENCES = 3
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
        self._proofs = self._references = 0
        self._next_proof_s = now_s
        self._following: tuple[int, Probe, Parallax] | None = None

    def step(self, visit: Visit, now_s: float) -> None:
        """Afterwards `proof` or `failure` is set, or neither while it goes on."""
        if now_s - self.began_s > TIME_ALLOWED_S:
            self.failure = "not_live" if self.needs_turn and not self._proofs else "not_certain"
        elif visit.track is None:
            self._following = None
        elif self.needs_turn:
            self._watch_for_turn(visit, visit.track)
        elif now_s >= self._next_proof_s and not visit.probe.flaw:
            self._next_proof_s = now_s + _PROOF_EVERY_S
            self._prove(visit.probe)

    def _watch_for_turn(self, visit: Visit, track: int) -> None:
        probe = visit.probe
        if self._following and (self._following[0] != track or self._following[2].is_lost):
            self._following = None
        if self._following is None:
            if self._references == MOST_REFERENCES:
                self.failure = "not_certain" if self._proofs else "not_live"
            elif not probe.flaw:
                self._references += 1
                self._following = track, probe, Parallax(probe.frame.picture, probe.face)
            return
        _, reference, parallax = self._following
        turn = parallax.step(probe.frame.picture, probe.face)
        # Turning to one's own left moves the nose to the picture's right.
        turned = {1: "left", -1: "right"}.get(-turn if self._is_mirrored else turn)
        if turned and self.direction not in (None, turned):
            self.failure = "not_live"
        elif turned:
            self._following = None
            # Only these two frames are tied to the turn; any other could show a photo.
            if reference.signature @ probe.signature >= SAME_FACE:
                self._prove(probe, reference)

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
