"""Turns tracks into visits: one verdict each, then one `left`."""

import math
import secrets
from collections import deque
from collections.abc import Callable, Collection, Mapping

from edgeface.arrays import Floats
from edgeface.events import Emit
from edgeface.identity.evidence import NEAR_SPAN_PX, Evidence
from edgeface.identity.index import Match
from edgeface.identity.recogniser import Probe, Recogniser
from edgeface.vision.shot import MOST_YAW_DEG, Flaw

# Cosines of two signatures. Between the two, a turned head cannot be told from another face.
SAME_FACE, _ANOTHER_FACE = 0.6, 0.12
_CHECK_EVERY_S = 0.39
_CHECK_EVERY_DEG = 10  # Views this close still match, so a turn is followed link by link.
_STRIKES = 2  # Looks in a row that show another face, before the visit is split.
_NEARBY_SPANS = 3.0
# A face that was never usable is reported only if it was near, and facing the camera, for this long.
_GLIMPSE_S = 1.0


def _pose(probe: Probe) -> complex:
    return complex(probe.face.yaw_deg, probe.face.pitch_deg)


class Visit:
    """One face's stay in front of the camera."""

    def __init__(self, evidence: Evidence, probe: Probe, now_s: float) -> None:
        self.id = secrets.token_hex(8)
        self.verdict: Match | None = None
        self.track: int | None = None  # None while the face is out of sight.
        self.probe = probe
        self.flaw: Flaw | None = None
        self.same_face = False  # The latest look showed the face that the verdict is about.
        self.is_held = False  # Kept open out of sight, as while someone bends over a keypad.
        self.seen_s = now_s
        self.facing_s = 0.0
        self.looked_s = -math.inf
        self.strikes = 0
        self.evidence = evidence
        self.newcomers: set[str] = set()
        self.looked_pose = 0j
        self._first_pose = 0j
        self._signatures: deque[Floats] = deque(maxlen=12)

    @property
    def person(self) -> str | None:
        return self.verdict.person if self.verdict else None

    def likeness(self, probe: Probe) -> float | None:
        """None until this visit has shown a usable face."""
        return max((float(seen @ probe.signature) for seen in self._signatures), default=None)

    def may_have_turned(self, probe: Probe) -> bool:
        """The face is turned further away than it was at first, and is not wholly unlike."""
        is_turned = abs(_pose(probe)) >= abs(self._first_pose) + _CHECK_EVERY_DEG
        return is_turned and (self.likeness(probe) or 0.0) >= _ANOTHER_FACE

    def remember(self, probe: Probe) -> None:
        if not self._signatures:
            self._first_pose = _pose(probe)
        if len(self._signatures) == self._signatures.maxlen:
            del self._signatures[2]  # The first two stay: they earned the verdict.
        self._signatures.append(probe.signature)
        self.same_face, self.strikes, self.flaw = True, 0, None


class Visits:
    """The open visits of one camera."""

    def __init__(
        self,
        recogniser: Recogniser,
        emit: Emit,
        leave_after_s: float,
        confirm_all: bool = False,
        on_leaving: Callable[[Visit], None] = lambda _: None,
    ) -> None:
        self._recogniser = recogniser
        self._emit = emit
        self._leave_after_s = leave_after_s
        self._confirm_all = confirm_all
        self._on_leaving = on_leaving
        self.open: list[Visit] = []

    @property
    def wants_next_frame(self) -> bool:
        return any(
            visit.strikes or (visit.verdict is None and visit.evidence.attempts == 1)
            for visit in self.open
            if visit.track is not None and visit.flaw is None
        )

    @property
    def needed_s(self) -> float:
        """When a look could next bring a verdict. At a door something may always wait on one."""
        if self._confirm_all or any(visit.strikes for visit in self.open):
            return -math.inf
        return min((v.evidence.due_s for v in self.open if not v.verdict), default=math.inf)

    def step(self, probes: Mapping[int, Probe], now_s: float) -> None:
        """Take the faces in view, by track."""
        for visit in self.open:
            if visit.track not in probes:
                visit.track, visit.same_face, visit.strikes = None, False, 0
        gone = [
            v for v in self._waiting() if now_s - v.seen_s > self._leave_after_s and not v.is_held
        ]
        for visit in gone:
            self._close(visit)

        for visit in self.open.copy():
            if visit.track is not None:
                self._observe(visit, probes[visit.track], now_s)
        # Afterwards, so that two faces that swapped tracks each find their own visit again.
        for track in sorted(probes.keys() - {visit.track for visit in self.open}):
            self._observe(self._take_up(track, probes[track], now_s), probes[track], now_s)

    def nearest(self) -> Visit | None:
        """The largest face in sight, else one that has just gone. Safe from any thread."""
        visits = self.open.copy()
        return max(
            visits, key=lambda v: (v.track is not None, v.probe.face.place.span), default=None
        )

    def reconsider(self, newcomers: Collection[str]) -> None:
        """Someone who is enrolled while standing there need not walk away to be named."""
        for visit in self.open:
            if visit.verdict and not visit.person:
                visit.newcomers.update(newcomers)

    def close_all(self) -> None:
        for visit in self.open.copy():
            self._close(visit)

    def _waiting(self) -> list[Visit]:
        return [visit for visit in self.open if visit.track is None]

    def _take_up(self, track: int, probe: Probe, now_s: float) -> Visit:
        """The visit of a face that blinked out and is back, or else a new one."""
        near = [
            visit
            for visit in self._waiting()
            if visit.probe.face.place.spans_from(probe.face.place) < _NEARBY_SPANS
        ]
        visit = None
        if self._waiting() and not probe.flaw:
            visit = self._most_alike(probe)
            near = [v for v in near if v.likeness(probe) is None or v.may_have_turned(probe)]
        visit = visit or max(near, key=lambda visit: visit.seen_s, default=None)
        if visit is None:
            visit = Visit(Evidence(self._recogniser, self._confirm_all), probe, now_s)
            self.open.append(visit)
        visit.track, visit.looked_s = track, -math.inf
        return visit

    def _most_alike(self, probe: Probe) -> Visit | None:
        likeness = {visit: visit.likeness(probe) or 0.0 for visit in self._waiting()}
        best = max(likeness, key=likeness.__getitem__)
        return best if likeness[best] >= SAME_FACE else None

    def _observe(self, visit: Visit, probe: Probe, now_s: float) -> None:
        if probe.face.place.span >= NEAR_SPAN_PX and abs(probe.face.yaw_deg) <= MOST_YAW_DEG:
            visit.facing_s += now_s - visit.seen_s
        visit.probe, visit.seen_s = probe, now_s
        attempt_due = visit.verdict is None and visit.evidence.is_due(probe.face.place.span, now_s)
        has_turned = abs(_pose(probe) - visit.looked_pose) >= _CHECK_EVERY_DEG
        is_check_due = has_turned or visit.strikes or now_s - visit.looked_s >= _CHECK_EVERY_S
        if not (attempt_due or is_check_due):
            return
        visit.looked_s, visit.looked_pose, visit.flaw = now_s, _pose(probe), probe.flaw
        if visit.flaw:
            visit.same_face = False
            return
        likeness = visit.likeness(probe)
        if likeness is not None and likeness < SAME_FACE:
            visit.same_face = False
            # In doubt the visit goes on, but this face earns no name and is not remembered.
            visit.strikes = 0 if visit.may_have_turned(probe) else visit.strikes + 1
            if visit.strikes >= _STRIKES:  # Another face has the track, and starts from nothing.
                visit.track, visit.strikes = None, 0
            return
        visit.remember(probe)
        if attempt_due and (verdict := visit.evidence.weigh(probe, now_s)):
            self._decide(visit, verdict)
        elif visit.newcomers:
            newcomers, visit.newcomers = visit.newcomers, set()
            if self._recogniser.in_photo(probe).person in newcomers:
                self._close(visit)

    def _decide(self, visit: Visit, verdict: Match) -> None:
        for earlier in self._waiting():
            if verdict.person and earlier.person == verdict.person:
                # The same member, looking different enough to have been taken for someone new.
                earlier.track, earlier.probe, earlier.seen_s = (
                    visit.track,
                    visit.probe,
                    visit.seen_s,
                )
                earlier.remember(visit.probe)
                self.open.remove(visit)
                return
        self._announce(visit, verdict)

    def _announce(self, visit: Visit, verdict: Match) -> None:
        visit.verdict = verdict
        if verdict.person:
            score = round(verdict.score, 3)
            self._emit(
                "identified",
                visit=visit.id,
                person=verdict.person,
                score=score,
                matcher=verdict.matcher,
            )
        else:
            self._emit("unknown", visit=visit.id, reason=verdict.reason)

    def _close(self, visit: Visit) -> None:
        self.open.remove(visit)
        if visit.verdict is None:
            if visit.evidence.attempts:
                self._announce(visit, visit.evidence.conclude())
            elif visit.facing_s >= _GLIMPSE_S:
                self._announce(visit, Match(None, 0.0, "", visit.flaw))
            else:
                return
        self._on_leaving(visit)
        self._emit("left", visit=visit.id, person=visit.person)
